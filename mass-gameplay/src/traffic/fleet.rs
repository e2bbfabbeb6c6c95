//! All vehicles, and the observers that tie them to their entities.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, find_blocks};
use super::car::Car;
use super::context::{Exclusive, StepInputs};
use super::frame::{Scratch, drive_vehicles};
use super::queues::{LaneQueues, QueueNode};
use super::routing::RoutingTables;
use super::vehicle::{Driver, Handling, Vehicle, VehicleBody};
use crate::right_of_way::RightOfWay;
use crate::zone_graph::Build;
use crate::{
    DynamicTags, Error, LevelOfDetail, LightSwitching, Navigation, Spawning, Steering,
    TrafficLights, Transform, Velocity, ZoneGraph,
};

/// Moves the vehicles and their trailers, in `PrePhysics`.
#[derive(ProcessorGroup)]
#[mass(after = (Spawning, LevelOfDetail, LightSwitching, Navigation), before = Steering)]
pub struct Driving;

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub(super) struct Fleet {
    graph: u64,
    /// The build of the graph that the cars' pieces are copied from.
    #[serde(skip)]
    pieces_from: Build,
    pub cars: Vec<Car>,
    pub queues: LaneQueues,
    /// The slots of `cars` that no vehicle has.
    free: Vec<u32>,
    /// How many trips have begun.
    pub trips: u64,
}

impl Fleet {
    pub fn entity_in(&self, slot: u32) -> Option<Entity> {
        self.cars.get(slot as usize)?.entity
    }

    pub fn len(&self) -> usize {
        self.cars.len() - self.free.len()
    }

    pub fn is_on(&self, graph: &ZoneGraph) -> bool {
        self.graph == graph.fingerprint
    }
}

pub(super) struct TrafficPlugin;

impl Plugin for TrafficPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(Fleet::default()).subsystem(RoutingTables::default());
        let builder = builder
            .subsystem(Blocks::default())
            .subsystem(Scratch::default())
            .require::<find_blocks>();
        builder.require::<enlist_vehicles>().require::<retire_vehicle>().require::<drive_vehicles>()
    }
}

#[derive(Params)]
struct Vehicles<'a> {
    entities: &'a [Entity],
    vehicles: &'a mut [Vehicle],
    transforms: &'a mut [Transform],
    velocities: &'a mut [Velocity],
    drivers: &'a [Driver],
    handling: &'a Handling,
}

#[derive(Params)]
pub(super) struct Roads<'a> {
    pub dynamic: &'a DynamicTags,
    pub lights: &'a TrafficLights,
    pub right_of_way: &'a mut RightOfWay,
    pub fleet: &'a mut Fleet,
    pub routing: &'a mut RoutingTables,
    pub time: &'a Time,
}

impl Roads<'_> {
    pub fn bind_to(&mut self, graph: &ZoneGraph) -> Result<(), Error> {
        if graph.bind_state(&mut self.fleet.graph)? {
            self.fleet.queues = LaneQueues::new(graph.lanes().len());
        }
        if std::mem::replace(&mut self.fleet.pieces_from, graph.build) != graph.build {
            self.fleet.cars.iter_mut().for_each(|car| car.piece = None);
        }
        self.right_of_way.bind_to(graph)
    }
}

#[observer(manual, add = Vehicle)]
fn enlist_vehicles(
    all: Vehicles,
    body: &VehicleBody,
    graph: &ZoneGraph,
    roads: Roads,
    source: RandomSource,
) -> Result<(), Error> {
    add_to_fleet(all, body, graph, roads, source)
}

// This is not inlined, because a processor's own body is compiled once for each set of
// vector instructions, which do nothing for this work.
#[inline(never)]
fn add_to_fleet(
    all: Vehicles<'_>,
    body: &VehicleBody,
    graph: &ZoneGraph,
    mut roads: Roads<'_>,
    source: RandomSource,
) -> Result<(), Error> {
    roads.bind_to(graph)?;
    let (largest, tows) = (graph.largest_vehicle(), all.handling.tows);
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
    let Roads { dynamic, lights, right_of_way, fleet, routing, .. } = roads;
    let table = routing.prepare(graph, dynamic, all.handling);
    let (fleet_size, edits) = (fleet.len(), &mut Vec::new());
    for (row, vehicle) in all.vehicles.iter_mut().enumerate() {
        let inputs = StepInputs {
            graph,
            lights,
            // The blocks are those of the last frame, which a snapshot does not have.
            blocks: Blocks::NONE,
            table: &routing.tables[table],
            handling: all.handling,
            driver: all.drivers[row],
            slot: vehicle.slot,
            stop: vehicle.stop,
            fleet_size,
            now: clock,
            tick: 0.0,
        };
        let Fleet { cars, queues, trips, .. } = fleet;
        let car = &mut cars[vehicle.slot as usize];
        let mut alone = Exclusive { inputs, right_of_way, queues, trips, car, edits };
        alone.start_at(all.transforms[row].position, None);
        alone.look().show(vehicle, &mut all.transforms[row], &mut all.velocities[row]);
    }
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
