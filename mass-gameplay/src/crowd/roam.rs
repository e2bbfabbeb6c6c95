//! Keeping a pedestrian's route a few lanes long.

use glam::Vec2;
use mass::prelude::*;

use super::PedestrianTrait;
use crate::lane_following::follow_lanes;
use crate::zone_graph::Open;
use crate::{
    DynamicTags, Footfall, LaneFollower, LaneFollowingTrait, LaneId, LanePoint, LaneTags, NavGoal,
    NavStatus, Navigation, Spawning, TickGate, Transform, ZoneGraph,
};

/// The route is made longer once this few metres of the present lane are left.
const FORESIGHT: f32 = 12.0;

/// After this many seconds at one crossing, a pedestrian goes elsewhere.
const BOREDOM: f32 = 125.0;

/// The least metres that it must be able to go back for that.
const ISLAND: f32 = 4.0;

/// More lanes than any run of zones has.
const LONGEST: usize = 24;

#[derive(Params)]
pub(super) struct Roamers<'a> {
    entities: &'a [Entity],
    followers: &'a mut [LaneFollower],
    goals: &'a [NavGoal],
    transforms: &'a [Transform],
    habits: &'a PedestrianTrait,
    settings: &'a LaneFollowingTrait,
}

#[processor(manual, parallel, group = Navigation, after = Spawning, before = follow_lanes)]
pub(super) fn roam(
    all: Roamers,
    graph: &ZoneGraph,
    dynamic: &DynamicTags,
    footfall: &Footfall,
    gate: Option<&TickGate>,
    source: RandomSource,
) {
    if !(gate.is_none_or(TickGate::is_due) && footfall.is_on(graph)) {
        return;
    }
    let open = Open { graph, dynamic, filter: all.settings.filter() };
    let streets = Streets { open, footfall, habits: all.habits, settings: all.settings };
    for (row, it) in all.followers.iter_mut().enumerate() {
        let settled = it.route().len() >= 3 && it.stood() < BOREDOM;
        if !settled && all.goals[row].status() == NavStatus::Idle {
            streets.roam(it, &all.transforms[row], source.of(all.entities[row]));
        }
    }
}

struct Streets<'a> {
    open: Open<'a>,
    footfall: &'a Footfall,
    habits: &'a PedestrianTrait,
    settings: &'a LaneFollowingTrait,
}

impl Streets<'_> {
    #[inline(never)]
    fn roam(&self, it: &mut LaneFollower, at: &Transform, mut random: Random) {
        let graph = self.open.graph;
        if it.is_off_the_lanes() {
            let Some(place) = self.open.footing(at.position.truncate()) else { return };
            let backwards = graph[place.lane].at(place.along).forward.dot(at.forward) < 0.0;
            it.start_at(graph.both_ways(place)[usize::from(backwards)]);
        }
        let (Some(mut place), Some(mut last)) = (it.place(), it.stroll_end()) else { return };
        // On a small island, turning back would only mean waiting anew.
        let way_back = |zone: &crate::zone_graph::Zone| {
            zone.to > place.along || zone.to < place.along - ISLAND
        };
        let free = place.along > ISLAND && graph.zones_of(&graph[place.lane]).iter().all(way_back);
        if it.stood() >= BOREDOM && !it.is_crossing() && free {
            place = graph.both_ways(place)[1];
            last = place.lane;
            it.start_at(place);
        }
        // Choosing late is choosing by how crowded the lanes are by then.
        if graph[place.lane].length() - place.along > FORESIGHT && !self.ends_in_a_zone(last) {
            return;
        }
        if random.chance(self.habits.purpose) {
            for lane in self.errand(last, &mut random).into_iter().skip(1) {
                it.stroll_on(lane);
                last = lane;
            }
        }
        // A run of zones is claimed as a whole, so the route must not end within one.
        for _ in 0..LONGEST {
            if it.route().len() >= 3 && !self.ends_in_a_zone(last) {
                break;
            }
            let Some(next) = self.turn(last, &mut random) else { break };
            it.stroll_on(next);
            last = next;
        }
    }

    fn ends_in_a_zone(&self, lane: LaneId) -> bool {
        let (graph, lane) = (self.open.graph, &self.open.graph[lane]);
        graph.zones_of(lane).last().is_some_and(|zone| zone.to >= lane.length())
    }

    fn errand(&self, from: LaneId, random: &mut Random) -> Vec<LaneId> {
        let graph = self.open.graph;
        let start = LanePoint { lane: from, along: graph[from].length() };
        let offset =
            Vec2::new(random.range(-0.7..0.7), random.range(-0.7..0.7)) * self.habits.range;
        let goal = self.open.footing(graph[from].end().position.truncate() + offset);
        let extra = |lane| self.settings.detour(graph, self.footfall, lane);
        let goal = goal
            .filter(|it| graph[it.lane].exposure == 0.0 && self.open.weight(it.lane) == Some(1.0));
        let route = goal.and_then(|goal| self.open.search(&[start], goal, false, extra));
        // No whim is worth a walk on the road, or leaves one facing it.
        let safe = |id: &LaneId| graph[*id].exposure == 0.0;
        let sound = |it: &Vec<LaneId>| {
            it.iter().all(safe) && it.last().is_some_and(|&id| self.appeal(id, 3) > 0.01)
        };
        route.map(|it| it.lanes).filter(sound).unwrap_or_default()
    }

    /// How inviting a lane is. A way across a walking area is as inviting as what it leads to.
    fn appeal(&self, id: LaneId, depth: u8) -> f32 {
        let (graph, lane) = (self.open.graph, &self.open.graph[id]);
        let Some(weight) = self.open.weight(id) else { return 0.0 };
        let crowding = self.footfall.density(graph, id) / self.settings.crowded;
        let own = 1.0
            / (weight
                * weight
                * weight
                * (1.0 + crowding * crowding)
                * (1.0 + 5000.0 * lane.exposure));
        match lane.next() {
            onward if lane.tags().contains(LaneTags::CROSSING) => {
                let beyond =
                    onward.iter().filter(|_| depth > 0).map(|&next| self.appeal(next, depth - 1));
                own * self.habits.crossing
                    * beyond.fold(if depth > 0 { 1e-5 } else { 1.0 }, f32::max)
            }
            &[next] if lane.tags().contains(LaneTags::JUNCTION) && depth > 0 => {
                own * self.appeal(next, depth - 1)
            }
            _ => own,
        }
    }

    fn turn(&self, from: LaneId, random: &mut Random) -> Option<LaneId> {
        let lane = &self.open.graph[from];
        let onward = lane.next().iter().map(|&next| (next, self.appeal(next, 3)));
        // Turning back is for when all else is far worse, and on a crossing for when there is nothing else.
        let readiness = if lane.tags().contains(LaneTags::CROSSING) { 1e-15 } else { 0.01 };
        let back = lane.opposite().map(|back| (back, readiness * self.appeal(back, 0).max(1e-6)));
        let (mut total, mut chosen) = (0.0, None);
        for (lane, appeal) in onward.chain(back).filter(|it| it.1 > 0.0) {
            total += appeal;
            if random.f32() * total <= appeal {
                chosen = Some(lane);
            }
        }
        chosen
    }
}
