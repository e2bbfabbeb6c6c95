//! Chooses a vehicle's path through the chain of conflict areas behind its stop line, and claims
//! it.

use super::car::{NEVER, OwnClaim, PathLane, StopLine};
use super::context::{DriveContext, Exclusive};
use super::edits::Edit;
use super::following::LEAST_GAP;
use super::queues::QueueNode;
use super::turns::TurnChoice;
use super::waiting::Refusal;
use crate::right_of_way::{Bid, Claim, Lamp};
use crate::zone_graph::Conflict;
use crate::{LaneId, LaneTags, Light, WaitReason};

/// The seconds between two attempts of one vehicle to claim a junction.
const RETRY: f32 = 0.25;

/// The same for one that stands at a light which will stay closed for that long.
const RETRY_AT_RED: f32 = 1.0;

/// The seconds for which a driver gives way before others have to let it through.
const PATIENCE: f32 = 15.0;

/// After this many seconds a driver may reserve room behind the junction.
const ROOM_PATIENCE: f32 = 30.0;

/// After this many seconds of waiting, only the first light of a chain has to be open, since all of
/// them may never be open at once.
pub(super) const FIRST_LIGHT_ONLY_AFTER: f32 = 130.0;

/// A driver means to pass a light at most this many seconds into yellow.
const INTO_YELLOW: f32 = 1.2;

/// The seconds before red from which a light counts as yellow, even where a program has none.
const YELLOW_TIME: f64 = 3.0;

/// The seconds that a driver takes to notice green.
const REACTION_TIME: f64 = 0.3;

/// The hardest that a driver brakes to give up a claim, in metres a second squared.
const FIRM_BRAKING: f32 = 4.5;

/// An overdue driver bids this many seconds before green, so that the junction is clear by then.
const BID_BEFORE_GREEN: f64 = 10.0;

/// A driver calls for an actuated light to stay open for this many seconds after its arrival.
const CALL_MARGIN: f32 = 2.0;

/// The most conflict areas of one chain.
const LONGEST_CHAIN: usize = 128;

/// A chain that is free, and that a vehicle has added to its path and to its own claims.
#[derive(Clone, Copy)]
pub(super) struct FreeChain {
    /// The lengths of the path and of the own claims before it.
    lanes: usize,
    first_claim: usize,
    /// The stop line after it.
    next: StopLine,
    /// Whether the room behind it depends on vehicles that have yet to leave.
    counts_on_others: bool,
}

