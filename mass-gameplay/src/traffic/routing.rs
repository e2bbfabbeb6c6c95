//! The routing tables: where the network begins and ends, and how many seconds it is from each lane
//! to each destination. They follow from the graph and its tags, so snapshots leave them out.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use mass::Subsystem;

use super::vehicle::Handling;
use crate::zone_graph::{Build, OpenLanes};
use crate::{DynamicTags, Lane, LaneId, LaneTags, TagFilter, ZoneGraph};

/// What a change of lanes costs, in seconds.
pub(super) const CHANGE_COST: f32 = 3.0;

/// What it costs to change from a lane that ends, where others have to make room.
const FORCED_CHANGE_COST: f32 = 25.0;

/// A route counts on a change of lanes only where a stretch has this many metres.
const ROOM_TO_CHANGE: f32 = 25.0;

/// The most exits, and the most other lanes, that vehicles choose among by themselves.
const DESTINATIONS: usize = 64;

/// The most costs that one routing table caches. Past that, its cache is cleared.
const MOST_CACHED_COSTS: usize = 16 << 20;

/// One routing table for each sort of vehicle. All are dropped when the dynamic tags of a road
/// change.
#[derive(Subsystem, Default)]
pub(super) struct RoutingTables {
    graph: Build,
    /// The dynamic tags of the roads, as they were when the tables were made.
    dynamic: Vec<(u32, LaneTags)>,
    pub tables: Vec<RoutingTable>,
}

/// The network as vehicles with one lane filter see it.
pub(super) struct RoutingTable {
    filter: TagFilter,
    /// Whether these vehicles tow, and so keep out of hairpins.
    tows: bool,
    /// For each lane of the graph, its position in `roads`, or `u32::MAX` if these vehicles may not
    /// use it.
    road_indexes: Vec<u32>,
    roads: Vec<Road>,
    /// The positions of the roads that follow each road.
    links: Vec<u32>,
    pub entries: Vec<LaneId>,
    pub exits: Vec<LaneId>,
    /// Lanes inside the network that vehicles choose as destinations.
    pub inner_destinations: Vec<LaneId>,
    /// For each road that has been a destination, the seconds to it from the start of each road.
    cached_costs: Vec<OnceLock<Vec<f32>>>,
    cached: AtomicUsize,
}

/// What a routing table knows of one lane. It repeats some of the [`Lane`], which is far larger and
/// seldom in the processor's cache.
#[derive(Clone, Copy)]
pub(super) struct Road {
    pub id: LaneId,
    pub length: f32,
    /// Where its part of `links` starts and ends.
    next: [u32; 2],
    /// The positions of the roads beside it, in the order of [`ZoneGraph::sides`].
    sides: [u32; 2],
    /// The seconds that it takes to drive the lane; infinite while it is closed.
    pub cost: f32,
    /// Whether the network ends with this lane.
    pub exit: bool,
    /// Whether it leads to an exit or into a loop, and not only into dead ends.
    pub leads_out: bool,
    /// Whether it has a stretch that is long enough for a change of lanes.
    changeable: bool,
    /// Whether a vehicle can stay on it to its end, and drive on from there.
    leads_on: bool,
}

/// The seconds from every lane to one destination.
pub(super) struct Costs<'a> {
    pub table: &'a RoutingTable,
    seconds: Cow<'a, [f32]>,
}

impl Costs<'_> {
    /// The seconds from the start of the lane; infinite if there is no route.
    #[inline]
    pub fn from(&self, lane: LaneId) -> f32 {
        self.at(self.table.road_indexes[lane.index()])
    }

    /// The roads of the quickest route from that lane, without those that are only entered
    /// sideways.
    pub fn route(&self, from: LaneId) -> impl Iterator<Item = &Road> {
        let table = self.table;
        std::iter::successors(table.road(from), move |road| {
            let onward = table.parallel_roads(road).flat_map(|it| table.links_of(it));
            let best = onward.min_by_key(|&&it| self.at(it).to_bits())?;
            (self.at(*best) < self.from(road.id)).then(|| &table.roads[*best as usize])
        })
    }

    /// The seconds from the end of the lane, for a vehicle that has not changed lanes on it.
    #[inline]
    pub fn after(&self, lane: LaneId) -> f32 {
        let links = self.table.road(lane).map_or(&[][..], |it| self.table.links_of(it));
        links.iter().map(|&it| self.at(it)).fold(f32::INFINITY, f32::min)
    }

    #[inline]
    fn at(&self, position: u32) -> f32 {
        self.seconds.get(position as usize).copied().unwrap_or(f32::INFINITY)
    }
}

