//! All vehicles, and the processors that tie them to their entities.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, find_blocks};
use super::car::Car;
use super::drive::DriveContext;
use super::queues::{LaneQueues, QueueNode};
use super::routing::RoutingTables;
use super::vehicle::{Driver, Handling, Vehicle, VehicleBody};
use crate::lod::Pace;
use crate::right_of_way::RightOfWay;
use crate::{
    DynamicTags, Error, LevelOfDetail, LightSwitching, Navigation, Spawning, Steering, TickGate,
    TickTime, TrafficLights, Transform, Velocity, ZoneGraph,
};

/// The longest time step, in seconds. A longer tick is cut into several steps.
const LONGEST_STEP: f32 = 0.6;

/// The most steps of one tick. The time beyond them is dropped.
const MOST_STEPS: f32 = 100.0;

/// Moves the vehicles and their trailers, in `PrePhysics`.
#[derive(ProcessorGroup)]
#[mass(after = (Spawning, LevelOfDetail, LightSwitching, Navigation), before = Steering)]
pub struct Driving;

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub(super) struct Fleet {
    graph: u64,
    pub cars: Vec<Car>,
    pub queues: LaneQueues,
    /// The slots of `cars` that no vehicle has.
    free: Vec<u32>,
    trips: u64,
}

impl Fleet {
    pub fn entity_in(&self, slot: u32) -> Option<Entity> {
        self.cars.get(slot as usize)?.entity
    }

    pub fn is_on(&self, graph: &ZoneGraph) -> bool {
        self.graph == graph.fingerprint
    }
}

pub(super) struct TrafficPlugin;

impl Plugin for TrafficPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(Fleet::default()).subsystem(RoutingTables::default());
        let builder = builder.subsystem(Blocks::default()).require::<find_blocks>();
        builder.require::<enlist_vehicles>().require::<retire_vehicle>().require::<drive_vehicles>()
    }
}

#[derive(Params)]
pub(super) struct Vehicles<'a> {
    entities: &'a [Entity],
    vehicles: &'a mut [Vehicle],
    transforms: &'a mut [Transform],
    velocities: &'a mut [Velocity],
    drivers: &'a [Driver],
    handling: &'a Handling,
}

#[derive(Params)]
pub(super) struct Roads<'a> {
    graph: &'a ZoneGraph,
    dynamic: &'a DynamicTags,
    lights: &'a TrafficLights,
    blocks: &'a Blocks,
    right_of_way: &'a mut RightOfWay,
    fleet: &'a mut Fleet,
    routing: &'a mut RoutingTables,
    time: &'a Time,
}

impl Roads<'_> {
    fn bind_to(&mut self) -> Result<(), Error> {
        if self.graph.bind_state(&mut self.fleet.graph)? {
            self.fleet.queues = LaneQueues::new(self.graph.lanes().len());
        }
        self.right_of_way.bind_to(self.graph)
    }

    /// Calls `act` for each vehicle, and then writes its new pose and speed to its entity.
    #[inline(never)]
    fn each(
        self,
        all: Vehicles<'_>,
        mut act: impl FnMut(usize, &mut DriveContext<'_>, &mut Vehicle, &Transform),
    ) {
        let Self { graph, dynamic, lights, blocks, right_of_way, fleet, routing, time } = self;
        let (handling, fleet_size) = (all.handling, fleet.cars.len() - fleet.free.len());
        let table = routing.table(graph, dynamic, handling.lanes, handling.tows > 0.0);
        for (row, vehicle) in all.vehicles.iter_mut().enumerate() {
            let slot = vehicle.slot;
            let own = |car: &&mut Car| car.entity == Some(all.entities[row]);
            let Some(car) = fleet.cars.get_mut(slot as usize).filter(own) else { continue };
            let (queues, trips, driver) = (&mut fleet.queues, &mut fleet.trips, all.drivers[row]);
            let (now, tick) = (time.elapsed(), 0.0);
            let mut drive = DriveContext {
                graph,
                lights,
                blocks,
                stop: vehicle.stop,
                right_of_way,
                queues,
                table,
                handling,
                driver,
                car,
                slot,
                fleet_size,
                trips,
                now,
                tick,
            };
            act(row, &mut drive, vehicle, &all.transforms[row]);
            let pose = drive.car.pose(graph, 0.0);
            vehicle.speed = if pose.is_some() { drive.node().speed } else { 0.0 };
            (vehicle.place, vehicle.trip) = (pose.map(|it| it.0), drive.car.trip);
            if vehicle.is_in_traffic() {
                let transform = &mut all.transforms[row];
                *transform = pose.map_or(*transform, |it| it.1);
                all.velocities[row].0 = transform.forward * vehicle.speed;
            }
        }
    }
}

