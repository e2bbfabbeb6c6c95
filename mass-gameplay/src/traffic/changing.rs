//! Choosing a destination, and changing lanes.

use super::blocks::BLOCK_GAP;
use super::car::{LaneChange, NEVER, PathLane, StopLine};
use super::context::{DriveContext, Exclusive};
use super::drive::CHANGE_TIME;

use super::orders::AT_STOP;
use super::queues::{NO_NODE, QueueNode};
use super::routing::{CHANGE_COST, Road};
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

/// A change of lanes for which there is room.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedChange {
    target: LaneId,
    /// The hardest that it may make anyone brake.
    braking: f32,
}

impl DriveContext<'_> {
    /// Draws three exits or three inner destinations, and takes the one whose route is the least
    /// congested. An inner destination should also be near, so that the trips of a large city do
    /// not all lead through its middle.
    pub fn choose_destination(&mut self, from: LaneId) {
        let (table, random) = (self.table, &mut self.car.random);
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
                let load = |road: &Road| {
                    (self.queues.lanes[road.id.index()].taken - 15.0).max(0.0)
                        / (road.length + 30.0)
                };
                let jam: f32 = costs.route(from).take(LANES_AHEAD).map(load).sum();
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
        let (own, handling, along) = (&self.own, self.handling, place.along);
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
        if !(self.merging_into(place.lane) == Some(2 * self.slot) && speed < 0.5) {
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

    #[inline]
    pub fn wants_to_replan(&self) -> bool {
        self.now >= self.car.replan_at && self.metres_to_stop().is_none_or(|it| it > AT_STOP)
    }

    /// Reconsiders the destination and the lane. A driver does so about once a second.
    pub fn replan(&mut self) -> Option<PlannedChange> {
        self.car.replan_at = self.now + f64::from(self.car.random.range(0.7..1.3));
        self.car.halt = self.last_chance_to_leave();
        if self.is_in_a_junction() {
            return None;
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
        let is_trapped = !self.table.leads_on(id) || self.car.stood > ANY_LANE_AFTER;
        let keeps_its_place = self.own.speed <= 0.5 && !is_trapped;
        let lane = &graph[id];
        let busy = !self.car.own_claims.is_empty() || self.car.change.is_some();
        if busy
            || (keeps_its_place && self.blocks.is_empty())
            || (lane.left().is_none() && lane.right().is_none())
        {
            return None;
        }
        match self.clear_at(LanePoint { lane: id, along: self.own.along }) {
            clear if clear < BLOCK_SIGHT => self.pass_block(lane, clear, is_trapped),
            _ if keeps_its_place => None,
            _ => self.consider_changing(id, lane, leaving, is_trapped),
        }
    }

    /// Leaves a lane that is blocked that many metres ahead.
    fn pass_block(&mut self, lane: &Lane, clear: f32, is_trapped: bool) -> Option<PlannedChange> {
        self.car.replan_at = self.now + 0.4;
        for target in self.graph.sides().into_iter().filter_map(|side| side(lane)) {
            if !self.table.road(target).is_some_and(|road| road.leads_out) {
                continue;
            }
            if let Some(change) = self.plan_change(target, self.handling.braking, |_| true) {
                return Some(change);
            }
            let beside = LanePoint { lane: target, along: self.own.along };
            let end = if is_trapped { self.car.halt.min(self.car.stop_line.mark) } else { NEVER };
            let is_at_the_end = clear.min(self.car.to(end)) < 2.0 * BLOCK_GAP;
            if is_at_the_end && self.clear_at(beside) > clear + self.own.room {
                self.request_gap(target);
            }
        }
        None
    }

    fn consider_changing(
        &mut self,
        id: LaneId,
        lane: &Lane,
        leaving: bool,
        trapped: bool,
    ) -> Option<PlannedChange> {
        let (graph, own) = (self.graph, self.own);
        let costs = self.table.costs(graph, self.car.destination);
        let (table, stop_line) = (costs.table, self.car.to(self.car.stop_line.mark));

        let leads_on = |it: LaneId| table.leads_on(it);
        let onward = |it: LaneId| match costs.after(it) {
            _ if leaving => 0.0,
            _ if it == id && self.car.stood > ANY_LANE_AFTER => 9e5,
            cost if cost.is_finite() => cost,
            _ if leads_on(it) => 1e5,
            _ => 1e6,
        };
        // For each side: the adjacent lane, its own cost, and the least of any lane that way.
        let sides = graph.sides().map(|side| {
            if !leads_on(id) {
                self.open_until(LanePoint { lane: id, along: own.along }, side)?;
            }
            let lanes = std::iter::successors(side(lane), |&it| side(&graph[it]));
            let mut roads = lanes.map_while(|it| table.road(it).filter(|road| road.leads_out));
            let adjacent = roads.next()?.id;
            let own_cost = onward(adjacent);
            let further =
                roads.zip(2_u8..).map(|(it, nth)| onward(it.id) + CHANGE_COST * f32::from(nth));
            Some((adjacent, own_cost, further.fold(own_cost + CHANGE_COST, f32::min)))
        });
        let staying = onward(id);
        let needed = |side: &(LaneId, f32, f32)| side.2 < staying - 0.5;
        let urgent = sides.iter().flatten().filter(|it| needed(it)).min_by_key(|it| it.2.to_bits());
        if let Some(&(target, ..)) = urgent {
            self.car.replan_at = self.now + 0.4;
            if trapped {
                self.ask_to_merge(lane, target);
            }
            return self.plan_change(target, self.handling.braking, |_| true);
        }
        let leader = self.queues.get(own.ahead)?;
        let gap = leader.along - leader.tail - own.along - own.nose;
        let needed_braking = self.handling.interaction(own.speed, gap, leader.speed);
        if own.speed < 2.0 || stop_line < own.speed * CHANGE_TIME + 25.0 {
            return None;
        }
        let queued = |it: LaneId| self.queues.lanes[it.index()].taken;
        sides.into_iter().flatten().find_map(|(target, cost, _)| {
            let suits = cost <= staying + 1.0 || (stop_line > OVERTAKING_DISTANCE && cost < 1e6);
            let shorter =
                cost <= staying + 1.0 && queued(target) + own.room + SHORTER_QUEUE < queued(id);
            let held_up = leader.speed < 0.9 * self.desired(lane.speed_limit())
                && needed_braking > LEAST_GAIN;
            let better = |new: f32| {
                (held_up && new < needed_braking - LEAST_GAIN) || (shorter && new <= needed_braking)
            };
            (suits && (held_up || shorter))
                .then(|| self.plan_change(target, 0.5 * self.handling.braking, better))?
        })
    }

    fn plan_change(
        &self,
        target: LaneId,
        braking: f32,
        better: impl Fn(f32) -> bool,
    ) -> Option<PlannedChange> {
        self.place_beside(target, braking, better)?;
        Some(PlannedChange { target, braking })
    }

    /// Where it would be on an adjacent lane, and the conflict area before that place. `better` is
    /// asked about the braking that it would need there.
    fn place_beside(
        &self,
        target: LaneId,
        braking: f32,
        better: impl Fn(f32) -> bool,
    ) -> Option<(LanePoint, u32)> {
        let (own, from) = (&self.own, self.car.path[self.car.lane_index]);
        let lane = &self.graph[from.lane];
        let (along, distance) = self.graph[target].nearest(lane.at(own.along).position.truncate());
        let place = LanePoint { lane: target, along };
        let adjacent = distance < lane.width().midpoint(self.graph[target].width()) + 0.5;
        let is_clearer =
            self.clear_at(place) > BLOCK_SIGHT.min(self.clear_at(self.car.on(from)) + own.room);
        let area = self.stretch_at(place).filter(|_| adjacent && is_clearer)?;
        self.fits(place, area, own.speed, braking).filter(|&it| better(it))?;
        // A vehicle that has just passed the old lane's stop line may still have its trailer on
        // that lane, and nothing would follow that trailer during the change.
        let trailer_ahead = own.ahead == NO_NODE
            && !self.right_of_way.areas[self.car.stop_line.area as usize].claims.is_empty()
            && self.car.to(self.car.stop_line.mark) < own.speed * CHANGE_TIME + 20.0;
        (!trailer_ahead).then_some((place, area))
    }
}

impl Exclusive<'_> {
    /// Begins the change, unless another vehicle has taken the room since it was planned.
    pub fn change_lanes(&mut self, PlannedChange { target, braking }: PlannedChange) {
        let Some((place, area)) = self.look().place_beside(target, braking, |_| true) else {
            return;
        };
        let (number, from) = (2 * self.inputs.slot, self.car.path[self.car.lane_index]);
        self.queues.remove(from.lane, number);
        self.queues.nodes[number as usize + 1] = QueueNode { pinned: false, ..*self.node() };
        self.queues.insert(from.lane, number + 1);
        self.car.change = Some(LaneChange { from, limit: self.car.stop_line.mark, progress: 0.0 });
        self.put_on_lane(place, area);
        self.car.stood = 0.0;
        self.car.halt = self.look().last_chance_to_leave();
        self.car.replan_at = self.inputs.now + f64::from(CHANGE_TIME) + 0.5;
    }

    /// Puts the vehicle on a lane, in the stretch after that conflict area. The caller has checked
    /// that it fits.
    pub fn put_on_lane(&mut self, place: LanePoint, area: u32) {
        let origin = self.car.odometer - f64::from(place.along);
        self.car.path.clear();
        self.car.path.push(PathLane { lane: place.lane, origin });
        let mark = origin + f64::from(self.inputs.graph.conflict_areas[area as usize + 1].from);
        (self.car.lane_index, self.car.stop_line) = (0, StopLine { area: area + 1, mark });
        self.node().along = place.along;
        self.publish_stop_line();
        self.queues.insert(place.lane, 2 * self.inputs.slot);
    }
}