impl RoutingTables {
    /// The position of the table for such vehicles, which is made on first use.
    pub fn prepare(
        &mut self,
        graph: &ZoneGraph,
        dynamic: &DynamicTags,
        handling: &Handling,
    ) -> usize {
        let (filter, tows) = (handling.lanes, handling.tows > 0.0);
        let driven = |id: u32| (id as usize) < graph.lanes().len() && graph[LaneId(id)].is_driven();
        let tags =
            || dynamic.sorted().iter().map(|(&id, &tags)| (id, tags)).filter(|it| driven(it.0));
        if self.graph != graph.build || !tags().eq(self.dynamic.iter().copied()) {
            *self = Self { graph: graph.build, dynamic: tags().collect(), tables: Vec::new() };
        }
        let nth = self
            .tables
            .iter()
            .position(|it| (it.filter, it.tows) == (filter, tows))
            .unwrap_or_else(|| {
                self.tables.push(RoutingTable::new(OpenLanes { graph, dynamic, filter }, tows));
                self.tables.len() - 1
            });
        let table = &mut self.tables[nth];
        if table.is_cache_full() {
            table.cached_costs.fill_with(OnceLock::new);
            *table.cached.get_mut() = 0;
        }
        nth
    }
}

/// Picks at most `most` of the lanes, evenly spread.
fn sample(all: Vec<LaneId>, most: usize) -> Vec<LaneId> {
    let count = all.len().min(most);
    // An irrational stride does not fall into step with the rows of a grid.
    let index = |nth: usize| (nth as f64 * 0.618_033_988_749_895).fract() * all.len() as f64;
    if count == all.len() { all } else { (0..count).map(|nth| all[index(nth) as usize]).collect() }
}

