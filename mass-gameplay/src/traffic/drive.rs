//! One step of one vehicle.

use super::atlas::Class;
use super::car::{Car, NEVER};
use super::following::EMERGENCY;
use super::queues::{Node, Queues};
use super::vehicle::{Driver, Handling};
use crate::right_of_way::{Lamp, RightOfWay};
use crate::{Light, TrafficLights, ZoneGraph};

/// The seconds that a change of lanes takes.
pub(super) const CHANGE_TIME: f32 = 2.0;

/// A vehicle stops this many metres short of its gate.
const SHORT: f32 = 0.02;

/// A vehicle's view of the traffic.
pub(super) struct Drive<'a> {
    pub graph: &'a ZoneGraph,
    pub lights: &'a TrafficLights,
    pub way: &'a mut RightOfWay,
    pub queues: &'a mut Queues,
    pub class: &'a mut Class,
    pub handling: &'a Handling,
    pub driver: Driver,
    pub car: &'a mut Car,
    pub slot: u32,
    /// How many vehicles there are, and how many trips have begun.
    pub fleet_size: usize,
    pub trips: &'a mut u64,
    /// The end of this tick, and its length.
    pub now: f64,
    pub tick: f32,
}

/// What the things ahead allow of one step.
struct Limits {
    /// The metres by which a hairpin widens each gap.
    extra: f32,
    /// The strongest braking for a leader.
    interaction: f32,
    speed: f32,
    metres: f32,
}

