//! Carries out what the game has asked of a [`Vehicle`]: a goal, a stop, or leaving the traffic.

use mass::{Commands, Entity};

use super::Vehicle;
use super::context::{DriveContext, Exclusive};
use super::following::EMERGENCY;
use super::vehicle::Control;
use crate::{GoalReached, GoalUnreachable, LanePoint, Transform};

/// A vehicle has reached its stop within this many metres.
pub(super) const AT_STOP: f32 = 0.5;

/// How the trip to a goal has ended.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Reached,
    Unreachable,
}

impl Outcome {
    pub fn signal(self, entity: Entity, commands: &mut Commands) {
        match self {
            Self::Reached => commands.signal(entity, GoalReached),
            Self::Unreachable => commands.signal(entity, GoalUnreachable),
        }
    }
}

impl DriveContext<'_> {
    /// Keeps the goal that the game gave as the vehicle's destination, until it is reached or has
    /// become unreachable.
    #[inline]
    pub fn pursue_goal(&mut self, vehicle: &mut Vehicle) -> Option<Outcome> {
        if vehicle.goal.is_none() && self.car.near_enough < 0.0 {
            // The game has taken its goal back.
            (self.car.destination, self.car.near_enough) = (None, 0.0);
        }
        (vehicle.goal.is_some() && !self.car.path.is_empty()).then(|| self.check_goal(vehicle))?
    }

    #[cold]
    fn check_goal(&mut self, vehicle: &mut Vehicle) -> Option<Outcome> {
        let (to_stop, stands) = (self.metres_to_stop(), self.own.speed < 0.1);
        let can_stop = self.stop.is_none_or(|stop| self.standing_place(stop).is_some());
        let ahead = &self.car.path[self.car.lane_index..];
        let costs = self.table.costs(self.graph, vehicle.goal);
        let is_there = costs.from(ahead[0].lane) == 0.0;
        let (has_arrived, has_missed) = if self.stop.is_some() {
            let no_way_back = || costs.after(ahead[0].lane).is_infinite();
            (
                stands && to_stop.is_some_and(|it| it < AT_STOP),
                is_there && to_stop.is_none() && no_way_back(),
            )
        } else {
            // One step may have led right across a short lane.
            let sent = self.car.destination == vehicle.goal && self.car.near_enough < 0.0;
            (is_there || (sent && self.car.passed_destination), false)
        };
        let outcome = if has_arrived {
            Outcome::Reached
        } else if has_missed
            || !can_stop
            || ahead.iter().all(|it| costs.from(it.lane).is_infinite())
        {
            (vehicle.stop, self.stop) = (None, None);
            Outcome::Unreachable
        } else {
            (self.car.destination, self.car.near_enough) = (vehicle.goal, -1.0);
            self.car.passed_destination = false;
            return None;
        };
        (vehicle.goal, self.car.near_enough) = (None, 0.0);
        Some(outcome)
    }

    /// The metres along the lane that are nearest to that place, among those at which the vehicle
    /// is in nobody's way but its followers'.
    fn standing_place(&self, place: LanePoint) -> Option<f32> {
        self.table.road(place.lane)?;
        let stretches = self.graph.conflict_areas_of(&self.graph[place.lane]).array_windows();
        let spans = stretches.map(|[a, b]| (a.to + self.trailing_length() + AT_STOP, b.from - 0.1));
        let nearest = spans.filter(|it| it.0 < it.1).map(|it| place.along.max(it.0).min(it.1));
        nearest.min_by_key(|it| (it - place.along).abs().to_bits())
    }

    /// The metres to the vehicle's stop, if that is on its path or beside it and it can still brake
    /// for it.
    #[inline]
    pub fn metres_to_stop(&self) -> Option<f32> {
        self.metres_to(self.stop?)
    }

    #[cold]
    fn metres_to(&self, stop: LanePoint) -> Option<f32> {
        let (graph, car, own) = (self.graph, &*self.car, &self.own);
        self.table.road(stop.lane)?;
        // Another vehicle counts on this one to leave.
        if own.pinned && car.passing.is_some() {
            return None;
        }
        let point = graph[stop.lane].at(stop.along).position.truncate();
        let beside = |lane| self.table.parallel_lanes(stop.lane).any(|it| it == lane);
        let mut metres =
            car.path[car.lane_index..].iter().filter(|it| beside(it.lane)).filter_map(|it| {
                let along =
                    if it.lane == stop.lane { stop.along } else { graph[it.lane].nearest(point).0 };
                Some(car.to(it.origin) + self.standing_place(LanePoint { lane: it.lane, along })?)
            });

        metres.find(|&it| it > own.speed * own.speed / (2.0 * EMERGENCY) - AT_STOP)
    }
}

impl Exclusive<'_> {
    /// Takes the vehicle off the network, or puts it back where it stands.
    #[cold]
    pub fn hand_over(&mut self, vehicle: &mut Vehicle, at: &Transform, is_last_step: bool) {
        self.leave();
        if vehicle.control == Control::Returning && is_last_step {
            self.start_at(at.position, Some(at.forward));
            if !self.car.path.is_empty() {
                vehicle.control = Control::Traffic;
                vehicle.goal = vehicle.stop.map(|it| it.lane).or(vehicle.goal);
            }
        }
    }
}
