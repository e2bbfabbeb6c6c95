//! Why a vehicle stands. Only the answer to its last request for a junction is kept; the rest is
//! worked out when someone asks.

use mass::{Entity, World};

use super::blocks::{BLOCK_GAP, Blocks};
use super::car::Car;
use super::fleet::Fleet;
use super::queues::QueueNode;
use super::vehicle::Handling;
use super::{Driver, Vehicle};
use crate::right_of_way::RightOfWay;
use crate::{LaneFollower, TrafficLights, Velocity, WaitReason, ZoneGraph};

/// Whoever is slower than this stands, in metres a second.
pub(super) const STANDING: f32 = 0.2;

/// What is at most this many metres further ahead than a vehicle keeps clear holds it up.
const NEAR: f32 = 2.0;

/// Why a vehicle did not get its claim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Refusal {
    Because(WaitReason),
    /// It gives way to the vehicle in that slot.
    Vehicle(Option<u32>),
}

impl WaitReason {
    /// Why that vehicle or lane follower stands. It is `None` for one that moves or is setting off,
    /// and for any other entity. Asking costs a few look-ups, and not asking costs nothing.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        let (graph, lights) = (world.subsystem()?, world.subsystem()?);
        let right_of_way = world.subsystem::<RightOfWay>().filter(|it| it.is_on(graph))?;
        let (fleet, now) = (world.subsystem::<Fleet>(), world.time().elapsed());
        if let Some(follower) = world.get::<LaneFollower>(entity) {
            let stands = world.get::<Velocity>(entity)?.0.length() < STANDING;
            let vehicle_in = |slot: u32| fleet?.entity_in(slot);
            return follower
                .wait_reason(graph, lights, right_of_way, now, vehicle_in)
                .filter(|_| stands);
        }
        let vehicle = world.get::<Vehicle>(entity).filter(|it| it.is_in_traffic())?;
        let (fleet, handling) = (fleet?, world.shared(&world.shared_of::<Handling>(entity)?).ok()?);
        let car = fleet.cars.get(vehicle.slot as usize).filter(|it| it.entity == Some(entity))?;
        if car.path.is_empty() {
            return Some(Self::NoEntry);
        }
        if vehicle.speed >= STANDING {
            return None;
        }
        if vehicle.has_stopped() || world.get::<Driver>(entity)?.desired_speed <= 0.0 {
            return Some(Self::Told);
        }
        let (slot, blocks) = (vehicle.slot, world.subsystem()?);
        WaitContext { graph, lights, right_of_way, blocks, fleet, handling, car, slot }.reason(now)
    }
}

struct WaitContext<'a> {
    graph: &'a ZoneGraph,
    lights: &'a TrafficLights,
    right_of_way: &'a RightOfWay,
    blocks: &'a Blocks,
    fleet: &'a Fleet,
    handling: &'a Handling,
    car: &'a Car,
    slot: u32,
}

impl WaitContext<'_> {
    fn node(&self, number: u32) -> &QueueNode {
        &self.fleet.queues.nodes[number as usize]
    }

    fn reason(&self, now: f64) -> Option<WaitReason> {
        let (car, own) = (self.car, self.node(2 * self.slot));
        let block = car.block_ahead(self.blocks, own.nose).filter(|it| it.0 < BLOCK_GAP + NEAR);
        if let Some((_, entity)) = block {
            return Some(WaitReason::Obstacle(entity));
        }
        if let Some(refusal) = car.refusal.filter(|_| car.to(car.stop_line.mark) < NEAR) {
            return Some(match refusal {
                Refusal::Because(reason) => reason,
                Refusal::Vehicle(slot) => {
                    WaitReason::GivesWay(slot.and_then(|it| self.fleet.entity_in(it)))
                }
            });
        }
        let mut ahead = car.path[car.lane_index + 1..].iter();
        let is_closed = |lane| !self.lights.at(&self.graph[lane]).is_open();
        if let Some(lit) =
            ahead.find(|it| car.to(it.origin) < own.nose + NEAR && is_closed(it.lane))
        {
            return Some(WaitReason::Light(lit.lane));
        }
        let here = car.path[car.lane_index].lane;
        let hairpin = self.graph[here].hairpin.map_or(0.0, |it| it.extra(own.along));
        let is_near = |it: &(f32, u32)| it.0 < self.handling.standstill_gap + hairpin + NEAR;
        if let Some((_, slot)) = self.leader().filter(is_near) {
            return self.fleet.entity_in(slot).map(WaitReason::Behind);
        }
        if car.to(car.halt.min(car.change.map_or(car.halt, |it| it.limit))) < NEAR {
            return Some(WaitReason::ChangesLanes);
        }
        let (merging, until) = self.fleet.queues.lanes[here.index()].merging;
        let lets_in =
            now < until && merging != 2 * self.slot && self.node(merging).along > own.along;
        lets_in.then(|| WaitReason::GivesWay(self.fleet.entity_in(merging / 2)))
    }

    /// The gap to the nearest of the vehicles that it follows, and that one's slot.
    fn leader(&self) -> Option<(f32, u32)> {
        let (car, queues, own) = (self.car, &self.fleet.queues, self.node(2 * self.slot));
        let gap = |number: u32, from: f32| {
            queues.get(number).map(|it| (from + it.along - it.tail - own.nose, number / 2))
        };
        let nodes = [own].into_iter().chain(car.change.map(|_| self.node(2 * self.slot + 1)));
        let on_lane = nodes.filter_map(|it| gap(it.ahead, -it.along));
        let further = car.path[car.lane_index + 1..].iter();
        let further =
            further.filter_map(|it| gap(queues.lanes[it.lane.index()].last, car.to(it.origin)));
        let next = car.stop_line.area;
        let next =
            (next, car.stop_line.mark - f64::from(self.graph.conflict_areas[next as usize].from));
        let entered = car.own_claims.iter().filter(|it| it.area == it.first_area);
        let through =
            entered.map(|it| (it.area, it.origin)).chain([next]).flat_map(|(area, origin)| {
                let claims = self.right_of_way.areas[area as usize].claims.iter();
                claims.take_while(|it| it.car != self.slot).map(move |claim| {
                    let leader = self.node(2 * claim.car);
                    (
                        car.to(origin + leader.odometer - claim.origin) - leader.tail - own.nose,
                        claim.car,
                    )
                })
            });
        on_lane.chain(further).chain(through).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
