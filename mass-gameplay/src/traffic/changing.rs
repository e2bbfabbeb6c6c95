//! Choosing a destination, and changing lanes.

use super::atlas::CHANGE;
use super::car::{Change, Gate, NEVER, Step};
use super::drive::{CHANGE_TIME, Drive};
use super::queues::{NOBODY, Node};
use crate::{Lane, LaneId, LanePoint};

/// A driver changes lanes by choice for this much more acceleration, in metres a second squared.
const WORTHWHILE: f32 = 0.5;

/// Or for a queue that is this many metres shorter.
const SHORTER_QUEUE: f32 = 18.0;

/// This far from its gate a driver may overtake on a lane that does not suit its route, in metres.
const FAR_FROM_THE_GATE: f32 = 200.0;

/// A driver knows of the queues on this many lanes ahead, and takes a full one for this many seconds.
const FORESIGHT: usize = 60;
const JAM: f32 = 100.0;

/// After this many seconds first at its gate, a driver takes any adjacent lane.
const DESPAIR: f32 = 140.0;

/// So many vehicles for each exit leave no jam at the exits.
const PER_EXIT: usize = 20;

impl Drive<'_> {
    /// The best of three exits or three landmarks, by how full the way there is. A landmark should
    /// also be near, so that the trips of a large city do not all lead through its middle.
    pub fn choose_destination(&mut self, from: LaneId) {
        let (class, random) = (&mut *self.class, &mut self.car.random);
        let leaves = (PER_EXIT * class.exits.len()) as f32 / self.fleet_size as f32;
        let leaves = class.landmarks.is_empty() || random.chance(leaves.min(0.9));
        let near_enough = if leaves { 0.0 } else { random.range(0.0..90.0) };
        let (mut best, mut found) = (None, 0);
        for attempt in 0..12 {
            let list = if leaves == (attempt < 8) { &class.exits } else { &class.landmarks };
            let destination = list.get(random.below(list.len())).copied();
            let costs = class.costs(self.graph, destination);
            let cost = costs.from(from);
            if cost.is_finite() && cost > near_enough {
                let load = |id: LaneId| {
                    (self.queues.lanes[id.index()].taken - 15.0).max(0.0)
                        / (self.graph[id].length() + 30.0)
                };
                let jam: f32 = costs.way(self.graph, from).take(FORESIGHT).map(load).sum();
                let cost = JAM * jam + if leaves { 0.0 } else { cost };
                best = best.filter(|&(least, _)| least < cost).or(Some((cost, destination)));
                found += 1;
                if found == 3 {
                    break;
                }
            }
        }
        (self.car.destination, self.car.near_enough) = (best.and_then(|it| it.1), near_enough);
    }

    /// The zone before the stretch that would hold all of it at that place.
    pub fn stretch_at(&self, place: LanePoint) -> Option<u32> {
        let lane = &self.graph[place.lane];
        let mut pairs = (lane.zones.start..).zip(self.graph.zones_of(lane).array_windows());
        let holds = |[a, b]: &[crate::zone_graph::Zone; 2]| {
            a.to < place.along - self.trail() && place.along < b.from
        };
        pairs.find(|it| holds(it.1)).map(|it| it.0)
    }

    /// Whether it can be put there at that speed, with nobody braking harder than `braking`. If so,
    /// how hard it would brake itself.
    pub fn fits(&self, place: LanePoint, zone: u32, speed: f32, braking: f32) -> Option<f32> {
        let (own, handling, along) = (self.node(), self.handling, place.along);
        let (before, gate) =
            (&self.graph.zones[zone as usize], &self.graph.zones[zone as usize + 1]);
        let (behind, ahead) = self.queues.around(place.lane, along);
        let (behind, ahead) = (self.queues.get(behind), self.queues.get(ahead));
        let strain = |gap: f32, follower: f32, leader: f32| {
            let strain = handling.interaction(follower, gap, leader);
            (gap >= handling.least_gap()
                && strain <= braking + handling.acceleration * f32::from(follower < 0.5))
            .then_some(strain)
        };
        let longest = self.graph.largest_vehicle().length + self.graph.largest_vehicle().towed;
        // One that has left the lane by the gate may still have its trailer on it.
        let unseen_ahead = !self.way.zones[zone as usize + 1].claims.is_empty()
            && gate.from - along < longest + 3.0;
        if handling.stopping_distance(speed) > gate.from - along
            || (ahead.is_none() && unseen_ahead)
        {
            return None;
        }
        match behind {
            // It has claimed the way ahead, and must not be kept from it.
            Some(other) if other.authority > gate.from + 0.1 => return None,
            Some(other) => {
                let late = other.speed * (own.clock - other.clock).max(0.0) as f32;
                strain(along - own.tail - other.along - other.nose - late, other.speed, speed)?;
            }
            None if self.way.zones[zone as usize]
                .claims
                .iter()
                .any(|it| self.is_coming(it.car, it.origin)) =>
            {
                let limit = self.graph[place.lane].speed_limit();
                strain(along - own.tail - before.from - longest / 2.0, limit, speed)?;
            }
            None => {}
        }
        // Those who wait to let it in have left the room ahead of them empty.
        let (merging, until) = self.queues.lanes[place.lane.index()].merging;
        if !(merging == 2 * self.slot && self.now < until && speed < 0.5) {
            self.has_room(zone).filter(|counts_on_others| !counts_on_others)?;
        }
        ahead.map_or(Some(0.0), |other| {
            strain(other.along - other.tail - along - own.nose, speed, other.speed)
        })
    }

    /// Whether that vehicle has yet to reach the lane that starts at its mark `origin`.
    fn is_coming(&self, car: u32, origin: f64) -> bool {
        self.queues.nodes[2 * car as usize].odometer < origin
    }

    /// Puts its main node on a lane, where it fits.
    pub fn settle(&mut self, place: LanePoint, zone: u32) {
        let origin = self.car.odometer - f64::from(place.along);
        self.car.path.clear();
        self.car.path.push(Step { lane: place.lane, origin });
        let mark = origin + f64::from(self.graph.zones[zone as usize + 1].from);
        (self.car.step, self.car.gate) = (0, Gate { zone: zone + 1, mark });
        self.queues.nodes[2 * self.slot as usize].along = place.along;
        self.note_gate();
        self.queues.insert(place.lane, 2 * self.slot);
    }

    /// What a driver does about once a second.
    pub fn ponder(&mut self) {
        self.car.ponder_at = self.now + f64::from(self.car.random.range(0.7..1.3));
        self.car.halt = NEVER;
        if self.is_in_a_junction() {
            return;
        }
        let (graph, id) = (self.graph, self.car.path[self.car.step].lane);
        let leaving = self.class.road(id).is_some_and(|road| road.exit);
        let cost = self.class.costs(graph, self.car.destination).from(id);
        let fed_up = self.car.stood > DESPAIR / 2.0 && self.car.random.chance(0.03);
        if !leaving
            && (cost <= self.car.near_enough || cost.is_infinite() || fed_up)
            && self.car.near_enough >= 0.0
        {
            self.choose_destination(id);
        }
        let lane = &graph[id];
        let busy = !self.car.holds.is_empty() || self.car.change.is_some();
        if !busy && (lane.left().is_some() || lane.right().is_some()) {
            self.consider_changing(id, lane, leaving);
        }
    }

    fn consider_changing(&mut self, id: LaneId, lane: &Lane, leaving: bool) {
        let (graph, own) = (self.graph, *self.node());
        let costs = self.class.costs(graph, self.car.destination);
        let (class, gate) = (costs.class, self.car.to(self.car.gate.mark));
        let alive = |it: &LaneId| class.road(*it).is_some_and(|road| road.alive);
        let leads_on = |it: LaneId| class.leads_on(graph, it);
        let onward = |it: LaneId| match costs.after(&graph[it]) {
            _ if leaving => 0.0,
            _ if it == id && self.car.stood > DESPAIR => 9e5,
            cost if cost.is_finite() => cost,
            _ if leads_on(it) => 1e5,
            _ => 1e6,
        };
        // For each side: the adjacent lane, its own cost, and the least of any lane that way.
        let sides = [Lane::left as fn(&Lane) -> _, Lane::right].map(|side| {
            let lanes =
                || std::iter::successors(side(lane), move |&it| side(&graph[it])).take_while(alive);
            let best = lanes().zip(1_u8..).map(|(it, nth)| onward(it) + CHANGE * f32::from(nth));
            Some((lanes().next()?, onward(lanes().next()?), best.fold(f32::INFINITY, f32::min)))
        });
        let (staying, trapped) = (onward(id), !leads_on(id) || self.car.stood > DESPAIR);
        let needed = |side: &(LaneId, f32, f32)| side.2 < staying - 0.5;
        let urgent = sides.iter().flatten().filter(|it| needed(it)).min_by_key(|it| it.2.to_bits());
        if let Some(&(target, ..)) = urgent {
            self.car.ponder_at = self.now + 0.4;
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
        let strain = self.handling.interaction(own.speed, gap, leader.speed);
        if own.speed < 2.0 || gate < own.speed * CHANGE_TIME + 25.0 {
            return;
        }
        let queued = |drive: &Self, it: LaneId| drive.queues.lanes[it.index()].taken;
        for (target, cost, _) in sides.into_iter().flatten() {
            let suits = cost <= staying + 1.0 || (gate > FAR_FROM_THE_GATE && cost < 1e6);
            let shorter = cost <= staying + 1.0
                && queued(self, target) + own.room + SHORTER_QUEUE < queued(self, id);
            let held_up =
                leader.speed < 0.9 * self.desired(lane.speed_limit()) && strain > WORTHWHILE;
            let better =
                |new: f32| (held_up && new < strain - WORTHWHILE) || (shorter && new <= strain);
            if suits
                && (held_up || shorter)
                && self.try_changing(lane, target, 0.5 * self.handling.braking, better)
            {
                return;
            }
        }
    }

    /// Stops where the other lane's stretch ends, if that is before its own does, and has the others
    /// let it in.
    fn ask_to_merge(&mut self, lane: &Lane, target: LaneId) {
        let other = &self.graph[target];
        let (along, _) = other.nearest(lane.at(self.node().along).position.truncate());
        let Some(zone) = self.stretch_at(LanePoint { lane: target, along }) else { return };
        let left = self.graph.zones[zone as usize + 1].from - along;
        if left < 60.0 && self.car.gate.zone + 1 == lane.zones.end && zone + 2 == other.zones.end {
            self.car.halt = self.car.odometer + f64::from(left - 0.3);
        }
        if left.min(self.car.to(self.car.gate.mark)) < 25.0 {
            let until = self.now + 1.0 + 2.0 * f64::from(self.tick);
            self.queues.lanes[target.index()].merging = (2 * self.slot, until);
        }
    }

    fn try_changing(
        &mut self,
        lane: &Lane,
        target: LaneId,
        braking: f32,
        better: impl Fn(f32) -> bool,
    ) -> bool {
        let (own, from) = (*self.node(), self.car.path[self.car.step]);
        let (along, distance) = self.graph[target].nearest(lane.at(own.along).position.truncate());
        let place = LanePoint { lane: target, along };
        let adjacent = distance < lane.width().midpoint(self.graph[target].width()) + 0.5;
        let zone = self.stretch_at(place).filter(|_| adjacent);
        let Some(zone) =
            zone.filter(|&zone| self.fits(place, zone, own.speed, braking).is_some_and(better))
        else {
            return false;
        };
        // The trailer of one that has passed the gate of the old lane is not looked out for.
        if own.ahead == NOBODY
            && !self.way.zones[self.car.gate.zone as usize].claims.is_empty()
            && self.car.to(self.car.gate.mark) < own.speed * CHANGE_TIME + 20.0
        {
            return false;
        }
        let number = 2 * self.slot;
        self.queues.remove(from.lane, number);
        self.queues.nodes[number as usize + 1] = Node { pinned: false, ..own };
        self.queues.insert(from.lane, number + 1);
        self.car.change = Some(Change { from, limit: self.car.gate.mark, progress: 0.0 });
        self.settle(place, zone);
        (self.car.stood, self.car.halt) = (0.0, NEVER);
        self.car.ponder_at = self.now + f64::from(CHANGE_TIME) + 0.5;
        true
    }
}