impl RoutingTable {
    fn new(open: OpenLanes<'_>, tows: bool) -> Self {
        let OpenLanes { graph, filter, .. } = open;
        let mut table = Self {
            filter,
            tows,
            road_indexes: vec![u32::MAX; graph.lanes().len()],
            roads: Vec::new(),
            links: Vec::new(),
            entries: Vec::new(),
            exits: Vec::new(),
            inner_destinations: Vec::new(),
            cached_costs: Vec::new(),
            cached: AtomicUsize::new(0),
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
                * open
                    .weight(id)
                    .filter(|_| !(tows && lane.is_too_tight_to_tow))
                    .unwrap_or(f32::INFINITY);
            let mut stretches =
                graph.conflict_areas_of(lane).array_windows().map(|[a, b]| b.from - a.to);
            let changeable = stretches.any(|metres| metres >= ROOM_TO_CHANGE);
            table.road_indexes[id.index()] = table.roads.len() as u32;
            table.roads.push(Road {
                id,
                length: lane.length(),
                next: [0; 2],
                sides: [u32::MAX; 2],
                cost,
                exit: false,
                leads_out: cost.is_finite(),
                changeable,
                leads_on: false,
            });
        }
        for road in &mut table.roads {
            let (lane, first) = (&graph[road.id], table.links.len() as u32);
            let index = |id: LaneId| table.road_indexes[id.index()];
            table
                .links
                .extend(lane.next().iter().map(|&it| index(it)).filter(|&it| it != u32::MAX));
            road.next = [first, table.links.len() as u32];
            road.sides = graph.sides().map(|side| side(lane).map_or(u32::MAX, index));
        }
        let unlinked = |id: LaneId, links: fn(&Lane) -> &[LaneId]| {
            table.parallel_lanes(id).all(|it| !links(&graph[it]).iter().any(|&it| permitted(it)))
        };
        let ids = || table.roads.iter().map(|road| road.id);
        let exits: Vec<_> = ids().filter(|&id| unlinked(id, Lane::next)).collect();
        let mut entries: Vec<_> = ids().filter(|&id| unlinked(id, Lane::previous)).collect();
        exits
            .iter()
            .for_each(|id| table.roads[table.road_indexes[id.index()] as usize].exit = true);
        table.prune(graph);
        table.prune_traps(graph);
        table.prune(graph);
        for nth in 0..table.roads.len() {
            let Road { id, exit, .. } = table.roads[nth];
            let leads_out = |it: &LaneId| table.road(*it).is_some_and(|road| road.leads_out);
            table.roads[nth].leads_on = exit || graph[id].next().iter().any(leads_out);
        }

        let usable = |id: &LaneId| {
            table.road(*id).is_some_and(|it| it.leads_out) && graph[*id].conflict_areas.len() > 1
        };
        let inner = |id: &LaneId| table.road(*id).is_some_and(|it| !it.exit && it.changeable);
        let all = || table.roads.iter().map(|road| road.id).filter(usable);
        if entries.is_empty() {
            entries = all().collect();
        }
        // Entries without a stretch are for a network that has no other, such as a single track.
        let has_room = entries.iter().any(usable);
        entries.retain(|id| {
            if has_room { usable(id) } else { table.road(*id).is_some_and(|it| it.leads_out) }
        });
        // A lane that is both an entry and an exit is used only if there is no other entry.
        if entries.iter().any(|id| !exits.contains(id)) {
            entries.retain(|id| exits.binary_search(id).is_err());
        }
        let first = |id: &LaneId| table.parallel_lanes(*id).min() == Some(*id);
        let exits = sample(exits.into_iter().filter(first).collect(), DESTINATIONS);
        let inner_destinations = sample(all().filter(inner).collect(), DESTINATIONS);
        let cached_costs = vec![OnceLock::new(); table.roads.len()];
        Self { entries, exits, inner_destinations, cached_costs, ..table }
    }

    /// Marks the roads that lead only into dead ends.
    fn prune(&mut self, graph: &ZoneGraph) {
        let mut unchecked: Vec<_> = self.roads.iter().map(|road| road.id).collect();
        while let Some(id) = unchecked.pop() {
            let Some(road) = self.road(id).filter(|it| it.leads_out && !it.exit) else { continue };
            let leads_out = |it: &LaneId| self.road(*it).is_some_and(|road| road.leads_out);
            let leads_on = |it: LaneId| leads_out(&it) && graph[it].next().iter().any(leads_out);
            if !(leads_on(id) || (road.changeable && self.parallel_lanes(id).any(leads_on))) {
                unchecked.extend(self.parallel_lanes(id));
                unchecked
                    .extend(graph[id].previous().iter().flat_map(|&it| self.parallel_lanes(it)));
                self.roads[self.road_indexes[id.index()] as usize].leads_out = false;
            }
        }
    }

    /// Marks the roads that lead only in circles of short lanes, as the inner lane of a small
    /// roundabout does.
    fn prune_traps(&mut self, graph: &ZoneGraph) {
        let ways_out =
            self.roads.iter().filter(|road| road.leads_out && (road.exit || road.changeable));
        let mut open: Vec<_> = ways_out.map(|road| road.id).collect();
        let mut reached = vec![open.is_empty(); self.roads.len()];
        while let Some(id) = open.pop() {
            let index = self.road_indexes[id.index()] as usize;
            if self.road(id).is_some_and(|road| road.leads_out)
                && !std::mem::replace(&mut reached[index], true)
            {
                open.extend(graph[id].previous());
            }
        }
        self.roads.iter_mut().zip(reached).for_each(|(road, reached)| road.leads_out &= reached);
    }

