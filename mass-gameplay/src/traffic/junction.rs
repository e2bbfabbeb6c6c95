//! Choosing a way through the run of zones behind a gate, and claiming it.

use mass::Random;

use super::atlas::Costs;
use super::car::{Gate, Hold, NEVER, Step};
use super::drive::Drive;
use super::queues::{Node, Queues};
use crate::right_of_way::{Bid, Claim, Lamp};
use crate::{LaneId, LaneTags, Light, ZoneGraph};

/// The seconds between two requests of one vehicle.
const RETRY: f32 = 0.25;

/// The seconds for which a driver gives way before others have to let it through.
const PATIENCE: f32 = 15.0;

/// After this many seconds a driver has first call on the room behind the junction.
const ROOM_PATIENCE: f32 = 30.0;

/// After this many seconds only the first light of a run counts, since they may never all be open.
const RESIGNATION: f32 = 130.0;

/// A driver means to pass a light at most this many seconds into yellow.
const INTO_YELLOW: f32 = 1.2;

/// The seconds before red from which a light counts as yellow, even where a program has none.
const YELLOW: f64 = 3.0;

/// The seconds that a driver takes to notice green.
const REACTION: f64 = 0.3;

/// The hardest that a driver brakes to give up a claim, in metres a second squared.
const FIRM: f32 = 4.5;

/// One that is overdue bids this many seconds before green, so that the way is clear by then.
const NOTICE: f64 = 10.0;

/// The most zones of one run.
const LONGEST_RUN: usize = 128;

/// Why a driver may not go yet.
#[derive(PartialEq)]
enum Hindrance {
    Walkers,
    Vehicles,
}

/// How much a driver dislikes each next lane, in seconds.
struct Taste<'a> {
    graph: &'a ZoneGraph,
    queues: &'a Queues,
    costs: Costs<'a>,
    /// Differs from driver to driver, and changes as one waits.
    whim: u64,
    stood: f32,
}

impl Taste<'_> {
    /// A `calm` driver minds only the way to its destination, and so never goes in circles.
    fn best(&self, from: LaneId, calm: bool) -> Option<LaneId> {
        let (lane, class) = (&self.graph[from], self.costs.class);
        let open = |next: &LaneId| {
            // From a lane that leads somewhere, if only sideways, nobody drives into a dead end.
            let choosy = class.road(from).is_some_and(|road| road.alive);
            class.road(*next).is_some_and(|road| road.cost.is_finite() && (road.alive || !choosy))
        };
        if let &[only] = lane.next() {
            return Some(only).filter(open);
        }
        let least = Some(self.costs.after(lane)).filter(|it| it.is_finite()).unwrap_or(0.0);
        let dislike = |&next: &LaneId| {
            let lost = least + 200.0;
            let cost = Some(self.costs.from(next)).filter(|it| it.is_finite()).unwrap_or(lost);
            let whim = Random::new(self.whim ^ u64::from(next.0) << 32).f32();
            let fancy = self.jam(next) + whim * (4.0 + 4.0 * (self.stood - RESIGNATION).max(0.0));
            (cost + if calm { 0.01 * whim } else { fancy }).to_bits()
        };
        lane.next().iter().copied().filter(open).min_by_key(dislike)
    }

    /// For the queue on the first lane after the junction.
    fn jam(&self, mut id: LaneId) -> f32 {
        for _ in 0..4 {
            match self.graph[id].next() {
                &[next] if self.graph[id].zones.len() == 1 => id = next,
                _ => break,
            }
        }
        // On a lane that ends, one queues for the others.
        let (class, queue) = (self.costs.class, |it: LaneId| self.queues.lanes[it.index()].taken);
        let ends = !class.leads_on(self.graph, id);
        let taken = if ends { class.abreast(self.graph, id).map(queue).sum() } else { queue(id) };
        let length = self.graph[id].length();
        let full = taken > 0.0 && taken + 12.0 > length;
        0.15 * taken + if full { 10.0 + 5.0 * self.stood } else { 0.0 }
    }
}

