//! The processor that drives all vehicles, and shares them among the threads.
//!
//! All vehicles take a step at once, each seeing the others as they were before it. That is safe,
//! since nobody moves backwards and no claim is granted meanwhile. What they change of the shared
//! state is written down, and applied afterwards. The few that want a claim or a place on another
//! lane then check again and take it, in the order of their chunks.

use mass::Threads;
use mass::prelude::*;

use super::blocks::Blocks;
use super::car::Car;
use super::context::{DriveContext, Exclusive, StepInputs};
use super::edits::{self, Edit, Motion};
use super::fleet::{Driving, Fleet, Roads};
use super::orders::Outcome;
use super::prefetch::prefetch;
use super::queues::LaneQueues;
use super::routing::RoutingTable;
use super::step::{Deferred, LONGEST_TICK, steps_of};
use super::vehicle::{Driver, Handling, Vehicle};
use crate::lod::Pace;
use crate::recycling::recycled;
use crate::right_of_way::RightOfWay;
use crate::{Error, TickGate, TickTime, TrafficLights, Transform, Velocity, ZoneGraph};

/// The most vehicles of one job.
const BATCH: usize = 64;

/// A smaller fleet stays in the cache, so fetching ahead would only cost.
const LARGE_FLEET: usize = 1000;

/// The slots whose motions one job publishes.
const SLOTS_TO_PUBLISH: usize = 4096;

type Columns<'a> = (
    (&'a [Entity], &'a [Driver], &'a Handling),
    (&'a mut [Vehicle], &'a mut [Transform], &'a mut [Velocity]),
    (Option<&'a TickGate>, Option<&'a [TickTime]>),
);

/// Some vehicles of one chunk that is due.
struct Batch<'a> {
    entities: &'a [Entity],
    drivers: &'a [Driver],
    handling: &'a Handling,
    vehicles: &'a mut [Vehicle],
    transforms: &'a mut [Transform],
    velocities: &'a mut [Velocity],
    pace: Pace<'a>,
    /// The row in its chunk of the first, and the position of their routing table.
    first_row: usize,
    table: usize,
    /// The most steps of any of them.
    steps: u32,
}

/// What a batch leaves to be done in order.
struct Outbox {
    edits: Vec<Edit>,
    deferred: Vec<(usize, Deferred)>,
    outcomes: Vec<(Entity, Outcome)>,
}

impl Outbox {
    /// With room for a busy step, so that the lists seldom grow later.
    fn new() -> Self {
        let (edits, deferred) = (Vec::with_capacity(2 * BATCH), Vec::with_capacity(BATCH));
        Self { edits, deferred, outcomes: Vec::new() }
    }
}

/// A vehicle's own state, and the place for its motion.
type Slot<'a> = Option<(&'a mut Car, &'a mut Option<Motion>)>;

/// The memory of a frame's lists. They hold nothing between frames.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct Scratch {
    batches: Vec<Batch<'static>>,
    slots: Vec<Slot<'static>>,
    motions: Vec<Option<Motion>>,
    outboxes: Vec<Outbox>,
}

/// What is the same for all vehicles in one frame.
struct Frame<'a> {
    graph: &'a ZoneGraph,
    lights: &'a TrafficLights,
    blocks: &'a Blocks,
    tables: &'a [RoutingTable],
    fleet_size: usize,
    now: f64,
    threads: Threads<'a>,
}

