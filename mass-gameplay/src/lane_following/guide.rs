//! Planning a follower's route, and aiming it along that.

use glam::Vec3;
use mass::prelude::*;

use super::crossing::CrossingContext;
use super::follower::{NO_LIMIT, WalkStage};
use super::{Footfall, LaneFollower, LaneFollowingTrait};
use crate::lod::Pace;
use crate::right_of_way::RightOfWay;
use crate::zone_graph::OpenLanes;
use crate::{
    DynamicTags, Error, GoalReached, GoalUnreachable, LaneEdges, LaneId, LanePoint, LaneTags,
    MoveAction, MoveTarget, NavGoal, NavStatus, Navigation, PreferredSpeed, Spawning, TickGate,
    TickTime, TrafficLights, Transform, ZoneGraph,
};

/// On a dangerous lane people walk this many times as fast.
const HURRY_FACTOR: f32 = 1.6;

/// Within this many metres of the end of its route, a follower heads for the goal itself.
const LAST_STEP: f32 = 1.0;

#[derive(Params)]
pub(crate) struct Followers<'a> {
    entities: &'a [Entity],
    followers: &'a mut [LaneFollower],
    goals: &'a mut [NavGoal],
    targets: &'a mut [MoveTarget],
    edges: &'a mut [LaneEdges],
    transforms: &'a [Transform],
    speeds: &'a [PreferredSpeed],
    settings: &'a LaneFollowingTrait,
    gate: Option<&'a TickGate>,
    times: Option<&'a [TickTime]>,
}

#[derive(Params)]
pub(crate) struct Footways<'a> {
    graph: &'a ZoneGraph,
    dynamic: &'a DynamicTags,
    lights: &'a TrafficLights,
    right_of_way: &'a mut RightOfWay,
    footfall: &'a mut Footfall,
}

#[processor(manual, group = Navigation, after = Spawning)]
pub(crate) fn follow_lanes(
    all: Followers,
    footways: Footways,
    time: &Time,
    commands: &mut Commands,
) -> Result<(), Error> {
    let pace = Pace::of(all.gate, all.times, time);
    pace.map_or(Ok(()), |pace| guide_all(all, footways, pace, time, commands))
}

// This is not inlined, because a processor's own body is compiled once for each set of vector
// instructions, which do nothing for this work.
#[inline(never)]
fn guide_all(
    all: Followers<'_>,
    footways: Footways<'_>,
    pace: Pace<'_>,
    time: &Time,
    commands: &mut Commands,
) -> Result<(), Error> {
    let Footways { graph, dynamic, lights, right_of_way, footfall } = footways;
    right_of_way.bind_to(graph)?;
    footfall.bind_to(graph)?;
    let open = OpenLanes { graph, dynamic, filter: all.settings.filter() };
    let mut crossing = CrossingContext { graph, lights, right_of_way, now: time.elapsed() };
    for (row, it) in all.followers.iter_mut().enumerate() {
        let (goal, target) = (&mut all.goals[row], &mut all.targets[row]);
        it.from = all.transforms[row].position.truncate();
        let before = goal.status();
        // A follower that is crossing a road gets off it before it plans anew.
        if !it.is_crossing() {
            let extra = |lane| all.settings.extra_cost(graph, footfall, lane);
            let height = all.transforms[row].position.z;
            it.plan(height, goal, target, &open, crossing.right_of_way, extra);
        }
        if let Some(lane) = it.lane {
            it.guide(lane, goal, target, &open, &mut crossing, all.speeds[row].0, pace.dt(row));
        }
        if goal.status() != before {
            match goal.status() {
                NavStatus::Arrived => commands.signal(all.entities[row], GoalReached),
                NavStatus::Unreachable => commands.signal(all.entities[row], GoalUnreachable),
                _ => {}
            }
        }
        if !it.is_on_its_lane() {
            all.edges[row].0 = None;
        }
        footfall.recount(&mut it.counted, it.lane);
    }
    Ok(())
}

/// A copy of a follower holds nothing of what the original has claimed.
#[observer(manual, add = LaneFollower)]
pub(super) fn greet_follower(it: &mut LaneFollower) {
    it.holds.clear();
    it.route.clear();
    (it.lane, it.errand, it.counted, it.claimed) = (None, None, None, -NO_LIMIT);
}