impl Drive<'_> {
    pub fn release(&mut self, over: impl Fn(&Hold) -> bool) {
        for hold in self.car.holds.extract_if(.., |hold| over(hold)) {
            let claims = &mut self.way.zones[hold.zone as usize].claims;
            claims.retain(|claim| claim.car != self.slot || claim.origin != hold.origin);
        }
    }

    /// Adds the lanes and the holds of the run behind the gate, and gives the gate after it.
    fn lay_out(&mut self, calm: bool) -> Option<Gate> {
        let (graph, car) = (self.graph, &mut *self.car);
        let (gate, first) = (car.gate.zone, car.holds.len());
        let costs = self.class.costs(graph, car.destination);
        let whim = car.trip ^ u64::from(gate) << 16 ^ ((car.stood / 40.0) as u64) << 56;
        let taste = Taste { graph, queues: self.queues, costs, whim, stood: car.stood };
        let (mut zone, mut step) = (gate, *car.path.last()?);
        let next = loop {
            car.holds.push(Hold { zone, gate, origin: step.origin, until: NEVER });
            let lane = &graph[step.lane];
            if zone + 1 < lane.zones.end {
                let from = graph.zones[zone as usize + 1].from;
                break Gate { zone: zone + 1, mark: step.origin + f64::from(from) };
            }
            if costs.class.road(step.lane).is_some_and(|road| road.exit) {
                return Some(Gate { zone, mark: NEVER });
            }
            let next = taste.best(step.lane, calm).filter(|_| car.holds.len() < LONGEST_RUN)?;
            step = Step { lane: next, origin: step.origin + f64::from(lane.length()) };
            car.path.push(step);
            zone = graph[next].zones.start;
        };
        let until = step.origin + f64::from(graph.zones[zone as usize].to);
        car.holds[first..].iter_mut().for_each(|hold| hold.until = until);
        Some(next)
    }

    /// The slowest that it will want to go up to that step.
    fn top_speed(&self, steps: &[Step]) -> f32 {
        let limits = steps.iter().map(|step| self.graph[step.lane].speed_limit());
        self.desired(limits.fold(f32::INFINITY, f32::min))
    }

    fn lights_allow(&self) -> bool {
        let (car, own) = (&*self.car, self.node());
        let mut counted = if car.stood < RESIGNATION { usize::MAX } else { 1 };
        for (nth, step) in car.path.iter().enumerate().skip(car.step + 1) {
            let Some(lamp) = self.lights.lamp(&self.graph[step.lane]) else { continue };
            // It brakes for a turn only at the last.
            let top = self
                .top_speed(&car.path[car.step..nth])
                .midpoint(self.top_speed(&car.path[car.step..=nth]));
            let time = self.handling.travel_time(own.speed, top, car.to(step.origin));
            let left = (lamp.closes.min(lamp.reddens - YELLOW) - own.clock) as f32;
            let noticed = lamp.light.is_open() && self.now >= lamp.opened + REACTION;
            if !noticed || time > left + INTO_YELLOW - self.tick.min(1.0) {
                return false;
            }
            counted -= 1;
            if counted == 0 {
                break;
            }
        }
        true
    }

    /// Whether the stretch after that zone can hold it, with all who are there or on their way. If
    /// so, it also says whether that counts on those who have claimed their way out.
    pub fn has_room(&self, zone: u32) -> Option<bool> {
        let (before, after) =
            (&self.graph.zones[zone as usize], &self.graph.zones[zone as usize + 1]);
        let claims = &self.way.zones[zone as usize].claims;
        let coming: f32 = claims.iter().map(|it| self.queues.nodes[2 * it.car as usize].room).sum();
        let (merging, until) = self.queues.lanes[before.lane.index()].merging;
        let merging =
            self.queues.get(merging).filter(|_| self.now < until && merging != 2 * self.slot);
        let coming = coming + merging.map_or(0.0, |node| node.room);
        let (bid, booked) = &self.way.zones[zone as usize].room_bid;
        let outbid = bid.live(self.now).is_some_and(|bid| bid.waited > self.car.stood);
        let coming = coming + if outbid { *booked } else { 0.0 };
        // The stretch is measured between centres, so one vehicle's length is to spare.
        let spare = after.from - before.to + self.node().nose.min(3.0) - self.node().room - coming;
        if self.queues.lanes[before.lane.index()].taken <= spare {
            return Some(false);
        }
        let (mut staying, mut leaving) = (0.0, 0.0);
        for (number, node) in self.queues.on(before.lane).take_while(|it| it.1.along <= after.from)
        {
            if node.along > before.to && claims.iter().all(|claim| 2 * claim.car != number) {
                *if node.authority > after.from + 0.1 { &mut leaving } else { &mut staying } +=
                    node.room;
            }
        }
        let fits = |others: f32| others <= spare || (others + coming == 0.0);
        fits(staying).then_some(!fits(staying + leaving))
    }

    /// Has those on the stretch after that zone keep the claims by which they will leave it.
    pub fn pin(&mut self, zone: u32) {
        let after = &self.graph.zones[zone as usize + 1];
        let mut number = self.queues.lanes[after.lane.index()].last;
        while let Some(node) =
            self.queues.nodes.get_mut(number as usize).filter(|it| it.along <= after.from)
        {
            node.pinned |= node.authority > after.from + 0.1;
            number = node.ahead;
        }
    }

    fn hindrance(&self, holds: &[Hold]) -> Option<Hindrance> {
        let (graph, car, now) = (self.graph, &*self.car, self.now);
        let (gate, waited) = (car.gate.zone, Bid::rank(car.waited, car.stood));
        let walkers = holds.iter().map(|hold| &self.way.zones[hold.zone as usize]).any(|zone| {
            let turn = |bid: &Bid| waited < Bid::PATIENCE_WITH_WALKERS || bid.waited > waited;
            zone.walkers > 0 || zone.walker_bid.live(now).is_some_and(turn)
        });
        if walkers {
            return Some(Hindrance::Walkers);
        }
        let (speed, top) = (self.node().speed, self.top_speed(&car.path[car.step..]));
        for hold in holds {
            let zone = &graph.zones[hold.zone as usize];
            for conflict in graph.conflicts_of(zone) {
                let foreign = |claim: &Claim| claim.gate != gate && claim.car != self.slot;
                if self.way.holders(conflict).any(foreign) {
                    return Some(Hindrance::Vehicles);
                }
                let bid = self.way.zones[conflict.zone as usize].bid.live(now);
                let Some(bid) = bid.filter(|bid| bid.gate != gate) else { continue };
                let lights = [zone, &graph.zones[conflict.zone as usize]]
                    .map(|it| self.lights.at(&graph[it.lane]));
                let yields = match lights {
                    [Light::Green, Light::Yield] => false,
                    [Light::Yield, Light::Green] => true,
                    _ => conflict.yields,
                };
                let across = car.to(hold.origin) + conflict.to + self.trail();
                let soon = || bid.arrival < self.handling.travel_time(speed, top, across) + 1.0;
                if (bid.waited > waited.max(PATIENCE)) || (yields && waited < PATIENCE && soon()) {
                    return Some(Hindrance::Vehicles);
                }
            }
        }
        None
    }

    /// Claims the way through its gate if that is within `reach` and free, and else bids for it.
    pub fn approach_gate(&mut self, reach: f32) {
        let (car, own) = (&*self.car, *self.node());
        let gate = car.gate;
        let behind = |it: &Node| it.along <= own.authority && it.authority <= own.authority + 0.1;
        let first = !self.queues.get(own.ahead).is_some_and(behind);
        let wants = self.driver.desired_speed > 0.0 && car.change.is_none();
        if !(first && wants && car.step + 1 == car.path.len() && car.passing.is_none()) {
            return;
        }
        // With a claim it would drive on, and a stream of such would never let the other in.
        if own.speed > 1.0 && self.room_to_let_in().is_some_and(|room| room < car.to(gate.mark)) {
            return;
        }
        let (steps, holds, pause) = (car.path.len(), car.holds.len(), RETRY.max(self.tick));
        let waiting = if own.speed < 1.0 { pause } else { 0.0 };
        self.car.ask_at = self.now + f64::from(0.9 * RETRY);
        self.car.stood += waiting;
        let undo = |drive: &mut Self| {
            drive.car.path.truncate(steps);
            drive.car.holds.truncate(holds);
        };
        let next = self.lay_out(false).or_else(|| {
            undo(self);
            self.lay_out(true)
        });
        // Also at red, or those with green would always take the room first.
        if let Some(last) =
            self.car.holds.last().filter(|_| next.is_some() && self.car.stood > ROOM_PATIENCE)
        {
            let (bid, booked) = &mut self.way.zones[last.zone as usize].room_bid;
            if bid.live(self.now).is_none_or(|old| old.waited <= self.car.stood) {
                (*bid, *booked) =
                    (Bid::new(self.now, self.tick, self.car.stood, gate.zone), own.room);
            }
        }
        let green = next.is_some() && self.lights_allow();
        if next.is_some() && !green && self.is_overdue() {
            self.bid(holds, 0.0);
        }
        match next.filter(|_| green && self.decide(holds, reach, waiting)) {
            Some(next) => {
                for hold in &self.car.holds[holds..] {
                    let claim = Claim { car: self.slot, gate: gate.zone, origin: hold.origin };
                    let zone = &mut self.way.zones[hold.zone as usize];
                    zone.claims.push(claim);
                    for bid in [&mut zone.bid, &mut zone.room_bid.0] {
                        bid.until = if bid.gate == gate.zone { 0.0 } else { bid.until };
                    }
                }
                (self.car.gate, self.car.passing) = (next, Some(gate));
                self.queues.nodes[2 * self.slot as usize].pinned = false;
                self.note_gate();
            }
            None => undo(self),
        }
    }

    pub fn note_gate(&mut self) {
        let origin = self.car.path[self.car.step].origin;
        self.queues.nodes[2 * self.slot as usize].authority = (self.car.gate.mark - origin) as f32;
    }

    /// Whether it may have the holds from that position on.
    fn decide(&mut self, first: usize, reach: f32, waiting: f32) -> bool {
        let gate = self.car.gate;
        let last = self.car.holds[self.car.holds.len() - 1];
        let mut counts_on_others = false;
        if last.until != NEVER {
            let Some(counts) = self.has_room(last.zone) else { return false };
            counts_on_others = counts;
        }
        let (hindrance, distance) =
            (self.hindrance(&self.car.holds[first..]), self.car.to(gate.mark));
        if hindrance.is_none() && distance <= reach {
            if counts_on_others {
                self.pin(last.zone);
            }
            return true;
        }
        self.car.waited += waiting;
        let (speed, top) =
            (self.node().speed, self.top_speed(&self.car.path[self.car.step..][..1]));
        // One that waits for people on foot holds up nobody by its right of way.
        let arrival = match hindrance {
            Some(Hindrance::Walkers) => 1e9,
            _ => self.handling.travel_time(speed, top, distance),
        };
        self.bid(first, arrival);
        false
    }

    fn bid(&mut self, first: usize, arrival: f32) {
        let rank = Bid::rank(self.car.waited, self.car.stood);
        let bid = Bid { arrival, ..Bid::new(self.now, self.tick, rank, self.car.gate.zone) };
        for hold in &self.car.holds[first..] {
            self.way.zones[hold.zone as usize].bid.raise(self.now, bid);
        }
    }

    /// Whether it has been kept from using a green light, and the next one is near.
    fn is_overdue(&self) -> bool {
        let mut lamps = self.car.path[self.car.step + 1..]
            .iter()
            .filter_map(|step| self.lights.lamp(&self.graph[step.lane]));
        let soon =
            |lamp: &Lamp| lamp.window.0 < self.now + NOTICE && self.now < lamp.window.0 + 2.0;
        self.car.stood > Bid::OVERDUE && self.car.waited > 2.0 && lamps.next().is_some_and(soon)
    }

    /// Gives up the claims behind the gate that it is about to pass, if a light or the vehicle ahead
    /// will keep it from using them. It is about to move by those metres, and reach that speed.
    pub fn reconsider(&mut self, stopped: bool, metres: f32, speed: f32) {
        let Some(gate) = self.car.passing else { return };
        let (own, distance) = (self.node(), self.car.to(gate.mark) - metres);
        if distance < 0.0 {
            (self.car.passing, self.car.stood, self.car.waited) = (None, 0.0, 0.0);
            return;
        }
        let line = own.along + metres + distance;
        let stays = |it: &Node| it.along <= line && it.authority <= line + 0.1;
        let may_stop = stopped && !own.pinned && speed * speed <= 2.0 * FIRM * distance + 0.1;
        if may_stop || self.queues.get(own.ahead).is_some_and(stays) {
            self.release(|hold| hold.gate == gate.zone && hold.until >= gate.mark);
            self.car.path.truncate(self.car.step + 1);
            (self.car.gate, self.car.passing) = (gate, None);
        }
    }

    /// Whether its lane is one on which nothing may be done but to cross.
    pub fn is_in_a_junction(&self) -> bool {
        self.graph[self.car.path[self.car.step].lane].tags().contains(LaneTags::JUNCTION)
    }
}