impl DriveContext<'_> {
    pub fn release(&mut self, over: impl Fn(&OwnClaim) -> bool) {
        for OwnClaim { area, origin, .. } in self.car.own_claims.extract_if(.., |it| over(it)) {
            self.edits.push(Edit::Release { area, car: self.slot, origin });
        }
    }

    /// Extends the path and the vehicle's own claims through the chain behind its stop line, and
    /// returns the stop line after that. The claims are not granted yet.
    fn plan_chain(&mut self, direct: bool) -> Option<StopLine> {
        let (graph, car) = (self.graph, &mut *self.car);
        let (first_area, first) = (car.stop_line.area, car.own_claims.len());
        let costs = self.table.costs(graph, car.destination);
        let jitter = car.trip ^ u64::from(first_area) << 16 ^ ((car.stood / 40.0) as u64) << 56;
        let choice = TurnChoice { graph, queues: self.queues, costs, jitter, stood: car.stood };
        let (mut area, mut path_lane) = (first_area, *car.path.last()?);
        let next = loop {
            car.own_claims.push(OwnClaim {
                area,
                first_area,
                origin: path_lane.origin,
                until: NEVER,
            });
            let lane = &graph[path_lane.lane];
            if area + 1 < lane.conflict_areas.end {
                let from = graph.conflict_areas[area as usize + 1].from;
                break StopLine { area: area + 1, mark: path_lane.origin + f64::from(from) };
            }
            if self.table.road(path_lane.lane).is_some_and(|road| road.exit) {
                return Some(StopLine { area, mark: NEVER });
            }
            let next = choice
                .best(path_lane.lane, direct)
                .filter(|_| car.own_claims.len() < LONGEST_CHAIN)?;
            path_lane =
                PathLane { lane: next, origin: path_lane.origin + f64::from(lane.length()) };
            car.path.push(path_lane);
            area = graph[next].conflict_areas.start;
        };
        let until = path_lane.origin + f64::from(graph.conflict_areas[area as usize].to);
        car.own_claims[first..].iter_mut().for_each(|own_claim| own_claim.until = until);
        Some(next)
    }

    /// The desired speed under the lowest speed limit of those lanes.
    fn top_speed(&self, lanes: &[PathLane]) -> f32 {
        let limits = lanes.iter().map(|path_lane| self.graph[path_lane.lane].speed_limit());
        self.desired(limits.fold(f32::INFINITY, f32::min))
    }

    /// The first lane of its path whose light it would not pass.
    fn closed_light(&self) -> Option<LaneId> {
        let (car, own) = (&*self.car, &self.own);
        let mut counted = if car.stood < FIRST_LIGHT_ONLY_AFTER { usize::MAX } else { 1 };
        for (nth, path_lane) in car.path.iter().enumerate().skip(car.lane_index + 1) {
            let Some(lamp) = self.lights.lamp(&self.graph[path_lane.lane]) else { continue };
            // A driver brakes for a turn only shortly before it, so the two speeds are averaged.
            let top = self
                .top_speed(&car.path[car.lane_index..nth])
                .midpoint(self.top_speed(&car.path[car.lane_index..=nth]));
            let time = self.handling.travel_time(own.speed, top, car.to(path_lane.origin));
            let left = (lamp.closes.min(lamp.reddens - YELLOW_TIME) - own.clock) as f32;
            let noticed = lamp.light.is_open() && self.now >= lamp.opened + REACTION_TIME;
            if !noticed || time > left + INTO_YELLOW - self.tick.min(1.0) {
                return Some(path_lane.lane);
            }
            counted -= 1;
            if counted == 0 {
                break;
            }
        }
        None
    }

    /// Asks the first light on its path to stay open until the vehicle has passed it.
    fn call_light(&mut self) {
        let (car, graph) = (&*self.car, self.graph);
        let mut ahead = car.path[car.lane_index + 1..].iter();
        if let Some(lit) = ahead.find(|it| graph[it.lane].light().is_some()) {
            let top = self.top_speed(&car.path[car.lane_index..][..1]);
            let time = self.handling.travel_time(self.own.speed, top, car.to(lit.origin));
            let until = self.now + f64::from(time + CALL_MARGIN);
            self.edits.push(Edit::Call { area: graph[lit.lane].conflict_areas.start, until });
        }
    }

    /// Whether the holder of a claim on the other side of a conflict came by the same stop line, and
    /// is as far along when the two could touch. Following then keeps this vehicle off it. That is not
    /// so if its way loops back, as from a turnaround.
    fn follows(&self, claim: &Claim, conflict: &Conflict, own: &OwnClaim, entered: f64) -> bool {
        let mut first = self.right_of_way.areas[own.first_area as usize].claims.iter();
        claim.first_area == own.first_area
            && first.find(|it| it.car == claim.car).is_none_or(|first| {
                let lead = (claim.origin - first.origin) - (own.origin - entered);
                lead as f32 + conflict.lead <= self.graph.largest_vehicle().length + LEAST_GAP
            })
    }

    /// `None` unless the stretch after that conflict area has room for the vehicle, besides all
    /// that are on it or on their way to it. The flag is set if that room depends on vehicles that
    /// have claimed their way out and have yet to leave.
    pub fn has_room(&self, area: u32) -> Option<bool> {
        let (before, after) = (
            &self.graph.conflict_areas[area as usize],
            &self.graph.conflict_areas[area as usize + 1],
        );
        let claims = &self.right_of_way.areas[area as usize].claims;
        let coming: f32 = claims.iter().map(|it| self.queues.nodes[2 * it.car as usize].room).sum();
        let merging = self.merging_into(before.lane).filter(|&it| it != 2 * self.slot);
        let coming = coming + merging.map_or(0.0, |it| self.queues.nodes[it as usize].room);
        let (bid, reserved) = &self.right_of_way.areas[area as usize].room_bid;
        let outbid = bid.live(self.now).is_some_and(|bid| bid.waited > self.car.stood);
        let coming = coming + if outbid { *reserved } else { 0.0 };
        // The stretch is measured between centres, so one vehicle's length is to spare.
        let spare = after.from - before.to + self.own.nose.min(3.0) - self.own.room - coming;
        if self.queues.lanes[before.lane.index()].taken <= spare {
            return Some(false);
        }
        let (mut staying, mut leaving) = (0.0, 0.0);
        for (number, node) in self.queues.on(before.lane).take_while(|it| it.1.along <= after.from)
        {
            if node.along > before.to && claims.iter().all(|claim| 2 * claim.car != number) {
                *if node.cleared_to > after.from + 0.1 { &mut leaving } else { &mut staying } +=
                    node.room;
            }
        }
        let fits = |others: f32| others <= spare || (others + coming == 0.0);
        fits(staying).then_some(!fits(staying + leaving))
    }

    fn blocker(&self, own_claims: &[OwnClaim]) -> Option<Refusal> {
        let (graph, car, now) = (self.graph, &*self.car, self.now);
        let (first_area, waited) = (car.stop_line.area, Bid::rank(car.waited, car.stood));
        let walkers = own_claims
            .iter()
            .map(|own_claim| &self.right_of_way.areas[own_claim.area as usize])
            .any(|area| {
                let turn = |bid: &Bid| waited < Bid::PATIENCE_WITH_WALKERS || bid.waited > waited;
                area.walkers > 0 || area.walker_bid.live(now).is_some_and(turn)
            });
        if walkers {
            return Some(Refusal::Because(WaitReason::Pedestrians));
        }
        let (speed, top) = (self.own.speed, self.top_speed(&car.path[car.lane_index..]));
        for own_claim in own_claims {
            let area = &graph.conflict_areas[own_claim.area as usize];
            for conflict in graph.conflicts_of(area) {
                let foreign = |claim: &Claim| {
                    claim.car != self.slot
                        && !self.follows(claim, conflict, own_claim, own_claims[0].origin)
                };
                if let Some(claim) = self.right_of_way.holders(conflict).find(|it| foreign(it)) {
                    return Some(Refusal::Vehicle(Some(claim.car)));
                }
                let bid = self.right_of_way.areas[conflict.area as usize].bid.live(now);
                let Some(bid) = bid.filter(|bid| bid.first_area != first_area) else { continue };
                let lights = [area, &graph.conflict_areas[conflict.area as usize]]
                    .map(|it| self.lights.at(&graph[it.lane]));
                let yields = match lights {
                    [Light::Green, Light::Yield] => false,
                    [Light::Yield, Light::Green] => true,
                    _ => conflict.yields,
                };
                let across = car.to(own_claim.origin) + conflict.to + self.trailing_length();
                let soon = || bid.arrival < self.handling.travel_time(speed, top, across) + 1.0;
                if (bid.waited > waited.max(PATIENCE)) || (yields && waited < PATIENCE && soon()) {
                    return Some(Refusal::Vehicle(bid.car));
                }
            }
        }
        None
    }

    /// Whether it is time to ask for the chain behind the stop line.
    #[inline]
    pub fn wants_chain(&self) -> bool {
        let to_line = self.car.to(self.car.stop_line.mark);
        self.now >= self.car.ask_at
            && to_line < self.reach() + 3.0 * self.own.speed
            && self.metres_to_stop().is_none_or(|it| it > to_line)
    }

    /// Whether the vehicle would get a claim. It is then left as it was, to ask again when it is
    /// alone. Otherwise this counts as its attempt.
    pub fn may_claim(&mut self) -> bool {
        let (before, edits) = ((self.car.ask_at, self.car.stood), self.edits.len());
        let Some(chain) = self.find_chain(self.reach()) else { return false };
        (self.car.ask_at, self.car.stood) = before;
        self.edits.truncate(edits);
        self.drop_chain(chain.lanes, chain.first_claim);
        true
    }

    fn drop_chain(&mut self, lanes: usize, first_claim: usize) {
        self.car.path.truncate(lanes);
        self.car.own_claims.truncate(first_claim);
    }

    /// Plans the chain behind the stop line, and keeps it if that is within `reach` and free. Else
    /// it bids for it.
    fn find_chain(&mut self, reach: f32) -> Option<FreeChain> {
        let (car, own) = (&*self.car, self.own);
        let stop_line = car.stop_line;
        let behind =
            |it: &QueueNode| it.along <= own.cleared_to && it.cleared_to <= own.cleared_to + 0.1;
        let first = !self.queues.get(own.ahead).is_some_and(behind);
        let wants = self.driver.desired_speed > 0.0 && car.change.is_none();
        if !(first && wants && car.lane_index + 1 == car.path.len() && car.passing.is_none()) {
            return None;
        }
        // With a claim the vehicle would not stop for one that asks to merge, and a stream of such
        // vehicles would never let that one in.
        if own.speed > 1.0
            && self.room_to_let_in().is_some_and(|room| room < car.to(stop_line.mark))
        {
            return None;
        }
        let (lanes, first_claim, pause) =
            (car.path.len(), car.own_claims.len(), RETRY.max(self.tick));
        let waiting = if own.speed < 1.0 { pause } else { 0.0 };
        self.car.ask_at = self.now + f64::from(0.9 * RETRY);
        self.car.stood += waiting;
        let next = self.plan_chain(false).or_else(|| {
            self.drop_chain(lanes, first_claim);
            self.plan_chain(true)
        });
        if next.is_some() {
            self.call_light();
        }
        let reason = match next {
            None => Some(WaitReason::NoWay),
            Some(_) => self
                .block_of_chain()
                .map(WaitReason::Obstacle)
                .or_else(|| self.closed_light().map(WaitReason::Light)),
        };
        let rests = matches!(reason, Some(WaitReason::Light(lane)) if self.can_rest_at(lane));
        if rests {
            self.car.ask_at = self.now + f64::from(0.9 * RETRY_AT_RED);
            self.car.stood += (RETRY_AT_RED - pause).max(0.0);
        }
        // A driver reserves room even at red, or those with green would always take it first.
        if let Some(last) =
            self.car.own_claims.last().filter(|_| next.is_some() && self.car.stood > ROOM_PATIENCE)
        {
            let until_next = if rests { RETRY_AT_RED.max(self.tick) } else { self.tick };
            let bid = Bid::new(self.now, until_next, self.car.stood, stop_line.area);
            self.edits.push(Edit::RoomBid { area: last.area, bid, metres: own.room });
        }
        if matches!(reason, Some(WaitReason::Light(_))) && self.is_overdue() {
            self.bid(first_claim, 0.0);
        }
        self.car.refusal = reason.map(Refusal::Because);
        let chain = next.filter(|_| reason.is_none()).and_then(|next| {
            let counts_on_others = self.check_or_bid(first_claim, reach, waiting)?;
            Some(FreeChain { lanes, first_claim, next, counts_on_others })
        });
        if chain.is_none() {
            self.drop_chain(lanes, first_claim);
        }
        chain
    }

    /// `None` unless the vehicle's claims from position `first` on can be granted; the flag is that
    /// of [`has_room`](Self::has_room). If other road users are in the way, it bids for them.
    fn check_or_bid(&mut self, first: usize, reach: f32, waiting: f32) -> Option<bool> {
        let stop_line = self.car.stop_line;
        let last = self.car.own_claims[self.car.own_claims.len() - 1];
        let mut counts_on_others = false;
        if last.until != NEVER {
            let Some(counts) = self.has_room(last.area) else {
                let lane = self.graph.conflict_areas[last.area as usize].lane;
                self.car.refusal = Some(Refusal::Because(WaitReason::LaneFull(lane)));
                return None;
            };
            counts_on_others = counts;
        }
        let (blocker, distance) =
            (self.blocker(&self.car.own_claims[first..]), self.car.to(stop_line.mark));
        if blocker.is_none() && distance <= reach {
            return Some(counts_on_others);
        }
        (self.car.waited, self.car.refusal) = (self.car.waited + waiting, blocker);
        let (speed, top) =
            (self.own.speed, self.top_speed(&self.car.path[self.car.lane_index..][..1]));
        // A driver who waits for pedestrians must not make other vehicles give way meanwhile.
        let arrival = match blocker {
            Some(Refusal::Because(WaitReason::Pedestrians)) => 1e9,
            _ => self.handling.travel_time(speed, top, distance),
        };
        self.bid(first, arrival);
        None
    }

    fn bid(&mut self, first: usize, arrival: f32) {
        let rank = Bid::rank(self.car.waited, self.car.stood);
        let bid = Bid {
            arrival,
            car: Some(self.slot),
            ..Bid::new(self.now, self.tick, rank, self.car.stop_line.area)
        };
        self.edits
            .extend(self.car.own_claims[first..].iter().map(|it| Edit::Bid { area: it.area, bid }));
    }

    fn can_rest_at(&self, lit: LaneId) -> bool {
        let stays_closed =
            |it: &Lamp| !it.is_set && it.window.0 > self.now + f64::from(RETRY_AT_RED);
        self.own.speed < 0.1
            && self.car.stood + RETRY_AT_RED < Bid::OVERDUE
            && self.lights.lamp(&self.graph[lit]).is_some_and(stays_closed)
    }

    /// Whether the vehicle has missed a green light because of others, and the next green is near.
    fn is_overdue(&self) -> bool {
        let mut lamps = self.car.path[self.car.lane_index + 1..]
            .iter()
            .filter_map(|path_lane| self.lights.lamp(&self.graph[path_lane.lane]));
        let soon = |lamp: &Lamp| {
            lamp.window.0 < self.now + BID_BEFORE_GREEN && self.now < lamp.window.0 + 2.0
        };
        self.car.stood > Bid::OVERDUE && self.car.waited > 2.0 && lamps.next().is_some_and(soon)
    }

    /// Gives up the claims behind the stop line that the vehicle is about to pass, if a light or
    /// the vehicle ahead will keep it from using them. It is about to move by `metres` and reach
    /// `speed`.
    pub fn reconsider(&mut self, stopped: bool, metres: f32, speed: f32) {
        let Some(stop_line) = self.car.passing else { return };
        let (own, distance) = (&self.own, self.car.to(stop_line.mark) - metres);
        if distance < 0.0 {
            (self.car.passing, self.car.stood, self.car.waited) = (None, 0.0, 0.0);
            return;
        }
        let line = own.along + metres + distance;
        let stays = |it: &QueueNode| it.along <= line && it.cleared_to <= line + 0.1;
        let may_stop =
            stopped && !own.pinned && speed * speed <= 2.0 * FIRM_BRAKING * distance + 0.1;
        if may_stop || self.queues.get(own.ahead).is_some_and(stays) {
            self.release(|own_claim| {
                own_claim.first_area == stop_line.area && own_claim.until >= stop_line.mark
            });
            self.car.path.truncate(self.car.lane_index + 1);
            (self.car.stop_line, self.car.passing) = (stop_line, None);
        }
    }

    /// Whether the vehicle is on a lane across a junction, where it changes neither lane nor
    /// destination.
    pub fn is_in_a_junction(&self) -> bool {
        self.graph[self.car.path[self.car.lane_index].lane].tags().contains(LaneTags::JUNCTION)
    }
}

