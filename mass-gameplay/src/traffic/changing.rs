//! Choosing a destination, and changing lanes.

use super::blocks::BLOCK_GAP;
use super::car::{LaneChange, NEVER, PathLane, StopLine};
use super::drive::{CHANGE_TIME, DriveContext};
use super::queues::{NO_NODE, QueueNode};
use super::routing::CHANGE_COST;
use crate::{Lane, LaneId, LanePoint};

/// A driver changes lanes by choice for this much more acceleration, in metres a second squared.
const LEAST_GAIN: f32 = 0.5;

/// A driver also changes lanes for a queue that is this many metres shorter.
const SHORTER_QUEUE: f32 = 18.0;

/// This far from its stop line a driver may overtake on a lane that does not suit its route, in
/// metres.
const OVERTAKING_DISTANCE: f32 = 200.0;

/// A driver knows the queues on this many lanes ahead, and counts a full lane as this many seconds.
const LANES_AHEAD: usize = 60;
const JAM_COST: f32 = 100.0;

/// A driver leaves a lane that is blocked within this many metres, and does not change to one.
const BLOCK_SIGHT: f32 = 60.0;

/// After this many seconds first at its stop line, a driver takes any adjacent lane.
const ANY_LANE_AFTER: f32 = 140.0;

/// With up to this many vehicles for each exit, the exits do not jam. In a larger fleet, fewer head
/// for them.
const VEHICLES_PER_EXIT: usize = 20;