    #[inline]
    pub fn leads_on(&self, id: LaneId) -> bool {
        self.road(id).is_some_and(|road| road.leads_on)
    }

    #[inline]
    pub fn road(&self, lane: LaneId) -> Option<&Road> {
        self.roads.get(*self.road_indexes.get(lane.index())? as usize)
    }

    /// The lane, and those of this table that can be reached from it sideways.
    pub fn parallel_lanes(&self, id: LaneId) -> impl Iterator<Item = LaneId> {
        let others = self.road(id).into_iter().flat_map(|it| self.parallel_roads(it).skip(1));
        [id].into_iter().chain(others.map(|it| it.id))
    }

    fn parallel_roads<'a>(&'a self, road: &'a Road) -> impl Iterator<Item = &'a Road> {
        [road].into_iter().chain(self.beside(road, 0)).chain(self.beside(road, 1))
    }

    /// The roads on one of its [sides](ZoneGraph::sides), the nearest first.
    #[inline]
    fn beside(&self, road: &Road, side: usize) -> impl Iterator<Item = &Road> + use<'_> {
        let next = move |road: &Road| self.roads.get(road.sides[side] as usize);
        std::iter::successors(next(road), move |it| next(it))
    }

    #[inline]
    fn links_of(&self, road: &Road) -> &[u32] {
        &self.links[road.next[0] as usize..road.next[1] as usize]
    }

    /// The seconds to a destination, which are worked out on first use. With no destination, all
    /// are infinite.
    #[inline]
    pub fn costs(&self, graph: &ZoneGraph, destination: Option<LaneId>) -> Costs<'_> {
        let Some(goal) = destination.filter(|&it| self.road(it).is_some()) else {
            return Costs { table: self, seconds: Cow::default() };
        };
        let cached = &self.cached_costs[self.road_indexes[goal.index()] as usize];
        let seconds = if cached.get().is_none() && self.is_cache_full() {
            Cow::Owned(self.search_backwards(graph, goal))
        } else {
            Cow::from(cached.get_or_init(|| {
                self.cached.fetch_add(1, Ordering::Relaxed);
                self.search_backwards(graph, goal)
            }))
        };
        Costs { table: self, seconds }
    }

    fn is_cache_full(&self) -> bool {
        let most = (MOST_CACHED_COSTS / self.roads.len().max(1)).max(4 * DESTINATIONS);
        self.cached.load(Ordering::Relaxed) > most
    }

    /// Dijkstra's search, backwards from the goal.
    fn search_backwards(&self, graph: &ZoneGraph, goal: LaneId) -> Vec<f32> {
        let mut seconds = vec![f32::INFINITY; self.roads.len()];
        let mut heap = BinaryHeap::new();
        let mut candidates: Vec<_> = self.parallel_lanes(goal).map(|id| (id, 0.0_f32)).collect();
        loop {
            for (id, cost) in candidates.drain(..) {
                let index = self.road_indexes[id.index()] as usize;
                if self.road(id).is_some_and(|road| road.leads_out) && cost < seconds[index] {
                    seconds[index] = cost;
                    heap.push(Reverse((cost.to_bits(), id)));
                }
            }
            let Some(Reverse((bits, id))) = heap.pop() else { return seconds };
            let (lane, index, cost) =
                (&graph[id], self.road_indexes[id.index()] as usize, f32::from_bits(bits));
            if cost <= seconds[index] {
                let before = lane.previous().iter().filter_map(|&it| self.road(it));
                candidates.extend(before.map(|road| (road.id, cost + road.cost)));
                let beside =
                    [lane.left(), lane.right()].into_iter().filter_map(|it| self.road(it?));
                let beside = beside.filter(|road| road.changeable && self.roads[index].changeable);
                let change = |id| if self.leads_on(id) { CHANGE_COST } else { FORCED_CHANGE_COST };
                candidates.extend(beside.map(|road| (road.id, cost + change(road.id))));
            }
        }
    }
}