#[observer(manual, add = Vehicle)]
fn enlist_vehicles(
    all: Vehicles,
    body: &VehicleBody,
    roads: Roads,
    source: RandomSource,
) -> Result<(), Error> {
    add_to_fleet(all, body, roads, source)
}

// This and `each` are not inlined, because a processor's own body is compiled once for each set of
// vector instructions, which do nothing for this work.
#[inline(never)]
fn add_to_fleet(
    all: Vehicles<'_>,
    body: &VehicleBody,
    mut roads: Roads<'_>,
    source: RandomSource,
) -> Result<(), Error> {
    roads.bind_to()?;
    let (largest, tows) = (roads.graph.largest_vehicle(), all.handling.tows);
    if body.length > largest.length || body.width > largest.width || tows > largest.towed {
        let message = format!(
            "a vehicle of {} by {} m that tows {tows} m is larger than the graph's {largest:?}; build the graph for a larger one",
            body.length, body.width
        );
        return Err(Error::Vehicle { message });
    }
    let (nose, clock) = (body.length / 2.0, roads.time.elapsed());
    let room = body.length + tows + all.handling.standstill_gap;
    let node = QueueNode { nose, tail: nose + tows, room, clock, ..QueueNode::default() };
    for (vehicle, &entity) in all.vehicles.iter_mut().zip(all.entities) {
        let (fleet, car) = (&mut *roads.fleet, Car::new(entity, source.of(entity)));
        vehicle.slot = fleet.free.pop().unwrap_or(fleet.cars.len() as u32);
        let slot = vehicle.slot as usize;
        match fleet.cars.get_mut(slot) {
            Some(old) => *old = car,
            None => fleet.cars.push(car),
        }
        fleet.queues.nodes.resize(2 * fleet.cars.len(), node);
        fleet.queues.nodes[2 * slot] = node;
        roads.right_of_way.tails.resize(fleet.cars.len(), 0.0);
    }
    // The blocks are those of the last frame, which a snapshot does not have.
    roads.blocks = Blocks::NONE;
    roads.each(all, |_, drive, _, at| drive.start_at(at.position, None));
    Ok(())
}

#[observer(manual, remove = Vehicle)]
fn retire_vehicle(
    entity: Entity,
    vehicle: &Vehicle,
    fleet: &mut Fleet,
    right_of_way: &mut RightOfWay,
) {
    let own = |car: &&mut Car| car.entity == Some(entity);
    if let Some(car) = fleet.cars.get_mut(vehicle.slot as usize).filter(own) {
        car.leave_network(vehicle.slot, &mut fleet.queues, right_of_way);
        car.entity = None;
        fleet.free.push(vehicle.slot);
    }
}

#[processor(manual, group = Driving)]
pub(super) fn drive_vehicles(
    all: Vehicles,
    mut roads: Roads,
    tick_gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    commands: &mut Commands,
) -> Result<(), Error> {
    let Some(pace) = Pace::of(tick_gate, times, roads.time) else { return Ok(()) };
    roads.bind_to()?;
    let entities = all.entities;
    roads.each(all, |row, drive, vehicle, at| {
        if !vehicle.is_in_traffic() {
            return drive.hand_over(vehicle, at);
        }
        drive.tick = pace.dt(row).min(LONGEST_STEP * MOST_STEPS);
        if vehicle.goal.is_some() {
            drive.pursue_goal(vehicle, entities[row], commands);
        } else if drive.car.near_enough < 0.0 {
            // The game has taken its goal back.
            (drive.car.destination, drive.car.near_enough) = (None, 0.0);
        }
        let steps = (drive.tick / LONGEST_STEP) as u32 + u32::from(drive.tick > 0.0);
        drive.queues.nodes[2 * drive.slot as usize].clock = drive.now - f64::from(drive.tick);
        for _ in 0..steps {
            if !drive.car.path.is_empty() {
                drive.step(drive.tick / steps as f32);
                if vehicle.goal.is_some() {
                    drive.pursue_goal(vehicle, entities[row], commands);
                }
            }
        }
        if drive.car.path.is_empty() {
            drive.enter();
        }
    });
    Ok(())
}
