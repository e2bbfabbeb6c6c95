//! What drivers know of the network: where it begins and ends, and how far it is from each lane to
//! each destination. All of it follows from the graph and its tags, so snapshots leave it out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use mass::Subsystem;

use crate::zone_graph::Open;
use crate::{DynamicTags, Lane, LaneId, LaneTags, TagFilter, ZoneGraph};

/// What a change of lanes costs, in seconds.
pub(super) const CHANGE: f32 = 3.0;

/// The same from a lane that ends, where others have to make room.
const FORCED_CHANGE: f32 = 25.0;

/// A route counts on a change of lanes only where a stretch has this many metres.
const ROOM_TO_CHANGE: f32 = 25.0;

/// The most exits, and the most other lanes, that vehicles choose among by themselves.
const DESTINATIONS: usize = 64;

/// The most numbers that the tables of one class hold together, before they are made afresh.
const TABLE_CELLS: usize = 16 << 20;

#[derive(Subsystem, Default)]
pub(super) struct Atlas {
    graph: u64,
    /// Those of driven lanes that the classes were made with.
    dynamic: Vec<(u32, LaneTags)>,
    classes: Vec<Class>,
}

/// The network as those with one filter see it.
pub(super) struct Class {
    filter: TagFilter,
    /// They tow, and so keep out of hairpins.
    tows: bool,
    /// For each lane of the graph, its position in `roads`, or more if it is not for this class.
    places: Vec<u32>,
    roads: Vec<Road>,
    pub entries: Vec<LaneId>,
    pub exits: Vec<LaneId>,
    pub landmarks: Vec<LaneId>,
    /// For each destination, the seconds from the start of each road.
    tables: BTreeMap<LaneId, Box<[f32]>>,
}

#[derive(Clone, Copy)]
pub(super) struct Road {
    id: LaneId,
    /// The seconds that it takes; infinite while it is closed.
    pub cost: f32,
    /// The network ends with it.
    pub exit: bool,
    /// It leads to an exit or on for ever.
    pub alive: bool,
    changeable: bool,
}

/// The seconds to one destination.
#[derive(Clone, Copy)]
pub(super) struct Costs<'a> {
    pub class: &'a Class,
    table: &'a [f32],
}

impl Costs<'_> {
    /// From the start of the lane; infinite if there is no way.
    #[inline]
    pub fn from(&self, lane: LaneId) -> f32 {
        let place = self.class.places[lane.index()] as usize;
        self.table.get(place).copied().unwrap_or(f32::INFINITY)
    }

    /// The lanes of the quickest way from that one, but for those that it leaves sideways.
    pub fn way(&self, graph: &ZoneGraph, from: LaneId) -> impl Iterator<Item = LaneId> {
        std::iter::successors(Some(from), move |&id| {
            let onward = self.class.abreast(graph, id).flat_map(|it| graph[it].next()).copied();
            onward
                .min_by_key(|&it| self.from(it).to_bits())
                .filter(|&it| self.from(it) < self.from(id))
        })
    }

    /// From the end of the lane, for one that has stayed on it.
    pub fn after(&self, lane: &Lane) -> f32 {
        lane.next().iter().map(|&next| self.from(next)).fold(f32::INFINITY, f32::min)
    }
}

impl Atlas {
    pub fn class(
        &mut self,
        graph: &ZoneGraph,
        dynamic: &DynamicTags,
        filter: TagFilter,
        tows: bool,
    ) -> &mut Class {
        let driven = |id: u32| (id as usize) < graph.lanes().len() && graph[LaneId(id)].is_driven();
        let tags =
            || dynamic.sorted().iter().map(|(&id, &tags)| (id, tags)).filter(|it| driven(it.0));
        if self.graph != graph.fingerprint || !tags().eq(self.dynamic.iter().copied()) {
            *self =
                Self { graph: graph.fingerprint, dynamic: tags().collect(), classes: Vec::new() };
        }
        let nth = self
            .classes
            .iter()
            .position(|it| (it.filter, it.tows) == (filter, tows))
            .unwrap_or_else(|| {
                self.classes.push(Class::new(Open { graph, dynamic, filter }, tows));
                self.classes.len() - 1
            });
        &mut self.classes[nth]
    }
}