impl Drive<'_> {
    #[inline]
    pub fn node(&self) -> &Node {
        &self.queues.nodes[2 * self.slot as usize]
    }

    #[inline]
    pub fn desired(&self, speed_limit: f32) -> f32 {
        // Not `min`, so that NaN stops it.
        let lawful = speed_limit * self.driver.speed_factor;
        if self.driver.desired_speed >= lawful { lawful } else { self.driver.desired_speed }
            .max(0.0)
    }

    /// The metres from its centre to that of the last body of the largest size that would cover it.
    #[inline]
    pub fn trail(&self) -> f32 {
        (self.node().tail - self.graph.largest_vehicle().length / 2.0).max(0.0)
    }

    /// The leader's centre is `distance` ahead of its own.
    #[inline]
    fn follow(&self, limits: &mut Limits, leader: &Node, distance: f32) {
        let own = self.node();
        let gap = distance - own.nose - leader.tail - limits.extra;
        // The leader has been moved up to another moment than this vehicle.
        let then = gap - leader.speed * (leader.clock - own.clock) as f32;
        let interaction = self.handling.interaction(own.speed, then, leader.speed);
        limits.interaction = limits.interaction.max(interaction);
        limits.metres = limits.metres.min(gap - self.handling.least_gap());
    }

    #[inline]
    fn stop_at(&self, limits: &mut Limits, distance: f32, dt: f32) {
        let speed = self.handling.approach(self.node().speed, distance - SHORT, 0.0, dt);
        limits.speed = limits.speed.min(speed);
    }

    /// Follows all that have entered a gate before it, whichever way they have gone from there.
    #[inline]
    fn follow_through(&self, limits: &mut Limits, gate: u32, origin: f64) {
        let claims = self.way.zones[gate as usize].claims.iter();
        for claim in claims.take_while(|claim| claim.car != self.slot) {
            let leader = &self.queues.nodes[2 * claim.car as usize];
            self.follow(limits, leader, self.car.to(origin + (leader.odometer - claim.origin)));
        }
    }

    /// Whether it will not get its centre past a light that far ahead in time.
    fn must_stop(&self, lamp: &Lamp, distance: f32, top: f32) -> bool {
        let (own, left) = (self.node(), (lamp.reddens - self.now) as f32 - self.tick - 0.2);
        match lamp.light {
            Light::Red => true,
            _ if left > 3.0 => false,
            _ => {
                self.handling.travel_time(own.speed, top.max(own.speed), distance)
                    > left + self.tick.min(0.5)
            }
        }
    }

    /// The leaders, speed limits and lights of the zones that it has claimed. Says whether a light
    /// stops it.
    fn look_across(&self, limits: &mut Limits, mut led: bool, dt: f32) -> bool {
        let (car, own, mut stopped) = (&*self.car, self.node(), false);
        for step in &car.path[car.step + 1..] {
            let (lane, distance) = (&self.graph[step.lane], car.to(step.origin));
            if !led && let Some(leader) = self.queues.last(step.lane) {
                self.follow(limits, leader, distance + leader.along);
                led = true;
            }
            let top = self.desired(lane.speed_limit());
            if top < own.speed + self.handling.acceleration * dt {
                limits.speed =
                    limits.speed.min(self.handling.approach(own.speed, distance, top, dt));
            }
            if let Some(lamp) =
                self.lights.lamp(lane).filter(|lamp| self.must_stop(lamp, distance, top))
            {
                // With its nose across already, it had better go on while it may.
                if lamp.light == Light::Red
                    || distance - own.nose > own.speed * own.speed / (2.0 * EMERGENCY) - 0.1
                {
                    self.stop_at(limits, distance - own.nose, dt);
                    stopped = true;
                }
                if lamp.light == Light::Red {
                    limits.metres = limits.metres.min(distance - SHORT);
                }
            }
        }
        for hold in car.holds.iter().filter(|hold| hold.zone == hold.gate) {
            self.follow_through(limits, hold.gate, hold.origin);
        }
        stopped
    }

    /// The leaders on the lane that it leaves, and one that asks to be let in.
    fn look_beside(&self, limits: &mut Limits, dt: f32) {
        if let Some(change) = &self.car.change {
            let ghost = &self.queues.nodes[2 * self.slot as usize + 1];
            if let Some(leader) = self.queues.get(ghost.ahead) {
                self.follow(limits, leader, leader.along - ghost.along);
            }
            self.stop_at(limits, self.car.to(change.limit), dt);
            limits.metres = limits.metres.min(self.car.to(change.limit) - SHORT);
        }
        if self.car.halt != NEVER {
            self.stop_at(limits, self.car.to(self.car.halt), dt);
        }
        if let Some(room) = self.room_to_let_in() {
            self.stop_at(limits, room, dt);
        }
    }

    /// The metres in which it will stop to let in one who has asked to merge.
    #[inline]
    pub fn room_to_let_in(&self) -> Option<f32> {
        let (merging, until) = self.queues.lanes[self.car.path[self.car.step].lane.index()].merging;
        if self.now >= until || self.car.passing.is_some() || merging == 2 * self.slot {
            return None;
        }
        let (own, other) = (self.node(), self.queues.get(merging)?);
        let gap = other.along - other.tail - own.along - own.nose;
        let room = gap - self.handling.standstill_gap - 1.0;
        (room > self.handling.stopping_distance(own.speed) - 0.5).then_some(room)
    }

    /// Moves it by `dt` seconds. It must be on the network.
    pub fn step(&mut self, dt: f32) {
        let (handling, speed) = (self.handling, self.node().speed);
        if self.now >= self.car.ponder_at {
            self.ponder();
        }
        let reach = handling.stopping_distance(speed) + speed * (self.tick + 1.0) + 6.0;
        if self.now >= self.car.ask_at && self.car.to(self.car.gate.mark) < reach + 3.0 * speed {
            self.approach_gate(reach);
        }
        let (car, own) = (&*self.car, self.node());
        let (here, gate) = (car.path[car.step], car.to(car.gate.mark));
        let lane = &self.graph[here.lane];
        let extra = lane.bend.map_or(0.0, |bend| bend.extra(own.along));
        let mut limits =
            Limits { extra, interaction: 0.0, speed: f32::INFINITY, metres: gate - SHORT };
        let leader = self.queues.get(own.ahead);
        if let Some(leader) = leader {
            self.follow(&mut limits, leader, leader.along - own.along);
        }
        if gate < reach + 30.0 {
            self.stop_at(&mut limits, gate, dt);
            if leader.is_none_or(|leader| leader.along > own.authority) {
                let origin =
                    car.gate.mark - f64::from(self.graph.zones[car.gate.zone as usize].from);
                self.follow_through(&mut limits, car.gate.zone, origin);
            }
        }
        self.look_beside(&mut limits, dt);
        let stopped = !car.holds.is_empty() && self.look_across(&mut limits, leader.is_some(), dt);

        let desired = self.desired(lane.speed_limit());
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
        self.advance(metres, next, dt);
    }

    #[inline]
    fn advance(&mut self, metres: f32, speed: f32, dt: f32) {
        let (number, trail) = (2 * self.slot, self.trail());
        let car = &mut *self.car;
        car.odometer += f64::from(metres);
        let tail = car.odometer - f64::from(trail);
        self.way.tails[self.slot as usize] = tail;
        let from = car.path[car.step].lane;
        let before = car.step;
        while car.path.get(car.step + 1).is_some_and(|next| car.odometer >= next.origin) {
            car.step += 1;
        }
        let here = car.path[car.step];
        let node = &mut self.queues.nodes[number as usize];
        (node.along, node.authority) = (car.on(here).along, (car.gate.mark - here.origin) as f32);
        (node.speed, node.odometer, node.clock) = (speed, car.odometer, node.clock + f64::from(dt));
        let node = *node;
        if car.step != before {
            if car.near_enough < 0.0 {
                let costs = self.class.costs(self.graph, car.destination);
                car.passed_destination |=
                    car.path[before..car.step].iter().any(|it| costs.from(it.lane) == 0.0);
            }
            self.queues.remove(from, number);
            self.queues.insert(here.lane, number);
            let end = car.odometer - f64::from(node.tail);
            let passed = car.path[1..=car.step].iter().take_while(|next| next.origin < end).count();
            car.path.drain(..passed);
            car.step -= passed;
        }
        if let Some(change) = &mut car.change {
            let ghost = &mut self.queues.nodes[number as usize + 1];
            (ghost.along, ghost.speed, ghost.clock) =
                ((car.odometer - change.from.origin) as f32, speed, node.clock);
            change.progress += dt / CHANGE_TIME;
            if change.progress >= 1.0 {
                self.queues.remove(change.from.lane, number + 1);
                car.change = None;
            }
        }
        if car.holds.first().is_some_and(|hold| hold.until < tail) {
            self.release(|hold| hold.until < tail);
        }
        let car = &*self.car;
        let last = car.step + 1 == car.path.len();
        if car.gate.mark == NEVER && last && node.along >= self.graph[here.lane].length() {
            self.leave();
        }
    }
}