impl DriveContext<'_> {
    /// Draws three exits or three inner destinations, and takes the one whose route is the least
    /// congested. An inner destination should also be near, so that the trips of a large city do
    /// not all lead through its middle.
    pub fn choose_destination(&mut self, from: LaneId) {
        let (table, random) = (&mut *self.table, &mut self.car.random);
        let leaves = (VEHICLES_PER_EXIT * table.exits.len()) as f32 / self.fleet_size as f32;
        let leaves = table.inner_destinations.is_empty() || random.chance(leaves.min(0.9));
        let near_enough = if leaves { 0.0 } else { random.range(0.0..90.0) };
        let (mut best, mut found) = (None, 0);
        for attempt in 0..12 {
            let list =
                if leaves == (attempt < 8) { &table.exits } else { &table.inner_destinations };
            let destination = list.get(random.below(list.len())).copied();
            let costs = table.costs(self.graph, destination);
            let cost = costs.from(from);
            if cost.is_finite() && cost > near_enough {
                let load = |id: LaneId| {
                    (self.queues.lanes[id.index()].taken - 15.0).max(0.0)
                        / (self.graph[id].length() + 30.0)
                };
                let jam: f32 = costs.route(self.graph, from).take(LANES_AHEAD).map(load).sum();
                let cost = JAM_COST * jam + if leaves { 0.0 } else { cost };
                best = best.filter(|&(least, _)| least < cost).or(Some((cost, destination)));
                found += 1;
                if found == 3 {
                    break;
                }
            }
        }
        (self.car.destination, self.car.near_enough) = (best.and_then(|it| it.1), near_enough);
    }

    /// If the whole vehicle would be within one stretch at that place, the conflict area before
    /// that stretch.
    pub fn stretch_at(&self, place: LanePoint) -> Option<u32> {
        let lane = &self.graph[place.lane];
        let mut pairs =
            (lane.conflict_areas.start..).zip(self.graph.conflict_areas_of(lane).array_windows());
        let contains = |[a, b]: &[crate::zone_graph::ConflictArea; 2]| {
            a.to < place.along - self.trailing_length() && place.along < b.from
        };
        pairs.find(|it| contains(it.1)).map(|it| it.0)
    }

    /// If the vehicle can be put there at that speed with nobody braking harder than `braking`, how
    /// hard it would have to brake itself.
    pub fn fits(&self, place: LanePoint, area: u32, speed: f32, braking: f32) -> Option<f32> {
        let (own, handling, along) = (self.node(), self.handling, place.along);
        let (before, stop_line) = (
            &self.graph.conflict_areas[area as usize],
            &self.graph.conflict_areas[area as usize + 1],
        );
        let (behind, ahead) = self.queues.around(place.lane, along);
        let (behind, ahead) = (self.queues.get(behind), self.queues.get(ahead));
        let needed_braking = |gap: f32, follower: f32, leader: f32| {
            let needed_braking = handling.interaction(follower, gap, leader);
            (gap >= handling.least_gap()
                && needed_braking <= braking + handling.acceleration * f32::from(follower < 0.5))
            .then_some(needed_braking)
        };
        let longest = self.graph.largest_vehicle().length + self.graph.largest_vehicle().towed;
        // A vehicle that has passed the end of the stretch may still have its trailer on it.
        let unseen_ahead = !self.right_of_way.areas[area as usize + 1].claims.is_empty()
            && stop_line.from - along < longest + 3.0;
        if handling.stopping_distance(speed) > stop_line.from - along
            || (ahead.is_none() && unseen_ahead)
            || self.clear_at(place) < handling.stopping_distance(speed) + BLOCK_GAP / 2.0
        {
            return None;
        }
        match behind {
            // The vehicle behind has claimed the junction ahead, and must not be kept from using
            // it.
            Some(other) if other.cleared_to > stop_line.from + 0.1 => return None,
            Some(other) => {
                let late = other.speed * (own.clock - other.clock).max(0.0) as f32;
                needed_braking(
                    along - own.tail - other.along - other.nose - late,
                    other.speed,
                    speed,
                )?;
            }
            None if self.right_of_way.areas[area as usize]
                .claims
                .iter()
                .any(|it| self.is_coming(it.car, it.origin)) =>
            {
                let limit = self.graph[place.lane].speed_limit();
                needed_braking(along - own.tail - before.from - longest / 2.0, limit, speed)?;
            }
            None => {}
        }
        // Drivers who have stopped to let this vehicle merge have left room for it.
        let (merging, until) = self.queues.lanes[place.lane.index()].merging;
        if !(merging == 2 * self.slot && self.now < until && speed < 0.5) {
            self.has_room(area).filter(|counts_on_others| !counts_on_others)?;
        }
        ahead.map_or(Some(0.0), |other| {
            needed_braking(other.along - other.tail - along - own.nose, speed, other.speed)
        })
    }

    /// Whether that vehicle has yet to reach the lane that starts at the mark `origin` of its
    /// odometer.
    fn is_coming(&self, car: u32, origin: f64) -> bool {
        self.queues.nodes[2 * car as usize].odometer < origin
    }

    /// Puts the vehicle on a lane, in the stretch after that conflict area. The caller has checked
    /// that it fits.
    pub fn put_on_lane(&mut self, place: LanePoint, area: u32) {
        let origin = self.car.odometer - f64::from(place.along);
        self.car.path.clear();
        self.car.path.push(PathLane { lane: place.lane, origin });
        let mark = origin + f64::from(self.graph.conflict_areas[area as usize + 1].from);
        (self.car.lane_index, self.car.stop_line) = (0, StopLine { area: area + 1, mark });
        self.queues.nodes[2 * self.slot as usize].along = place.along;
        self.publish_stop_line();
        self.queues.insert(place.lane, 2 * self.slot);
    }

    /// Reconsiders the destination and the lane. A driver does so about once a second.
    pub fn replan(&mut self) {
        self.car.replan_at = self.now + f64::from(self.car.random.range(0.7..1.3));
        self.car.halt = NEVER;
        if self.is_in_a_junction() {
            return;
        }
        let (graph, id) = (self.graph, self.car.path[self.car.lane_index].lane);
        let leaving = self.table.road(id).is_some_and(|road| road.exit);
        let cost = self.table.costs(graph, self.car.destination).from(id);
        let has_waited_long = self.car.stood > ANY_LANE_AFTER / 2.0 && self.car.random.chance(0.03);
        if !leaving
            && (cost <= self.car.near_enough || cost.is_infinite() || has_waited_long)
            && self.car.near_enough >= 0.0
        {
            self.choose_destination(id);
        }
        let lane = &graph[id];
        let busy = !self.car.own_claims.is_empty() || self.car.change.is_some();
        if !busy && (lane.left().is_some() || lane.right().is_some()) {
            match self.clear_at(LanePoint { lane: id, along: self.node().along }) {
                clear if clear < BLOCK_SIGHT => self.pass_block(lane, clear),
                _ => self.consider_changing(id, lane, leaving),
            }
        }
    }

    /// Leaves a lane that is blocked that many metres ahead.
    fn pass_block(&mut self, lane: &Lane, clear: f32) {
        self.car.replan_at = self.now + 0.4;
        for target in self.graph.sides().into_iter().filter_map(|side| side(lane)) {
            if !self.table.road(target).is_some_and(|road| road.leads_out) {
                continue;
            }
            if self.try_changing(lane, target, self.handling.braking, |_| true) {
                return;
            }
            let beside = LanePoint { lane: target, along: self.node().along };
            if clear < 2.0 * BLOCK_GAP && self.clear_at(beside) > clear + self.node().room {
                self.request_gap(target);
            }
        }
    }

    fn consider_changing(&mut self, id: LaneId, lane: &Lane, leaving: bool) {
        let (graph, own) = (self.graph, *self.node());
        let costs = self.table.costs(graph, self.car.destination);
        let (table, stop_line) = (costs.table, self.car.to(self.car.stop_line.mark));
        let leads_out = |it: &LaneId| table.road(*it).is_some_and(|road| road.leads_out);
        let leads_on = |it: LaneId| table.leads_on(graph, it);
        let onward = |it: LaneId| match costs.after(&graph[it]) {
            _ if leaving => 0.0,
            _ if it == id && self.car.stood > ANY_LANE_AFTER => 9e5,
            cost if cost.is_finite() => cost,
            _ if leads_on(it) => 1e5,
            _ => 1e6,
        };
        // For each side: the adjacent lane, its own cost, and the least of any lane that way.
        let sides = graph.sides().map(|side| {
            let lanes = || {
                std::iter::successors(side(lane), move |&it| side(&graph[it])).take_while(leads_out)
            };
            let best =
                lanes().zip(1_u8..).map(|(it, nth)| onward(it) + CHANGE_COST * f32::from(nth));
            Some((lanes().next()?, onward(lanes().next()?), best.fold(f32::INFINITY, f32::min)))
        });
        let (staying, trapped) = (onward(id), !leads_on(id) || self.car.stood > ANY_LANE_AFTER);
        let needed = |side: &(LaneId, f32, f32)| side.2 < staying - 0.5;
        let urgent = sides.iter().flatten().filter(|it| needed(it)).min_by_key(|it| it.2.to_bits());
        if let Some(&(target, ..)) = urgent {
            self.car.replan_at = self.now + 0.4;
            if trapped {
                self.ask_to_merge(lane, target);
            }
            if trapped || own.speed > 0.5 {
                self.try_changing(lane, target, self.handling.braking, |_| true);
            }
            return;
        }
        let Some(leader) = self.queues.get(own.ahead).copied() else { return };
        let gap = leader.along - leader.tail - own.along - own.nose;
        let needed_braking = self.handling.interaction(own.speed, gap, leader.speed);
        if own.speed < 2.0 || stop_line < own.speed * CHANGE_TIME + 25.0 {
            return;
        }
        let queued = |drive: &Self, it: LaneId| drive.queues.lanes[it.index()].taken;
        for (target, cost, _) in sides.into_iter().flatten() {
            let suits = cost <= staying + 1.0 || (stop_line > OVERTAKING_DISTANCE && cost < 1e6);
            let shorter = cost <= staying + 1.0
                && queued(self, target) + own.room + SHORTER_QUEUE < queued(self, id);
            let held_up = leader.speed < 0.9 * self.desired(lane.speed_limit())
                && needed_braking > LEAST_GAIN;
            let better = |new: f32| {
                (held_up && new < needed_braking - LEAST_GAIN) || (shorter && new <= needed_braking)
            };
            if suits
                && (held_up || shorter)
                && self.try_changing(lane, target, 0.5 * self.handling.braking, better)
            {
                return;
            }
        }
    }

    /// Asks the vehicles on the target lane to let this one in. If their stretch ends before its
    /// own, it stops there at the latest.
    fn ask_to_merge(&mut self, lane: &Lane, target: LaneId) {
        let other = &self.graph[target];
        let (along, _) = other.nearest(lane.at(self.node().along).position.truncate());
        let Some(area) = self.stretch_at(LanePoint { lane: target, along }) else { return };
        let left = self.graph.conflict_areas[area as usize + 1].from - along;
        if left < 60.0
            && self.car.stop_line.area + 1 == lane.conflict_areas.end
            && area + 2 == other.conflict_areas.end
        {
            self.car.halt = self.car.odometer + f64::from(left - 0.3);
        }
        if left.min(self.car.to(self.car.stop_line.mark)) < 25.0 {
            self.request_gap(target);
        }
    }

    fn request_gap(&mut self, target: LaneId) {
        let until = self.now + 1.0 + 2.0 * f64::from(self.tick);
        self.queues.lanes[target.index()].merging = (2 * self.slot, until);
    }

    fn try_changing(
        &mut self,
        lane: &Lane,
        target: LaneId,
        braking: f32,
        better: impl Fn(f32) -> bool,
    ) -> bool {
        let (own, from) = (*self.node(), self.car.path[self.car.lane_index]);
        let (along, distance) = self.graph[target].nearest(lane.at(own.along).position.truncate());
        let place = LanePoint { lane: target, along };
        let adjacent = distance < lane.width().midpoint(self.graph[target].width()) + 0.5;
        let is_clearer =
            self.clear_at(place) > BLOCK_SIGHT.min(self.clear_at(self.car.on(from)) + own.room);
        let area = self.stretch_at(place).filter(|_| adjacent && is_clearer);
        let Some(area) =
            area.filter(|&area| self.fits(place, area, own.speed, braking).is_some_and(better))
        else {
            return false;
        };
        // A vehicle that has just passed the old lane's stop line may still have its trailer on
        // that lane, and nothing would follow that trailer during the change.
        if own.ahead == NO_NODE
            && !self.right_of_way.areas[self.car.stop_line.area as usize].claims.is_empty()
            && self.car.to(self.car.stop_line.mark) < own.speed * CHANGE_TIME + 20.0
        {
            return false;
        }
        let number = 2 * self.slot;
        self.queues.remove(from.lane, number);
        self.queues.nodes[number as usize + 1] = QueueNode { pinned: false, ..own };
        self.queues.insert(from.lane, number + 1);
        self.car.change = Some(LaneChange { from, limit: self.car.stop_line.mark, progress: 0.0 });
        self.put_on_lane(place, area);
        (self.car.stood, self.car.halt) = (0.0, NEVER);
        self.car.replan_at = self.now + f64::from(CHANGE_TIME) + 0.5;
        true
    }
}