impl Exclusive<'_> {
    /// Claims the chain behind the stop line if that is within `reach` and free, and else bids for
    /// it.
    pub fn claim(&mut self, reach: f32) {
        let chain = self.look().find_chain(reach);
        self.apply_edits();
        let Some(FreeChain { first_claim, next, counts_on_others, .. }) = chain else { return };
        if counts_on_others {
            self.pin(self.car.own_claims[self.car.own_claims.len() - 1].area);
        }
        let stop_line = self.car.stop_line;
        for &OwnClaim { area, first_area, origin, .. } in &self.car.own_claims[first_claim..] {
            let area = &mut self.right_of_way.areas[area as usize];
            area.claims.push(Claim { car: self.inputs.slot, first_area, origin });
            for bid in [&mut area.bid, &mut area.room_bid.0] {
                bid.until = if bid.first_area == first_area { 0.0 } else { bid.until };
            }
        }
        (self.car.stop_line, self.car.passing) = (next, Some(stop_line));
        self.car.halt = self.look().last_chance_to_leave();
        self.node().pinned = false;
        self.publish_stop_line();
    }

    /// Makes the vehicles on the stretch after that conflict area keep the claims by which they
    /// will leave it, since this vehicle depends on their room.
    fn pin(&mut self, area: u32) {
        let after = &self.inputs.graph.conflict_areas[area as usize + 1];
        let mut number = self.queues.lanes[after.lane.index()].last;
        while let Some(node) =
            self.queues.nodes.get_mut(number as usize).filter(|it| it.along <= after.from)
        {
            node.pinned |= node.cleared_to > after.from + 0.1;
            number = node.ahead;
        }
    }

    pub fn publish_stop_line(&mut self) {
        let origin = self.car.path[self.car.lane_index].origin;
        self.node().cleared_to = (self.car.stop_line.mark - origin) as f32;
    }
}