#[processor(manual, group = Driving, name = "mass_gameplay::traffic::fleet::drive_vehicles")]
pub(super) fn drive_vehicles(
    mut all: Query<Columns>,
    (graph, blocks): (Option<&ZoneGraph>, &Blocks),
    mut roads: Roads,
    scratch: &mut Scratch,
    threads: Threads,
    commands: &mut Commands,
) -> Result<(), Error> {
    let (mut batches, mut most_steps): (Vec<Batch<'_>>, u32) =
        (std::mem::take(&mut scratch.batches), 0);
    for ((entities, drivers, handling), (vehicles, transforms, velocities), (gate, ticks)) in
        &mut all
    {
        let Some(pace) = Pace::of(gate, ticks, roads.time) else { continue };
        let graph = graph.ok_or(Error::NoZoneGraph)?;
        roads.bind_to(graph)?;
        let table = roads.routing.prepare(graph, roads.dynamic, handling);
        let steps = steps_of(pace.longest().min(LONGEST_TICK)).max(1);
        most_steps = most_steps.max(steps);
        let read = entities.chunks(BATCH).zip(drivers.chunks(BATCH)).zip((0..).step_by(BATCH));
        let written = vehicles
            .chunks_mut(BATCH)
            .zip(transforms.chunks_mut(BATCH))
            .zip(velocities.chunks_mut(BATCH));
        batches.extend(read.zip(written).map(
            |(((entities, drivers), first_row), ((vehicles, transforms), velocities))| Batch {
                entities,
                drivers,
                handling,
                vehicles,
                transforms,
                velocities,
                pace,
                first_row,
                table,
                steps,
            },
        ));
    }
    if let Some(graph) = graph.filter(|_| !batches.is_empty()) {
        let Roads { lights, right_of_way, fleet, routing, time, .. } = roads;
        let (tables, fleet_size, now) = (&routing.tables[..], fleet.len(), time.elapsed());
        let frame = Frame { graph, lights, blocks, tables, fleet_size, now, threads };
        for nth in 0..most_steps {
            frame.drive_all(nth, &mut batches, fleet, right_of_way, scratch);
            frame.publish(fleet, right_of_way, scratch);
            frame.finish(nth, &mut batches, (fleet, right_of_way), scratch, commands);
        }
    }
    scratch.batches = recycled(batches);
    Ok(())
}

// These are not inlined, because a processor's own body is compiled once for each set of vector
// instructions, which do nothing for this work.
impl<'a> Frame<'a> {
    #[inline]
    fn inputs<'b>(&self, batch: &Batch<'b>, row: usize) -> StepInputs<'b>
    where
        'a: 'b,
    {
        let Self { graph, lights, blocks, fleet_size, now, .. } = *self;
        let Vehicle { slot, stop, .. } = batch.vehicles[row];
        let (table, handling, driver) =
            (&self.tables[batch.table], batch.handling, batch.drivers[row]);
        let tick = batch.pace.dt(batch.first_row + row).min(LONGEST_TICK);
        StepInputs {
            graph,
            lights,
            blocks,
            table,
            handling,
            driver,
            slot,
            stop,
            fleet_size,
            now,
            tick,
        }
    }

    /// Takes the `nth` step of every vehicle, each from where the others were before it.
    #[inline(never)]
    fn drive_all(
        &self,
        nth: u32,
        batches: &mut [Batch<'_>],
        fleet: &mut Fleet,
        right_of_way: &RightOfWay,
        scratch: &mut Scratch,
    ) {
        scratch.motions.resize(fleet.cars.len(), None);
        if scratch.outboxes.len() < batches.len() {
            scratch.outboxes.resize_with(batches.len(), Outbox::new);
        }
        let mut slots: Vec<Slot<'_>> = std::mem::take(&mut scratch.slots);
        slots.extend(fleet.cars.iter_mut().zip(&mut scratch.motions).map(Some));
        let due = batches.iter_mut().zip(&mut scratch.outboxes).filter(|it| nth < it.0.steps);
        let jobs = due.map(|(batch, outbox)| {
            let own: [Slot<'_>; BATCH] = std::array::from_fn(|row| {
                let slot = slots.get_mut(batch.vehicles.get(row)?.slot as usize)?;
                // The game may have overwritten a `Vehicle` with a copy of another.
                slot.take_if(|it| it.0.entity == Some(batch.entities[row]))
            });
            (batch, own, outbox)
        });
        self.threads.for_each(jobs, |(batch, mut own, outbox)| {
            self.drive_batch(nth, batch, &mut own, (&fleet.queues, right_of_way), outbox);
        });
        scratch.slots = recycled(slots);
    }

    #[inline(never)]
    fn drive_batch(
        &self,
        nth: u32,
        batch: &mut Batch<'_>,
        own: &mut [Slot<'_>],
        others: (&LaneQueues, &RightOfWay),
        outbox: &mut Outbox,
    ) {
        let cars = own
            .iter()
            .zip(&*batch.vehicles)
            .filter_map(|(own, it)| Some((&*own.as_ref()?.0, it.slot)));
        if self.fleet_size > LARGE_FLEET {
            prefetch(cars, self.graph, others, self.now);
        }
        for (row, slot) in own.iter_mut().enumerate() {
            let Some((car, motion)) = slot else {
                continue;
            };
            let mut drive =
                DriveContext::new(self.inputs(batch, row), others, car, &mut outbox.edits);
            let (entity, vehicle) = (batch.entities[row], &mut batch.vehicles[row]);
            if nth == 0 && vehicle.is_in_traffic() {
                outbox.outcomes.extend(drive.pursue_goal(vehicle).map(|it| (entity, it)));
            }
            let deferred;
            (**motion, deferred) = drive.step(nth, vehicle.control);
            if let Some(rest) = deferred {
                outbox.deferred.push((row, rest));
                continue;
            }
            if motion.is_some() {
                outbox.outcomes.extend(drive.pursue_goal(vehicle).map(|it| (entity, it)));
            }
            drive.show(vehicle, &mut batch.transforms[row], &mut batch.velocities[row]);
        }
    }

    /// Lets the vehicles see each other's steps.
    #[inline(never)]
    fn publish(&self, fleet: &mut Fleet, right_of_way: &mut RightOfWay, scratch: &mut Scratch) {
        let largest = self.graph.largest_vehicle().length;
        let nodes = fleet.queues.nodes.as_chunks_mut().0.chunks_mut(SLOTS_TO_PUBLISH);
        let tails = right_of_way.tails.chunks_mut(SLOTS_TO_PUBLISH);
        let jobs = scratch.motions.chunks_mut(SLOTS_TO_PUBLISH).zip(nodes).zip(tails);
        self.threads.for_each(jobs, |((motions, nodes), tails)| {
            for ((motion, nodes), tail) in motions.iter_mut().zip(nodes).zip(tails) {
                if let Some(it) = motion {
                    it.publish(nodes, tail, largest);
                    *motion = None;
                }
            }
        });
        let all = scratch.outboxes.iter().flat_map(|it| &it.edits);
        edits::apply(all, &mut fleet.queues, right_of_way, self.now);
    }

    /// Gives the vehicles that have to act alone their turns.
    #[inline(never)]
    fn finish(
        &self,
        nth: u32,
        batches: &mut [Batch<'_>],
        (fleet, right_of_way): (&mut Fleet, &mut RightOfWay),
        scratch: &mut Scratch,
        commands: &mut Commands,
    ) {
        for (batch, Outbox { edits, deferred, outcomes }) in
            batches.iter_mut().zip(&mut scratch.outboxes)
        {
            edits.clear();
            for (row, rest) in deferred.drain(..) {
                let (inputs, Fleet { cars, queues, trips, .. }) =
                    (self.inputs(batch, row), &mut *fleet);
                let (car, vehicle) = (&mut cars[inputs.slot as usize], &mut batch.vehicles[row]);
                let mut alone = Exclusive { inputs, right_of_way, queues, trips, car, edits };
                alone.finish_step(nth, rest, vehicle, &batch.transforms[row]);
                let mut drive = alone.look();
                if vehicle.is_in_traffic() {
                    outcomes.extend(drive.pursue_goal(vehicle).map(|it| (batch.entities[row], it)));
                }
                drive.show(vehicle, &mut batch.transforms[row], &mut batch.velocities[row]);
            }
            outcomes.drain(..).for_each(|(entity, outcome)| outcome.signal(entity, commands));
        }
    }
}
