//! Claiming the zones ahead, or waiting for them.

use super::follower::{FAR, LaneFollower, Stage};
use crate::right_of_way::{Bid, Lamp, RightOfWay};
use crate::zone_graph::Zone;
use crate::{TrafficLights, ZoneGraph};

/// Zones that are this near to each other are one run, in metres.
const JOINED: f32 = 0.05;

/// After this many seconds it is enough that the first light of a run is open, since there may never
/// be time for all of them.
const RESIGNATION: f32 = 135.0;

/// In metres.
const FAR_IN: f32 = 4.5;

/// Someone who has set out on green still steps on a crossing this many seconds into red.
const GRACE: f64 = 1.0;

pub(super) struct Kerb<'a> {
    pub graph: &'a ZoneGraph,
    pub lights: &'a TrafficLights,
    pub way: &'a mut RightOfWay,
    pub now: f64,
}

/// The next run of zones that is not claimed and begins before the `horizon`, each with the mark of
/// its lane's start.
fn run<'a>(
    it: &'a LaneFollower,
    graph: &'a ZoneGraph,
    horizon: f32,
) -> impl Iterator<Item = (&'a Zone, f32)> {
    let passed = it.along.max(it.claimed + JOINED / 2.0);
    let mut end = horizon;
    let zones = it.lanes(graph).flat_map(move |(lane, start)| {
        // The end of each lane is there to stop the search.
        let zones =
            graph.zones_of(&graph[lane]).iter().map(move |zone| (Some(zone), start, zone.from));
        zones.chain([(None, start, graph[lane].length())])
    });
    let within = zones.map_while(move |(zone, start, from)| {
        let zone = (start + from <= end).then(|| zone.filter(|zone| start + zone.to > passed))?;
        end = zone.map_or(end, |zone| start + zone.to + JOINED);
        Some(zone.map(|zone| (zone, start)))
    });
    within.flatten()
}

impl Kerb<'_> {
    /// Sets how far the follower may walk, up to the mark `end`.
    #[inline]
    pub fn clear_the_way(&mut self, it: &mut LaneFollower, end: f32, speed: f32, dt: f32) {
        it.release(self.way, it.along);
        let horizon = (it.along + 2.0 + 2.0 * speed * dt).min(end);
        (it.limit, it.stage) = (horizon.max(it.along), Stage::Walking);
        if it.is_crossing()
            && let Some(line) = self.red_line(it, horizon)
        {
            (it.limit, it.stage) = (line.max(it.along), Stage::Waiting);
            return;
        }
        let Some((zone, start)) = run(it, self.graph, horizon).next() else { return };
        let gate = start + zone.from;
        // Someone who was put into a zone had best get out of it.
        if gate < it.along - JOINED || self.may_cross(it, horizon, speed, dt) {
            self.claim(it, horizon);
            let next =
                run(it, self.graph, horizon).next().map_or(FAR, |(zone, start)| start + zone.from);
            it.limit = it.limit.min(next).max(it.along);
        } else {
            (it.limit, it.stage) = (gate.max(it.along), Stage::Waiting);
            it.stood += dt;
        }
    }

    /// The mark of a red light within what it has claimed.
    fn red_line(&self, it: &LaneFollower, horizon: f32) -> Option<f32> {
        let mut ahead =
            it.lanes(self.graph).skip(1).take_while(|lane| lane.1 < horizon.min(it.claimed));
        let red = |lamp: &Lamp| !lamp.light.is_open() && self.now > lamp.closes + GRACE;
        ahead
            .find(|lane| self.lights.lamp(&self.graph[lane.0]).is_some_and(red))
            .map(|lane| lane.1 - JOINED)
    }

    fn may_cross(&mut self, it: &mut LaneFollower, horizon: f32, speed: f32, dt: f32) -> bool {
        let (graph, now) = (self.graph, self.now);
        let lamps = run(it, graph, horizon)
            .filter_map(|(zone, start)| Some((self.lights.lamp(&graph[zone.lane])?, start)));
        let counted = if it.stood < RESIGNATION { usize::MAX } else { 1 };
        let open = lamps.take(counted).all(|(lamp, start)| {
            let walk = f64::from((start - it.along).max(0.0) / speed);
            // A light that is far into the run need only be open by the time that one gets there.
            let early = if start - it.along > FAR_IN { walk + 2.0 } else { 0.0 };
            let opens = lamp.light.is_open() || lamp.window.0 < now + early;
            opens && (now + 1.25 * walk + f64::from(0.5 + dt) < lamp.window.1 || counted == 1)
        });
        if !open {
            return false;
        }
        let (mut free, bid) = (true, Bid::new(now, dt, Bid::rank(it.waited, it.stood), u32::MAX));
        for conflict in run(it, graph, horizon).flat_map(|(zone, _)| graph.conflicts_of(zone)) {
            let driver = self.way.zones[conflict.zone as usize].bid.live(now);
            let turn = driver
                .is_none_or(|driver| driver.waited <= bid.waited.max(Bid::PATIENCE_WITH_WALKERS));
            free &= turn && self.way.holders(conflict).next().is_none();
        }
        if !free {
            for conflict in run(it, graph, horizon).flat_map(|(zone, _)| graph.conflicts_of(zone)) {
                let old = &mut self.way.zones[conflict.zone as usize].walker_bid;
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
        for (zone, start) in run(it, self.graph, horizon) {
            claimed = start + zone.to;
            for conflict in self.graph.conflicts_of(zone) {
                self.way.zones[conflict.zone as usize].walkers += 1;
                holds.push((conflict.zone, start + conflict.to));
            }
        }
        (it.holds, it.claimed, it.stood, it.waited) = (holds, claimed, 0.0, 0.0);
    }
}
