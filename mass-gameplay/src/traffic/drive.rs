//! Moves one vehicle by one time step.

use super::blocks::BLOCK_GAP;
use super::car::NEVER;
use super::context::DriveContext;
use super::edits::{Edit, Motion};
use super::following::EMERGENCY;

use super::queues::QueueNode;

use crate::Light;
use crate::right_of_way::Lamp;
use crate::zone_graph::LanePiece;

/// The seconds that a change of lanes takes.
pub(super) const CHANGE_TIME: f32 = 2.0;

/// A vehicle stops this many metres short of its stop line.
const STOP_MARGIN: f32 = 0.02;

/// The limits that leaders, lights and stop lines put on one step.
struct StepLimits {
    /// The metres by which a hairpin widens each gap.
    extra: f32,
    /// The strongest braking for a leader.
    interaction: f32,
    speed: f32,
    metres: f32,
}

impl DriveContext<'_> {
    /// Limits the step so as to follow a leader whose centre is `distance` ahead of this vehicle's.
    #[inline]
    fn follow(&self, limits: &mut StepLimits, leader: &QueueNode, distance: f32) {
        let own = &self.own;
        let gap = distance - own.nose - leader.tail - limits.extra;
        // The leader's position may be that of another moment, since vehicles tick at different
        // rates.
        let then = gap - leader.speed * (leader.clock - own.clock) as f32;
        let interaction = self.handling.interaction(own.speed, then, leader.speed);
        limits.interaction = limits.interaction.max(interaction);
        limits.metres = limits.metres.min(gap - self.handling.least_gap());
    }

    #[inline]
    fn stop_at(&self, limits: &mut StepLimits, distance: f32, dt: f32) {
        let speed = self.handling.approach(self.own.speed, distance - STOP_MARGIN, 0.0, dt);
        limits.speed = limits.speed.min(speed);
    }

    /// Follows every vehicle that has claimed the same stop line earlier, whichever way it has gone
    /// from there.
    #[inline]
    fn follow_through(&self, limits: &mut StepLimits, first_area: u32, origin: f64) {
        let claims = self.right_of_way.areas[first_area as usize].claims.iter();
        for claim in claims.take_while(|claim| claim.car != self.slot) {
            let leader = &self.queues.nodes[2 * claim.car as usize];
            self.follow(limits, leader, self.car.to(origin + (leader.odometer - claim.origin)));
        }
    }

    /// Whether the vehicle cannot get its centre past a light that far ahead before the light turns
    /// red.
    fn must_stop(&self, lamp: &Lamp, distance: f32, top: f32) -> bool {
        let (own, left) = (&self.own, (lamp.reddens - self.now) as f32 - self.tick - 0.2);
        match lamp.light {
            Light::Red => true,
            _ if left > 3.0 => false,
            _ => {
                self.handling.travel_time(own.speed, top.max(own.speed), distance)
                    > left + self.tick.min(0.5)
            }
        }
    }

    /// Limits the step by the leaders, speed limits and lights in the conflict areas that the
    /// vehicle has claimed. Returns whether a light stops it.
    fn limit_in_junction(&self, limits: &mut StepLimits, mut has_leader: bool, dt: f32) -> bool {
        let (car, own, mut stopped) = (&*self.car, &self.own, false);
        for ahead in &car.path[car.lane_index + 1..] {
            let (lane, distance) = (&self.graph[ahead.lane], car.to(ahead.origin));
            if !has_leader && let Some(leader) = self.queues.last(ahead.lane) {
                self.follow(limits, leader, distance + leader.along);
                has_leader = true;
            }
            let top = self.desired(lane.speed_limit());
            if top < own.speed + self.handling.acceleration * dt {
                limits.speed =
                    limits.speed.min(self.handling.approach(own.speed, distance, top, dt));
            }
            if let Some(lamp) =
                self.lights.lamp(lane).filter(|lamp| self.must_stop(lamp, distance, top))
            {
                if lamp.is_set {
                    // It gives up its claims if it can stop in comfort, and else clears the junction.
                    let needed = self.handling.stopping_distance(own.speed) + own.speed * dt;
                    stopped |= car.passing.is_some_and(|line| needed <= car.to(line.mark));
                    continue;
                }
                // A vehicle whose nose will be across the line anyway drives on, unless the light
                // is red.
                if lamp.light == Light::Red
                    || distance - own.nose > own.speed * own.speed / (2.0 * EMERGENCY) - 0.1
                {
                    self.stop_at(limits, distance - own.nose, dt);
                    stopped = true;
                }
                if lamp.light == Light::Red {
                    limits.metres = limits.metres.min(distance - STOP_MARGIN);
                }
            }
        }
        for own_claim in
            car.own_claims.iter().filter(|own_claim| own_claim.area == own_claim.first_area)
        {
            self.follow_through(limits, own_claim.first_area, own_claim.origin);
        }
        stopped
    }

    /// Limits the step by the leader on the lane that the vehicle is leaving, by the end of its
    /// lane, and by a vehicle that asks to merge.
    fn limit_for_lane_changes(&self, limits: &mut StepLimits, dt: f32) {
        if let Some(change) = &self.car.change {
            let old_lane_node = &self.queues.nodes[2 * self.slot as usize + 1];
            if let Some(leader) = self.queues.get(old_lane_node.ahead) {
                self.follow(limits, leader, leader.along - old_lane_node.along);
            }
            self.stop_at(limits, self.car.to(change.limit), dt);
            limits.metres = limits.metres.min(self.car.to(change.limit) - STOP_MARGIN);
        }
        if self.car.halt != NEVER {
            self.stop_at(limits, self.car.to(self.car.halt), dt);
            limits.metres = limits.metres.min(self.car.to(self.car.halt));
        }
        if let Some(room) = self.room_to_let_in() {
            self.stop_at(limits, room, dt);
        }
    }

    /// If another vehicle has asked to merge ahead and this one can still stop for it, the metres
    /// within which it stops.
    #[inline]
    pub fn room_to_let_in(&self) -> Option<f32> {
        let merging = self.merging_into(self.car.path[self.car.lane_index].lane)?;
        if self.car.passing.is_some() || merging == 2 * self.slot {
            return None;
        }
        let (own, other) = (&self.own, self.queues.get(merging)?);
        let gap = other.along - other.tail - own.along - own.nose;
        let room = gap - self.handling.standstill_gap - 1.0;
        (room > self.handling.stopping_distance(own.speed) - 0.5).then_some(room)
    }

    /// Moves the vehicle by `dt` seconds, as far as its claims let it. It must be on the network.
    pub fn drive(&mut self, dt: f32) -> Motion {
        let (handling, speed) = (self.handling, self.own.speed);
        let (to_stop, reach) = (self.metres_to_stop(), self.reach());
        let place = self.car.on(self.car.path[self.car.lane_index]);
        let &LanePiece { speed_limit, hairpin, .. } = self.car.piece_at(self.graph, place);
        let (car, own) = (&*self.car, &self.own);
        let stop_line = car.to(car.stop_line.mark);

        let extra = hairpin.map_or(0.0, |hairpin| hairpin.extra(own.along));
        let mut limits = StepLimits {
            extra,
            interaction: 0.0,
            speed: f32::INFINITY,
            metres: stop_line - STOP_MARGIN,
        };
        let leader = self.queues.get(own.ahead);
        if let Some(leader) = leader {
            self.follow(&mut limits, leader, leader.along - own.along);
        }
        if stop_line < reach + 30.0 {
            self.stop_at(&mut limits, stop_line, dt);
            if leader.is_none_or(|leader| leader.along > own.cleared_to)
                && !self.right_of_way.areas[car.stop_line.area as usize].claims.is_empty()
            {
                let origin = car.stop_line.mark
                    - f64::from(self.graph.conflict_areas[car.stop_line.area as usize].from);
                self.follow_through(&mut limits, car.stop_line.area, origin);
            }
        }
        self.limit_for_lane_changes(&mut limits, dt);
        let mut stopped =
            !car.own_claims.is_empty() && self.limit_in_junction(&mut limits, leader.is_some(), dt);
        let to_block = self.block_ahead().map(|it| it.0 - BLOCK_GAP);
        for (metres, leeway) in [(to_block, BLOCK_GAP), (to_stop, 0.0)] {
            if let Some(metres) = metres {
                self.stop_at(&mut limits, metres, dt);
                limits.metres = limits.metres.min(metres + leeway - STOP_MARGIN);
                stopped |= car.passing.is_some_and(|line| metres < car.to(line.mark));
            }
        }

        let desired = self.desired(speed_limit);
        let free = handling.free(speed, desired);
        let wanted =
            (speed + (free - limits.interaction) * dt).min(limits.speed).min(desired.max(speed));
        let mut next = wanted.max(speed - EMERGENCY * dt).max(0.0);
        let mut metres = 0.5 * (speed + next) * dt;
        if metres > limits.metres {
            metres = limits.metres.max(0.0);
            next = next.min(metres / dt);
        }
        if self.car.passing.is_some() {
            self.reconsider(stopped, metres, next);
        }
        self.advance(metres, next, dt)
    }

    #[inline]
    fn advance(&mut self, metres: f32, speed: f32, dt: f32) -> Motion {
        let (node, trailing_length) = (2 * self.slot, self.trailing_length());
        let car = &mut *self.car;
        car.odometer += f64::from(metres);
        let (before, tail) = (car.lane_index, car.odometer - f64::from(trailing_length));
        while car.path.get(car.lane_index + 1).is_some_and(|next| car.odometer >= next.origin) {
            car.lane_index += 1;
        }
        let here = car.path[car.lane_index];
        let motion = Motion {
            odometer: car.odometer,
            clock: self.own.clock + f64::from(dt),
            along: car.on(here).along,
            speed,
            cleared_to: (car.stop_line.mark - here.origin) as f32,
            along_old_lane: car.change.map(|it| car.on(it.from).along),
        };
        motion.write_to(&mut self.own);
        let has_crossed = car.lane_index != before;
        if has_crossed {
            if car.near_enough < 0.0 {
                let costs = self.table.costs(self.graph, car.destination);
                car.passed_destination |=
                    car.path[before..car.lane_index].iter().any(|it| costs.from(it.lane) == 0.0);
            }
            self.edits.push(Edit::Unlink { lane: car.path[before].lane, node });
            self.edits.push(Edit::Link { lane: here.lane, node });
            let end = car.odometer - f64::from(self.own.tail);
            let passed =
                car.path[1..=car.lane_index].iter().take_while(|next| next.origin < end).count();
            car.path.drain(..passed);
            car.lane_index -= passed;
        }
        if has_crossed {
            self.car.halt = self.last_chance_to_leave();
        }
        let car = &mut *self.car;
        if let Some(change) = &mut car.change {
            change.progress += dt / CHANGE_TIME;
            if change.progress >= 1.0 {
                self.edits.push(Edit::Unlink { lane: change.from.lane, node: node + 1 });
                car.change = None;
            }
        }
        if car.own_claims.first().is_some_and(|own_claim| own_claim.until < tail) {
            self.release(|own_claim| own_claim.until < tail);
        }
        motion
    }

    /// Whether it has driven to the end of an exit.
    #[inline]
    pub fn is_at_the_end(&self) -> bool {
        let car = &*self.car;
        car.stop_line.mark == NEVER
            && car.lane_index + 1 == car.path.len()
            && self.own.along >= self.graph[car.path[car.lane_index].lane].length()
    }
}
