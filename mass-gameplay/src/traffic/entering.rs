//! Getting onto the network, and off it.

use glam::{Vec2, Vec3};
use mass::Random;

use super::car::{NEVER, PathLane, StopLine};
use super::context::{DriveContext, Exclusive, StepInputs};
use super::queues::{NO_NODE, QueueNode};
use crate::{Lane, LaneId, LanePoint};

/// How far from a lane a vehicle may be spawned and still start on it, in metres.
const SNAP: f32 = 3.0;

/// A vehicle enters only if this many metres ahead of it are clear.
const CLEAR_AHEAD: f32 = 8.0;

/// How many entries a vehicle tries at a time, and the seconds until it tries again.
const TRIES: usize = 3;
const RETRY: f64 = 0.5;

impl DriveContext<'_> {
    /// Whether it is time to try an entry.
    #[inline]
    pub fn wants_to_enter(&self) -> bool {
        self.now >= self.car.ask_at && !self.table.entries.is_empty()
    }

    /// The place near that point from which it could start, and the conflict area before it. With a
    /// heading, only a lane that leads that way will do.
    fn place_near(&self, point: Vec3, heading: Option<Vec2>) -> Option<(LanePoint, u32)> {
        let usable = |id, lane: &Lane| {
            self.table.road(id).is_some_and(|road| road.leads_out)
                && heading.is_none_or(|it| {
                    lane.at(lane.nearest(point.truncate()).0).forward.dot(it) > 0.0
                })
        };
        let place = self.graph.nearest_where(point, SNAP, usable)?;
        let area = self.stretch_at(place).filter(|_| self.has_way_on(place))?;
        self.fits(place, area, 0.0, self.handling.braking).map(|_| (place, area))
    }

    /// The start of the emptiest of a few entries, its conflict area, and the speed to enter with.
    fn free_entry(&mut self) -> Option<(LanePoint, u32, f32)> {
        let mut best: Option<(f32, LanePoint, u32, f32)> = None;
        for _ in 0..TRIES {
            let id = self.table.entries[self.car.random.below(self.table.entries.len())];
            let (lane, own) = (&self.graph[id], &self.own);
            let start = self.graph.conflict_areas_of(lane)[0].to + self.trailing_length() + 0.1;
            let place = LanePoint { lane: id, along: start.max(own.tail) };
            let Some(area) = self.stretch_at(place) else { continue };
            let free = self
                .queues
                .last(id)
                .is_none_or(|it| it.along - it.tail > place.along + own.nose + CLEAR_AHEAD);
            let (top, gentle) = (self.desired(lane.speed_limit()), 0.5 * self.handling.braking);
            let speed = [top, top / 2.0, 0.0]
                .into_iter()
                .find(|&it| self.fits(place, area, it, gentle).is_some());
            let load = self.queues.lanes[id.index()].taken;
            if let Some(speed) = speed.filter(|_| free && best.is_none_or(|best| load < best.0)) {
                best = Some((load, place, area, speed));
            }
        }
        best.map(|(_, place, area, speed)| (place, area, speed))
    }
}

impl Exclusive<'_> {
    fn begin_trip(&mut self, place: LanePoint, area: u32, speed: f32) {
        let (odometer, now) = (f64::from(place.along), self.inputs.now);
        self.car.odometer = odometer;
        let node = self.node();
        (node.speed, node.odometer, node.clock) = (speed, odometer, now);
        self.put_on_lane(place, area);
        self.count_trip();
        self.car.halt = self.look().last_chance_to_leave();
        self.look().choose_destination(place.lane);
    }

    fn count_trip(&mut self) {
        *self.trips += 1;
        (self.car.trip, self.car.stood, self.car.waited) = (*self.trips, 0.0, 0.0);
    }

    /// Starts the vehicle on a lane that has nowhere to wait, if it can claim its way to a place
    /// that has.
    fn enter_by_claim(&mut self, lane: LaneId) {
        let (StepInputs { graph, slot, now, .. }, own) = (self.inputs, *self.node());
        let (area, along) = (graph[lane].conflict_areas.start, own.tail.min(graph[lane].length()));
        if self.look().clear_at(LanePoint { lane, along }) < 0.0
            || self.right_of_way.areas[area as usize].claims.iter().any(|claim| {
                let other = &self.queues.nodes[2 * claim.car as usize];
                (other.odometer - claim.origin) as f32 - other.tail < along + own.nose + CLEAR_AHEAD
            })
        {
            return;
        }
        self.car.halt = NEVER;
        self.look().choose_destination(lane);
        let odometer = f64::from(along);
        self.car.path.push(PathLane { lane, origin: 0.0 });
        (self.car.odometer, self.car.stop_line) = (odometer, StopLine { area, mark: odometer });
        *self.node() = QueueNode { ahead: NO_NODE, along, speed: 0.0, odometer, clock: now, ..own };
        self.claim(f32::INFINITY);
        if self.car.passing.take().is_some() {
            self.right_of_way.tails[slot as usize] = 0.0;
            self.queues.insert(lane, 2 * slot);
            self.count_trip();
        } else {
            self.car.path.clear();
        }
    }

    /// Starts the vehicle from rest on the lane at that point, if there is room.
    pub fn start_at(&mut self, point: Vec3, heading: Option<Vec2>) {
        if let Some((place, area)) = self.look().place_near(point, heading) {
            self.begin_trip(place, area, 0.0);
        }
    }

    /// Puts the vehicle at the start of an entry, if one is free.
    pub fn enter(&mut self) {
        if !self.look().wants_to_enter() {
            return;
        }
        let StepInputs { graph, table, slot, now, .. } = self.inputs;
        self.car.ask_at = now + RETRY;
        if graph[table.entries[0]].conflict_areas.len() == 1 {
            // It keeps to one entry until it is in, or one direction would never get its turn.
            let mut random = Random::new(self.car.trip ^ u64::from(slot) << 40);
            self.enter_by_claim(table.entries[random.below(table.entries.len())]);
        } else if let Some((place, area, speed)) = self.look().free_entry() {
            self.car.ask_at = now;
            self.begin_trip(place, area, speed);
        }
    }

    /// Takes the vehicle off the network.
    pub fn leave(&mut self) {
        self.car.leave_network(self.inputs.slot, self.queues, self.right_of_way);
        self.car.ask_at = self.inputs.now;
    }
}
