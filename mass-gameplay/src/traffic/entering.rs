//! Getting onto the network, and off it.

use glam::{Vec2, Vec3};
use mass::Random;

use super::car::{PathLane, StopLine};
use super::drive::DriveContext;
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
    fn begin_trip(&mut self, place: LanePoint, area: u32, speed: f32) {
        self.car.odometer = f64::from(place.along);
        let node = &mut self.queues.nodes[2 * self.slot as usize];
        (node.speed, node.odometer, node.clock) = (speed, self.car.odometer, self.now);
        self.put_on_lane(place, area);
        self.count_trip();
        self.choose_destination(place.lane);
    }

    fn count_trip(&mut self) {
        *self.trips += 1;
        (self.car.trip, self.car.stood, self.car.waited) = (*self.trips, 0.0, 0.0);
    }

    /// Starts the vehicle on a lane that has nowhere to wait, if it can claim its way to a place
    /// that has.
    fn enter_by_claim(&mut self, lane: LaneId) {
        let (number, area) = (2 * self.slot, self.graph[lane].conflict_areas.start);
        let own = *self.node();
        let along = own.tail.min(self.graph[lane].length());
        let mut earlier = self.right_of_way.areas[area as usize].claims.iter();
        if self.clear_at(LanePoint { lane, along }) < 0.0
            || earlier.any(|claim| {
                let other = &self.queues.nodes[2 * claim.car as usize];
                (other.odometer - claim.origin) as f32 - other.tail < along + own.nose + CLEAR_AHEAD
            })
        {
            return;
        }
        self.choose_destination(lane);
        let odometer = f64::from(along);
        self.car.path.push(PathLane { lane, origin: 0.0 });
        (self.car.odometer, self.car.stop_line) = (odometer, StopLine { area, mark: odometer });
        self.queues.nodes[number as usize] =
            QueueNode { ahead: NO_NODE, along, speed: 0.0, odometer, clock: self.now, ..own };
        self.approach_stop_line(f32::INFINITY);
        if self.car.passing.take().is_some() {
            self.right_of_way.tails[self.slot as usize] = 0.0;
            self.queues.insert(lane, number);
            self.count_trip();
        } else {
            self.car.path.clear();
        }
    }

    /// Starts the vehicle from rest on the lane at that point, if there is room. With a heading, only
    /// a lane that leads that way will do.
    pub fn start_at(&mut self, point: Vec3, heading: Option<Vec2>) {
        let usable = |id, lane: &Lane| {
            self.table.road(id).is_some_and(|road| road.leads_out)
                && heading.is_none_or(|it| {
                    lane.at(lane.nearest(point.truncate()).0).forward.dot(it) > 0.0
                })
        };
        let Some(place) = self.graph.nearest_where(point, SNAP, usable) else { return };
        let area = self.stretch_at(place);
        if let Some(area) =
            area.filter(|&area| self.fits(place, area, 0.0, self.handling.braking).is_some())
        {
            self.begin_trip(place, area, 0.0);
        }
    }

    /// Puts the vehicle at the start of the emptiest of a few entries, if one is free.
    pub fn enter(&mut self) {
        if self.now < self.car.ask_at || self.table.entries.is_empty() {
            return;
        }
        self.car.ask_at = self.now + RETRY;
        if self.graph[self.table.entries[0]].conflict_areas.len() == 1 {
            // It keeps to one entry until it is in, or one direction would never get its turn.
            let mut random = Random::new(self.car.trip ^ u64::from(self.slot) << 40);
            return self.enter_by_claim(self.table.entries[random.below(self.table.entries.len())]);
        }
        let mut best: Option<(f32, LanePoint, u32, f32)> = None;
        for _ in 0..TRIES {
            let id = self.table.entries[self.car.random.below(self.table.entries.len())];
            let (lane, own) = (&self.graph[id], self.node());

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
        if let Some((_, place, area, speed)) = best {
            self.car.ask_at = self.now;
            self.begin_trip(place, area, speed);
        }
    }

    /// Takes the vehicle off the network.
    pub fn leave(&mut self) {
        self.car.leave_network(self.slot, self.queues, self.right_of_way);
        self.car.ask_at = self.now;
    }
}
