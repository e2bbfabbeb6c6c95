//! A pedestrian claims the conflict areas ahead, or waits for them.

use mass::Entity;

use super::follower::{LaneFollower, NO_LIMIT, WalkStage};
use crate::right_of_way::{Bid, Lamp, RightOfWay};
use crate::zone_graph::ConflictArea;
use crate::{TrafficLights, WaitReason, ZoneGraph};

/// Conflict areas that are at most this many metres apart belong to one chain.
const CHAIN_GAP: f32 = 0.05;

/// After this many seconds of waiting it is enough that the first light of a chain is open, since
/// there may never be time for all of them.
const FIRST_LIGHT_ONLY_AFTER: f32 = 135.0;

/// A light that is more metres ahead than this need not be open yet when a pedestrian sets out.
const DISTANT_LIGHT: f32 = 4.5;

/// Someone who has set out on green still steps on a crossing this many seconds into red.
const GRACE_TIME: f64 = 1.0;

/// What a pedestrian consults to cross a road.
pub(super) struct CrossingContext<'a> {
    pub graph: &'a ZoneGraph,
    pub lights: &'a TrafficLights,
    pub right_of_way: &'a mut RightOfWay,
    pub now: f64,
}

/// The next chain of conflict areas that is not claimed and begins before the `horizon`. Each area
/// comes with the mark of its lane's start.
fn next_chain<'a>(
    it: &'a LaneFollower,
    graph: &'a ZoneGraph,
    horizon: f32,
) -> impl Iterator<Item = (&'a ConflictArea, f32)> {
    let passed = it.along.max(it.claimed + CHAIN_GAP / 2.0);
    let mut end = horizon;
    let conflict_areas = it.lanes(graph).flat_map(move |(lane, start)| {
        // The end of each lane is listed too, so that the search stops on a route without conflict
        // areas.
        let conflict_areas = graph
            .conflict_areas_of(&graph[lane])
            .iter()
            .map(move |area| (Some(area), start, area.from));
        conflict_areas.chain([(None, start, graph[lane].length())])
    });
    let within = conflict_areas.map_while(move |(area, start, from)| {
        let area = (start + from <= end).then(|| area.filter(|area| start + area.to > passed))?;
        end = area.map_or(end, |area| start + area.to + CHAIN_GAP);
        Some(area.map(|area| (area, start)))
    });
    within.flatten()
}

impl LaneFollower {
    /// What holds it up, if it stands. `vehicle_in` gives the vehicle of a slot.
    pub(crate) fn wait_reason(
        &self,
        graph: &ZoneGraph,
        lights: &TrafficLights,
        right_of_way: &RightOfWay,
        now: f64,
        vehicle_in: impl Fn(u32) -> Option<Entity>,
    ) -> Option<WaitReason> {
        if !self.is_waiting() {
            let has_a_way =
                self.lane.is_some() && (self.errand.is_some() || !self.route.is_empty());
            return Some(if has_a_way { WaitReason::Pedestrians } else { WaitReason::Told });
        }
        let horizon = self.limit + 2.0 * CHAIN_GAP;
        let chain = || next_chain(self, graph, horizon).map(|it| it.0);
        let claimed = self.lanes(graph).skip(1).take_while(|it| it.1 <= horizon).map(|it| it.0);
        let lit: Vec<_> = claimed
            .chain(chain().map(|it| it.lane))
            .filter(|&it| lights.lamp(&graph[it]).is_some())
            .collect();
        if let Some(&lane) = lit.iter().find(|&&it| !lights.at(&graph[it]).is_open()) {
            return Some(WaitReason::Light(lane));
        }
        let conflicts = || chain().flat_map(|area| graph.conflicts_of(area));
        let holder = conflicts().flat_map(|it| right_of_way.holders(it)).map(|it| Some(it.car));
        let bids = conflicts().filter_map(|it| right_of_way.areas[it.area as usize].bid.live(now));
        let bidder = bids.filter(|it| it.waited > Bid::PATIENCE_WITH_WALKERS).map(|it| it.car);
        let vehicle =
            holder.chain(bidder).next().map(|slot| WaitReason::GivesWay(slot.and_then(vehicle_in)));
        // With nobody to wait for, a light closes too soon.
        vehicle.or(lit.first().map(|&lane| WaitReason::Light(lane)))
    }
}