#[observer(manual, remove = LaneFollower)]
pub(super) fn forget_follower(
    it: &mut LaneFollower,
    right_of_way: &mut RightOfWay,
    footfall: &mut Footfall,
) {
    it.release(right_of_way, NO_LIMIT);
    footfall.recount(&mut it.counted, None);
}

impl LaneFollowingTrait {
    /// The metres by which a lane seems longer than it is.
    #[inline]
    pub(crate) fn extra_cost(&self, graph: &ZoneGraph, footfall: &Footfall, id: LaneId) -> f32 {
        let lane = &graph[id];
        let waiting = if lane.tags().contains(LaneTags::CROSSING) { 15.0 } else { 0.0 };
        lane.length() * footfall.density(graph, id) / self.crowded
            + 50.0 * lane.metres_on_road
            + waiting
    }
}

impl OpenLanes<'_> {
    /// The nearest point of an open footway. It is moved out of any conflict area, if its lane has
    /// room for that.
    pub(crate) fn nearest_safe_point(&self, point: Vec3) -> Option<LanePoint> {
        let graph = self.graph;
        let usable = |id, lane: &crate::Lane| {
            !lane.tags().contains(LaneTags::CROSSING) && self.weight(id).is_some()
        };
        let mut place = graph.nearest_where(point, f32::INFINITY, usable)?;
        let lane = &graph[place.lane];
        if let Some(area) =
            graph.conflict_areas_of(lane).iter().find(|it| (it.from..=it.to).contains(&place.along))
        {
            let ways_out = [area.from - 0.1, area.to + 0.1].into_iter();
            let inside = ways_out.filter(|along| (0.0..=lane.length()).contains(along));
            place.along =
                inside.min_by_key(|it| (it - place.along).abs().to_bits()).unwrap_or(place.along);
        }
        Some(place)
    }
}

impl LaneFollower {
    pub(super) fn is_on_its_lane(&self) -> bool {
        self.lane.is_some() && matches!(self.stage, WalkStage::Walking | WalkStage::Waiting)
    }

    fn leave_the_lanes(&mut self, right_of_way: &mut RightOfWay) {
        self.release(right_of_way, NO_LIMIT);
        (self.lane, self.errand, self.claimed) = (None, None, -NO_LIMIT);
        self.route.clear();
    }

    /// Makes the route fit the goal and the dynamic tags.
    #[inline]
    fn plan(
        &mut self,
        height: f32,
        goal: &mut NavGoal,
        target: &mut MoveTarget,
        open: &OpenLanes<'_>,
        right_of_way: &mut RightOfWay,
        extra: impl Fn(LaneId) -> f32,
    ) {
        let revision = open.dynamic.revision;
        let tags_changed = std::mem::replace(&mut self.revision, revision) != revision;
        let is_closed_or_dangerous = |lane| open.weight(lane) != Some(1.0);
        let first_bad_lane =
            if tags_changed { self.route().position(is_closed_or_dangerous) } else { None };
        let point = match (goal.status(), goal.point()) {
            (NavStatus::Walking, Some(point)) => {
                let fits = self.errand.is_some_and(|errand| errand.0 == point);
                let fits = fits && (!open.graph.has_slopes || self.errand_height == goal.key().z);
                if fits && first_bad_lane.is_none() {
                    return;
                }
                point
            }
            (NavStatus::Unreachable, Some(point)) if tags_changed => point,
            status => {
                // A roaming pedestrian is made to stand by giving it a goal that counts as reached.
                if self.errand.is_some() || (self.lane.is_some() && status.0 == NavStatus::Arrived)
                {
                    self.leave_the_lanes(right_of_way);
                    // The game may have given it another target already.
                    if target.beyond > 0.0 {
                        target.action = MoveAction::Stop;
                    }
                }
                self.route.truncate(first_bad_lane.unwrap_or(usize::MAX));
                return;
            }
        };
        let from = self
            .place()
            .filter(|_| self.is_on_its_lane())
            .or_else(|| open.nearest_safe_point(self.from.extend(height)));
        self.leave_the_lanes(right_of_way);
        let ends =
            from.zip(open.nearest_safe_point(point.extend(goal.height().unwrap_or(f32::NAN))));
        let route =
            ends.and_then(|(from, to)| open.search(&open.graph.both_ways(from), to, false, extra));
        let Some(route) = route else {
            (goal.status, target.action) = (NavStatus::Unreachable, MoveAction::Stop);
            return;
        };
        self.start_at(LanePoint { lane: route.lanes[0], along: route.start });
        self.route.extend(&route.lanes[1..]);
        self.errand_height = goal.key().z;
        (self.errand, goal.status) = (Some((point, route.end)), NavStatus::Walking);
    }

