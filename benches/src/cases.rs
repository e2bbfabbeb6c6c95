//! The workloads written for Mass: its public API, and ordinary processors run by `Simulation::tick`.

use std::hint::black_box;
use std::rc::Rc;

use mass::prelude::*;
use workloads::{Case, DT, Library, THREADS, Workload, filling, repeating, witness};
use workloads::{bit_sum, churned, digest_value, is_chosen, shuffled};
use workloads::{for_each_bit, for_each_counter, for_each_processor};

use crate::{Columns, Id, Position, Velocity, digest, fragments, starting};

pub(crate) const MASS: Library =
    Library { name: "mass", case: |workload| Some(case(workload, workload.entities())) };

#[derive(Fragment)]
struct Extra(u32);

#[derive(Tag)]
struct Marked;

#[derive(Tag)]
struct Bit<const N: u32>;

#[derive(Fragment)]
struct Counter<const KIND: u32>(u32);

#[derive(Subsystem)]
struct Round(u32);

#[processor]
fn advance(position: &mut Position, velocity: &Velocity, time: &Time) {
    workloads::advance(&mut position.0, &velocity.0, time.dt());
}

#[processor(parallel)]
fn steer(position: &mut Position, velocity: &mut Velocity, time: &Time) {
    workloads::steer(&mut position.0, &mut velocity.0, time.dt());
}

#[processor]
fn tag_tenth(entity: Entity, id: &Id, round: &Round, commands: &mut Commands) {
    if is_chosen(id.0, round.0) {
        commands.insert(entity, Marked);
    }
}

#[processor]
fn tag_all(entity: Entity, _: &Id, commands: &mut Commands) {
    commands.insert(entity, Marked);
}

#[processor(phase = PostPhysics)]
fn census(marked: Query<(&Position, &Velocity, &Id), With<Marked>>) {
    witness::record(|| marked.iter().map(digest).sum());
}

#[processor(phase = PostPhysics)]
fn untag(entity: Entity, _: With<Marked>, commands: &mut Commands) {
    commands.remove::<Marked>(entity);
}

#[processor]
fn churn(entity: Entity, id: &Id, round: &Round, commands: &mut Commands) {
    if is_chosen(id.0, round.0) {
        commands.despawn(entity);
        commands.spawn(fragments(churned(id.0, round.0)));
    }
}

#[processor]
fn bump<const KIND: u32, const STEP: u32>(counter: &mut Counter<KIND>) {
    counter.0 += STEP;
}

pub(crate) fn case(workload: Workload, count: u32) -> Box<dyn Case> {
    let builder = Simulation::builder().threads(1);
    let builder = match workload {
        Workload::Iter10k | Workload::Iter1m | Workload::Fragmented => builder.add::<advance>(),
        Workload::SteerPar => builder.add::<steer>().threads(THREADS),
        Workload::DeferredTag10 => builder.add::<tag_tenth>().add::<census>().add::<untag>(),
        Workload::DeferredTagAll => builder.add::<tag_all>().add::<census>().add::<untag>(),
        Workload::DeferredChurn => builder.add::<churn>(),
        Workload::SpawnBatch | Workload::Memory => return spawn(count, spawn_batch),
        Workload::SpawnSingle => return spawn(count, spawn_single),
        Workload::RandomGet => return random_get(count),
        Workload::AddRemove => return add_remove(count),
        Workload::Schedule100 => return schedule(count),
    };
    let mut simulation = builder.build().expect("the schedule is sound");
    let world = simulation.world_mut();
    world.insert_subsystem(Round(0));
    let entities = world.spawn_batch(starting(count));
    if workload == Workload::Fragmented {
        fragment(world, &entities);
    }
    repeating(
        simulation,
        |simulation, round| {
            simulation.world_mut().subsystem_mut::<Round>().expect("inserted").0 = round;
            simulation.tick(DT).expect("the frame is sound");
        },
        |simulation| checksum(simulation.world_mut()),
    )
}

pub(crate) fn checksum(world: &mut World) -> u64 {
    let query = world.query::<(&Position, &Velocity, &Id)>();
    query.filtered::<(Without<Marked>, Without<Extra>)>().iter().map(digest).sum()
}

pub(crate) fn populated(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch(starting(count));
    (world, entities)
}

fn fragment(world: &mut World, entities: &[Entity]) {
    for (id, &entity) in entities.iter().enumerate() {
        for_each_bit!(N => if id >> N & 1 == 1 {
            world.insert(entity, Bit::<N>).expect("alive");
        });
    }
}

fn spawn(count: u32, fill: fn(&mut World, &Columns)) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    filling(
        move || (World::new(), Rc::clone(&columns)),
        move |world, columns| fill(world, &columns),
        checksum,
    )
}

fn spawn_batch(world: &mut World, columns: &Columns) {
    world.extend(columns.rows()).expect("the bundle is sound");
}

fn spawn_single(world: &mut World, columns: &Columns) {
    for row in columns.rows() {
        world.spawn(row);
    }
}

fn random_get(count: u32) -> Box<dyn Case> {
    let (world, entities) = populated(count);
    let entities = shuffled(entities);
    repeating(
        world,
        move |world, _| {
            let positions = world.query::<&Position>();
            let read = |&entity| bit_sum(&positions.get(entity).expect("alive").0);
            let sum = black_box(entities.iter().map(read).sum());
            witness::record(|| sum);
        },
        checksum,
    )
}

fn add_remove(count: u32) -> Box<dyn Case> {
    let (world, entities) = populated(count);
    repeating(
        world,
        move |world, round| {
            for &entity in &entities {
                world.insert(entity, Extra(round)).expect("alive");
            }
            witness::record(|| {
                let added = world.query::<(&Id, &Extra)>();
                added.iter().map(|(id, extra)| digest_value(id.0, extra.0)).sum()
            });
            for &entity in &entities {
                world.remove::<Extra>(entity).expect("alive");
            }
        },
        checksum,
    )
}

fn schedule(count: u32) -> Box<dyn Case> {
    let mut builder = Simulation::builder().threads(THREADS);
    for_each_processor!(KIND, STEP => builder = builder.add::<bump<KIND, STEP>>());
    let mut simulation = builder.build().expect("the schedule is sound");
    for_each_counter!(KIND => simulation.world_mut().spawn_batch((0..count).map(Counter::<KIND>)));
    repeating(
        simulation,
        |simulation, _| simulation.tick(DT).expect("the frame is sound"),
        |simulation| {
            let mut sum = 0;
            for_each_counter!(KIND => for counter in simulation.world().query::<&Counter<KIND>>().iter() {
                sum += digest_value(KIND, counter.0);
            });
            sum
        },
    )
}