impl CrossingContext<'_> {
    /// Sets how far the follower may walk, up to the mark `end`.
    #[inline]
    pub fn claim_or_wait(&mut self, it: &mut LaneFollower, end: f32, speed: f32, dt: f32) {
        it.release(self.right_of_way, it.along);
        let horizon = (it.along + 2.0 + 2.0 * speed * dt).min(end);
        (it.limit, it.stage) = (horizon.max(it.along), WalkStage::Walking);
        if it.is_crossing()
            && let Some(line) = self.red_line(it, horizon)
        {
            (it.limit, it.stage) = (line.max(it.along), WalkStage::Waiting);
            return;
        }
        let Some((area, start)) = next_chain(it, self.graph, horizon).next() else { return };
        let stop_line = start + area.from;
        // Someone who was placed inside a conflict area claims it at once, to get out of it.
        if stop_line < it.along - CHAIN_GAP || self.may_cross(it, horizon, speed, dt) {
            self.claim(it, horizon);
            let next = next_chain(it, self.graph, horizon)
                .next()
                .map_or(NO_LIMIT, |(area, start)| start + area.from);
            it.limit = it.limit.min(next).max(it.along);
        } else {
            (it.limit, it.stage) = (stop_line.max(it.along), WalkStage::Waiting);
            it.stood += dt;
        }
    }

    /// The mark of a red light within what it has claimed.
    fn red_line(&self, it: &LaneFollower, horizon: f32) -> Option<f32> {
        let mut ahead =
            it.lanes(self.graph).skip(1).take_while(|lane| lane.1 < horizon.min(it.claimed));
        let red = |lamp: &Lamp| !lamp.light.is_open() && self.now > lamp.closes + GRACE_TIME;
        ahead
            .find(|lane| self.lights.lamp(&self.graph[lane.0]).is_some_and(red))
            .map(|lane| lane.1 - CHAIN_GAP)
    }

    fn may_cross(&mut self, it: &mut LaneFollower, horizon: f32, speed: f32, dt: f32) -> bool {
        let (graph, now) = (self.graph, self.now);
        let lamps = next_chain(it, graph, horizon)
            .filter_map(|(area, start)| Some((self.lights.lamp(&graph[area.lane])?, start)));
        let counted = if it.stood < FIRST_LIGHT_ONLY_AFTER { usize::MAX } else { 1 };
        let open = lamps.take(counted).all(|(lamp, start)| {
            let walk = f64::from((start - it.along).max(0.0) / speed);
            // A light that is far into the chain need only be open by the time that one gets there.
            let early = if start - it.along > DISTANT_LIGHT { walk + 2.0 } else { 0.0 };
            let opens = lamp.light.is_open() || lamp.window.0 < now + early;
            opens && (now + 1.25 * walk + f64::from(0.5 + dt) < lamp.window.1 || counted == 1)
        });
        if !open {
            return false;
        }
        let (mut free, bid) = (true, Bid::new(now, dt, Bid::rank(it.waited, it.stood), u32::MAX));
        for conflict in
            next_chain(it, graph, horizon).flat_map(|(area, _)| graph.conflicts_of(area))
        {
            let driver = self.right_of_way.areas[conflict.area as usize].bid.live(now);
            let turn = driver
                .is_none_or(|driver| driver.waited <= bid.waited.max(Bid::PATIENCE_WITH_WALKERS));
            free &= turn && self.right_of_way.holders(conflict).next().is_none();
        }
        if !free {
            for conflict in
                next_chain(it, graph, horizon).flat_map(|(area, _)| graph.conflicts_of(area))
            {
                let old = &mut self.right_of_way.areas[conflict.area as usize].walker_bid;
                if old.live(now).is_none_or(|old| old.waited <= bid.waited) {
                    *old = bid;
                }
            }
            it.waited += dt;
        }
        free
    }

    fn claim(&mut self, it: &mut LaneFollower, horizon: f32) {
        let (mut holds, mut claimed) = (std::mem::take(&mut it.holds), it.claimed);
        for (area, start) in next_chain(it, self.graph, horizon) {
            claimed = start + area.to;
            for conflict in self.graph.conflicts_of(area) {
                self.right_of_way.areas[conflict.area as usize].walkers += 1;
                holds.push((conflict.area, start + conflict.to));
            }
        }
        (it.holds, it.claimed, it.stood, it.waited) = (holds, claimed, 0.0, 0.0);
    }
}