    #[inline]
    #[expect(clippy::too_many_arguments, reason = "they are the columns of one row")]
    fn guide(
        &mut self,
        lane: LaneId,
        goal: &mut NavGoal,
        target: &mut MoveTarget,
        open: &OpenLanes<'_>,
        crossing: &mut CrossingContext<'_>,
        speed: f32,
        dt: f32,
    ) {
        let graph = open.graph;
        // A speed that lane following did not write itself comes from the game.
        if target.desired_speed != self.speeds.1 {
            self.speeds = (target.desired_speed, target.desired_speed);
        }
        let hurries = open.dynamic.all(graph, lane).contains(LaneTags::DANGEROUS);
        let speed = if self.speeds.0 > 0.0 { self.speeds.0 } else { speed };
        let speed = if hurries { HURRY_FACTOR * speed } else { speed };
        let desired_speed = if hurries { speed } else { self.speeds.0 };
        self.speeds.1 = desired_speed;
        // The end matters only once it is near, so the lanes far ahead are not added up.
        let near = self.lanes(graph).take_while(|it| it.1 < self.along + 50.0).enumerate().last();
        let last = near.filter(|it| it.0 == self.route.len()).map(|it| it.1);
        let end = last.map_or(NO_LIMIT, |(lane, start)| {
            start + self.errand.map_or(graph[lane].length(), |errand| errand.1)
        });
        let left = (end - self.along).min(1000.0);
        if let Some((point, _)) = self.errand.filter(|_| !self.is_crossing() || left < 0.1) {
            let distance = self.from.distance(point);
            let joined = self.stage != WalkStage::Joining || distance < 3.0 * LAST_STEP;
            if self.stage == WalkStage::Leaving
                || (joined && left <= LAST_STEP.max(goal.within.min(distance)))
            {
                self.release(crossing.right_of_way, NO_LIMIT);
                (self.stage, self.claimed) = (WalkStage::Leaving, -NO_LIMIT);
                let stands_there = target.action == MoveAction::Stand && target.goal == point;
                if goal.point() != Some(point) {
                    return;
                }
                *target =
                    MoveTarget { desired_speed, forward: target.forward, ..MoveTarget::to(point) };
                if distance <= goal.within || (stands_there && distance <= 1.0) {
                    (goal.status, target.action) = (NavStatus::Arrived, MoveAction::Stop);
                    self.leave_the_lanes(crossing.right_of_way);
                }
                return;
            }
        }
        if self.stage == WalkStage::Joining {
            let entry = graph[lane].at(self.along).position.truncate();
            if self.from.distance(entry) > graph[lane].max_offset + 0.2 + speed * dt {
                *target = MoveTarget { desired_speed, ..MoveTarget::via(entry, left.max(1.0)) };
                return;
            }
        }
        crossing.claim_or_wait(self, end, speed, dt);
        let waits = self.stage == WalkStage::Waiting;
        let stop = if waits {
            (self.limit - self.reserve).max(self.claimed.min(self.limit - 0.01) + 0.01)
        } else {
            end
        };
        let mark = (self.along + (1.5 * speed * dt).max(1.2)).min(stop).max(self.along);
        let place = self.locate(graph, lane, mark);
        let aim = graph[place.lane].at(place.along);
        let max_offset = graph[place.lane].max_offset.min(graph[lane].max_offset);
        let point = aim.position.truncate() - aim.forward.perp() * (self.side * max_offset);
        let beyond = if mark < stop { (stop - mark).min(1000.0) } else { 0.0 };

        *target =
            MoveTarget { desired_speed, forward: aim.forward, ..MoveTarget::via(point, beyond) };
    }
}