/// At most that many, evenly spread.
fn sample(all: Vec<LaneId>, most: usize) -> Vec<LaneId> {
    let count = all.len().min(most);
    // An irrational stride does not fall into step with the rows of a grid.
    let place = |nth: usize| (nth as f64 * 0.618_033_988_749_895).fract() * all.len() as f64;
    if count == all.len() { all } else { (0..count).map(|nth| all[place(nth) as usize]).collect() }
}

impl Class {
    fn new(open: Open<'_>, tows: bool) -> Self {
        let Open { graph, filter, .. } = open;
        let mut class = Self {
            filter,
            tows,
            places: vec![u32::MAX; graph.lanes().len()],
            roads: Vec::new(),
            entries: Vec::new(),
            exits: Vec::new(),
            landmarks: Vec::new(),
            tables: BTreeMap::new(),
        };
        let permitted = |id: LaneId| {
            let tags = [graph[id].tags(), open.dynamic.all(graph, id)];
            graph[id].is_driven() && tags.into_iter().any(|tags| filter.passes(tags))
        };
        for (id, lane) in graph.lanes().filter(|it| permitted(it.0)) {
            let red = lane.light().map_or(0.0, |link| {
                let program = &graph.light_programs()[link.program as usize];
                let share = 1.0 - program.open_share(link.light);
                if share < 0.999 {
                    share * share * program.cycle() as f32 / 2.0
                } else {
                    f32::INFINITY
                }
            });
            let cost = (lane.length() / lane.speed_limit() + red + 0.1)
                * open.weight(id).filter(|_| !(tows && lane.is_tight)).unwrap_or(f32::INFINITY);
            let mut stretches = graph.zones_of(lane).array_windows().map(|[a, b]| b.from - a.to);
            let changeable = stretches.any(|metres| metres >= ROOM_TO_CHANGE);
            class.places[id.index()] = class.roads.len() as u32;
            class.roads.push(Road { id, cost, exit: false, alive: cost.is_finite(), changeable });
        }
        let unlinked = |id: LaneId, links: fn(&Lane) -> &[LaneId]| {
            class.abreast(graph, id).all(|it| !links(&graph[it]).iter().any(|&it| permitted(it)))
        };
        let ids = || class.roads.iter().map(|road| road.id);
        let exits: Vec<_> = ids().filter(|&id| unlinked(id, Lane::next)).collect();
        let mut entries: Vec<_> = ids().filter(|&id| unlinked(id, Lane::previous)).collect();
        exits.iter().for_each(|id| class.roads[class.places[id.index()] as usize].exit = true);
        class.prune(graph);
        class.prune_traps(graph);
        class.prune(graph);

        let usable =
            |id: &LaneId| class.road(*id).is_some_and(|it| it.alive) && graph[*id].zones.len() > 1;
        let inner = |id: &LaneId| class.road(*id).is_some_and(|it| !it.exit && it.changeable);
        let all = || class.roads.iter().map(|road| road.id).filter(usable);
        if entries.is_empty() {
            entries = all().collect();
        }
        entries.retain(usable);
        // A street that leads from nowhere to nowhere is for when there is no other.
        if entries.iter().any(|id| !exits.contains(id)) {
            entries.retain(|id| exits.binary_search(id).is_err());
        }
        let first = |id: &LaneId| class.abreast(graph, *id).min() == Some(*id);
        let exits = sample(exits.into_iter().filter(first).collect(), DESTINATIONS);
        let landmarks = sample(all().filter(inner).collect(), DESTINATIONS);
        Self { entries, exits, landmarks, ..class }
    }

    /// Marks the roads that lead only into dead ends.
    fn prune(&mut self, graph: &ZoneGraph) {
        let mut doubted: Vec<_> = self.roads.iter().map(|road| road.id).collect();
        while let Some(id) = doubted.pop() {
            let Some(road) = self.road(id).filter(|it| it.alive && !it.exit) else { continue };
            let alive = |it: &LaneId| self.road(*it).is_some_and(|road| road.alive);
            let leads_on = |it: LaneId| alive(&it) && graph[it].next().iter().any(alive);
            if !(leads_on(id) || (road.changeable && self.abreast(graph, id).any(leads_on))) {
                doubted.extend(self.abreast(graph, id));
                doubted.extend(graph[id].previous().iter().flat_map(|&it| self.abreast(graph, it)));
                self.roads[self.places[id.index()] as usize].alive = false;
            }
        }
    }

