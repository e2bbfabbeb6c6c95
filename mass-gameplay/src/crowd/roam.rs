//! Keeping a pedestrian's route a few lanes long.

use glam::Vec2;
use mass::prelude::*;

use super::PedestrianTrait;
use crate::lane_following::follow_lanes;
use crate::zone_graph::OpenLanes;
use crate::{
    DynamicTags, Footfall, LaneFollower, LaneFollowingTrait, LaneId, LanePoint, LaneTags, NavGoal,
    NavStatus, Navigation, Spawning, TickGate, Transform, ZoneGraph,
};

/// The route is made longer once this few metres of the present lane are left.
const EXTEND_WITHIN: f32 = 12.0;

/// After this many seconds at one crossing, a pedestrian goes elsewhere.
const GIVE_UP_AFTER: f32 = 125.0;

/// To go elsewhere, a pedestrian must have at least this many metres of free footway behind it.
const ROOM_TO_TURN_BACK: f32 = 4.0;

/// The most lanes that are added to a route at a time. No chain of conflict areas has as many.
const MOST_ADDED_LANES: usize = 24;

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
    let open = OpenLanes { graph, dynamic, filter: all.settings.filter() };
    let chooser = RouteChooser { open, footfall, habits: all.habits, settings: all.settings };
    for (row, it) in all.followers.iter_mut().enumerate() {
        let settled = it.route().len() >= 3 && it.stood() < GIVE_UP_AFTER;
        if !settled && all.goals[row].status() == NavStatus::Idle {
            chooser.roam(it, &all.transforms[row], source.of(all.entities[row]));
        }
    }
}

struct RouteChooser<'a> {
    open: OpenLanes<'a>,
    footfall: &'a Footfall,
    habits: &'a PedestrianTrait,
    settings: &'a LaneFollowingTrait,
}

impl RouteChooser<'_> {
    #[inline(never)]
    fn roam(&self, it: &mut LaneFollower, at: &Transform, mut random: Random) {
        let graph = self.open.graph;
        if it.is_off_the_lanes() {
            let Some(place) = self.open.nearest_safe_point(at.position) else { return };
            let backwards = graph[place.lane].at(place.along).forward.dot(at.forward) < 0.0;
            it.start_at(graph.both_ways(place)[usize::from(backwards)]);
        }
        let (Some(mut place), Some(mut last)) = (it.place(), it.roaming_end()) else { return };
        // On a small island, turning back would only mean waiting anew.
        let way_back = |area: &crate::zone_graph::ConflictArea| {
            area.to > place.along || area.to < place.along - ROOM_TO_TURN_BACK
        };
        let free = place.along > ROOM_TO_TURN_BACK
            && graph.conflict_areas_of(&graph[place.lane]).iter().all(way_back);
        if it.stood() >= GIVE_UP_AFTER && !it.is_crossing() && free {
            place = graph.both_ways(place)[1];
            last = place.lane;
            it.start_at(place);
        }
        // The next lanes are chosen as late as possible, so that the choice sees how crowded they
        // are by then.
        if graph[place.lane].length() - place.along > EXTEND_WITHIN
            && !self.ends_in_conflict_area(last)
        {
            return;
        }
        if random.chance(self.habits.purpose) {
            for lane in self.route_to_random_place(last, &mut random).into_iter().skip(1) {
                it.extend_route(lane);
                last = lane;
            }
        }
        // A chain of conflict areas is claimed as a whole, so the route must not end within one.
        for _ in 0..MOST_ADDED_LANES {
            if it.route().len() >= 3 && !self.ends_in_conflict_area(last) {
                break;
            }
            let Some(next) = self.turn(last, &mut random) else { break };
            it.extend_route(next);
            last = next;
        }
    }

    fn ends_in_conflict_area(&self, lane: LaneId) -> bool {
        let (graph, lane) = (self.open.graph, &self.open.graph[lane]);
        graph.conflict_areas_of(lane).last().is_some_and(|area| area.to >= lane.length())
    }

    fn route_to_random_place(&self, from: LaneId, random: &mut Random) -> Vec<LaneId> {
        let graph = self.open.graph;
        let start = LanePoint { lane: from, along: graph[from].length() };
        let offset =
            Vec2::new(random.range(-0.7..0.7), random.range(-0.7..0.7)) * self.habits.range;
        let goal = self.open.nearest_safe_point(graph[from].end().position + offset.extend(0.0));
        let extra = |lane| self.settings.extra_cost(graph, self.footfall, lane);
        let goal = goal.filter(|it| {
            graph[it.lane].metres_on_road == 0.0 && self.open.weight(it.lane) == Some(1.0)
        });
        let route = goal.and_then(|goal| self.open.search(&[start], goal, false, extra));
        // A route that was chosen at random must not lead along a road, or end facing one.
        let safe = |id: &LaneId| graph[*id].metres_on_road == 0.0;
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
                * (1.0 + 5000.0 * lane.metres_on_road));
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
        // A pedestrian turns back only if every other lane is far worse, and on a crossing only if
        // there is no other.
        let turning_weight = if lane.tags().contains(LaneTags::CROSSING) { 1e-15 } else { 0.01 };
        let back =
            lane.opposite().map(|back| (back, turning_weight * self.appeal(back, 0).max(1e-6)));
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