    /// Marks the roads that lead only in circles of short lanes, as the inner lane of a small
    /// roundabout does.
    fn prune_traps(&mut self, graph: &ZoneGraph) {
        let havens = self.roads.iter().filter(|road| road.alive && (road.exit || road.changeable));
        let mut open: Vec<_> = havens.map(|road| road.id).collect();
        let mut reached = vec![open.is_empty(); self.roads.len()];
        while let Some(id) = open.pop() {
            let place = self.places[id.index()] as usize;
            if self.road(id).is_some_and(|road| road.alive)
                && !std::mem::replace(&mut reached[place], true)
            {
                open.extend(graph[id].previous());
            }
        }
        self.roads.iter_mut().zip(reached).for_each(|(road, reached)| road.alive &= reached);
    }

    /// Whether one may stay on the lane to its end.
    pub fn leads_on(&self, graph: &ZoneGraph, id: LaneId) -> bool {
        let alive = |it: &LaneId| self.road(*it).is_some_and(|road| road.alive);
        self.road(id).is_some_and(|road| road.exit) || graph[id].next().iter().any(alive)
    }

    #[inline]
    pub fn road(&self, lane: LaneId) -> Option<&Road> {
        self.roads.get(*self.places.get(lane.index())? as usize)
    }

    /// The lane, and those of the class that can be reached from it sideways.
    pub fn abreast<'a>(&'a self, graph: &'a ZoneGraph, id: LaneId) -> impl Iterator<Item = LaneId> {
        let side = move |step: fn(&Lane) -> Option<LaneId>| {
            let lanes = std::iter::successors(step(&graph[id]), move |&it| step(&graph[it]));
            lanes.take_while(|&it| self.road(it).is_some())
        };
        [id].into_iter().chain(side(Lane::left)).chain(side(Lane::right))
    }

    /// With no destination, there is no way from anywhere.
    #[inline]
    pub fn costs(&mut self, graph: &ZoneGraph, destination: Option<LaneId>) -> Costs<'_> {
        let Some(goal) = destination.filter(|&it| self.road(it).is_some()) else {
            return Costs { class: self, table: &[] };
        };
        if !self.tables.contains_key(&goal) {
            if self.tables.len() > (TABLE_CELLS / self.roads.len()).max(4 * DESTINATIONS) {
                self.tables.clear();
            }
            let table = self.survey(graph, goal);
            self.tables.insert(goal, table);
        }
        Costs { class: self, table: &self.tables[&goal] }
    }

    /// Dijkstra's search, backwards from the goal.
    fn survey(&self, graph: &ZoneGraph, goal: LaneId) -> Box<[f32]> {
        let mut table = vec![f32::INFINITY; self.roads.len()].into_boxed_slice();
        let mut heap = BinaryHeap::new();
        let mut offers: Vec<_> = self.abreast(graph, goal).map(|id| (id, 0.0_f32)).collect();
        loop {
            for (id, cost) in offers.drain(..) {
                let place = self.places[id.index()] as usize;
                if self.road(id).is_some_and(|road| road.alive) && cost < table[place] {
                    table[place] = cost;
                    heap.push(Reverse((cost.to_bits(), id)));
                }
            }
            let Some(Reverse((bits, id))) = heap.pop() else { return table };
            let (lane, place, cost) =
                (&graph[id], self.places[id.index()] as usize, f32::from_bits(bits));
            if cost <= table[place] {
                let before = lane.previous().iter().filter_map(|&it| self.road(it));
                offers.extend(before.map(|road| (road.id, cost + road.cost)));
                let beside =
                    [lane.left(), lane.right()].into_iter().filter_map(|it| self.road(it?));
                let beside = beside.filter(|road| road.changeable && self.roads[place].changeable);
                let change = |id| if self.leads_on(graph, id) { CHANGE } else { FORCED_CHANGE };
                offers.extend(beside.map(|road| (road.id, cost + change(road.id))));
            }
        }
    }
}
