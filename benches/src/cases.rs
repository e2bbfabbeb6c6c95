//! The workloads written for Mass: its public API, and ordinary processors run by `Simulation::tick`.

use std::hint::black_box;
use std::rc::Rc;

use mass::prelude::*;
use workloads::{Case, DT, Library, THREADS, Workload, filling, repeating, witness};
use workloads::{bit_sum, churned, digest_value, is_chosen, is_rare, parent_of, shuffled};
use workloads::{for_each_bit, for_each_counter, for_each_pass, for_each_processor};

use crate::{Columns, Id, Position, Velocity, digest, fragments, starting};

pub(crate) const MASS: Library =
    Library { name: "mass", case: |workload| Some(case(workload, workload.entities())) };

workloads::declare_pipeline!(Fragment);

#[derive(Fragment, Clone, PartialEq)]
#[mass(tracked)]
struct Health(u32);

#[derive(Tag)]
#[mass(toggle)]
struct Resting;

#[derive(Subsystem)]
struct Sum(u64);

#[derive(Fragment)]
struct Extra(u32);

#[derive(Tag)]
struct Marked;

#[derive(Tag)]
struct Bit<const N: u32>;

#[derive(Fragment)]
struct Counter<const KIND: u32>(u32);

#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Round(u32);

#[processor]
fn advance(position: &mut Position, velocity: &Velocity, time: &Time) {
    workloads::advance(&mut position.0, &velocity.0, time.dt());
}

#[processor(parallel)]
fn steer(position: &mut Position, velocity: &mut Velocity, time: &Time) {
    workloads::steer(&mut position.0, &mut velocity.0, time.dt());
}

#[processor(phase = PostPhysics)]
fn census(marked: Query<(&Position, &Velocity, &Id), With<Marked>>) {
    witness::record(|| marked.iter().map(digest).sum());
}

/// The processors that give commands, and a function that adds those of a workload.
macro_rules! declare_commanders {
    ($module:ident $(, $option:ident)?) => {
        mod $module {
            use super::*;

            #[processor($($option)?)]
            fn tag_tenth(entity: Entity, id: &Id, round: &Round, commands: &mut Commands) {
                if is_chosen(id.0, round.0) {
                    commands.insert(entity, Marked);
                }
            }

            #[processor($($option)?)]
            fn tag_all(entity: Entity, _: &Id, commands: &mut Commands) {
                commands.insert(entity, Marked);
            }

            #[processor(phase = PostPhysics, $($option)?)]
            fn untag(entity: Entity, _: With<Marked>, commands: &mut Commands) {
                commands.remove::<Marked>(entity);
            }

            #[processor($($option)?)]
            fn churn(entity: Entity, id: &Id, round: &Round, commands: &mut Commands) {
                if is_chosen(id.0, round.0) {
                    commands.despawn(entity);
                    commands.spawn(fragments(churned(id.0, round.0)));
                }
            }

            pub(super) fn add(builder: SimulationBuilder, workload: Workload) -> SimulationBuilder {
                match workload {
                    Workload::DeferredChurn => builder.add::<churn>(),
                    Workload::DeferredTagAll => builder.add::<tag_all>().add::<census>().add::<untag>(),
                    _ => builder.add::<tag_tenth>().add::<census>().add::<untag>(),
                }
            }
        }
    };
}
declare_commanders!(serial);
declare_commanders!(parallel, parallel);

/// Which threads give the commands of a workload.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recording {
    /// One, as in the peers.
    Serial,
    Parallel,
}

macro_rules! declare_pass {
    ($pass:ident, $written:ty, $read:ty) => {
        #[processor(parallel)]
        fn $pass(written: &mut $written, read: &$read) {
            workloads::pipeline::$pass(&mut written.0, &read.0);
        }
    };
}
for_each_pass!(declare_pass);

#[processor(parallel)]
fn rest(id: &Id, round: &Round, mut resting: Toggle<Resting>) {
    resting.set(is_chosen(id.0, round.0));
}

#[processor(parallel)]
fn advance_others(position: &mut Position, velocity: &Velocity, _: Without<Resting>) {
    workloads::advance(&mut position.0, &velocity.0, DT);
}

#[processor(parallel)]
fn heal(id: &Id, health: &mut Health, round: &Round) {
    health.0 += u32::from(is_rare(id.0, round.0));
}

#[processor]
fn notice(changed: Query<&Health, Changed<Health>>) {
    let sum = black_box(changed.iter().map(|health| u64::from(health.0)).sum());
    witness::record(|| sum);
}

#[observer(add = Id)]
fn greet(id: &Id, sum: &mut Sum) {
    sum.0 += u64::from(id.0);
}

#[processor]
fn bump<const KIND: u32, const STEP: u32>(counter: &mut Counter<KIND>) {
    counter.0 += STEP;
}

/// With as many threads as the comparison gives it.
pub(crate) fn case(workload: Workload, count: u32) -> Box<dyn Case> {
    use Workload::{
        DeferredChurn, DeferredTag10, Observers, Pipeline, Schedule100, SpawnBatch, SteerPar,
    };
    let is_shared = matches!(
        workload,
        SteerPar | Pipeline | SpawnBatch | Observers | DeferredTag10 | DeferredChurn | Schedule100
    );
    case_on(workload, count, if is_shared { THREADS } else { 1 }, Recording::Serial)
}

pub(crate) fn case_on(
    workload: Workload,
    count: u32,
    threads: usize,
    recording: Recording,
) -> Box<dyn Case> {
    let builder = Simulation::builder().threads(threads);
    let builder = match workload {
        Workload::Iter10k | Workload::Iter1m | Workload::Fragmented => builder.add::<advance>(),
        Workload::SteerPar => builder.add::<steer>(),
        Workload::DeferredTag10 | Workload::DeferredTagAll | Workload::DeferredChurn => {
            match recording {
                Recording::Serial => serial::add(builder, workload),
                Recording::Parallel => parallel::add(builder, workload),
            }
        }
        Workload::Toggle => builder.add::<rest>().add::<advance_others>(),
        Workload::Changes => builder.add::<heal>().add::<notice>(),
        Workload::Pipeline => return pipeline(builder, count),
        Workload::SpawnBatch => return spawn(count, threads, spawn_columns),
        Workload::Memory => return spawn(count, threads, spawn_rows),
        Workload::SpawnSingle => return spawn(count, threads, spawn_single),
        Workload::Observers => return observers(count, threads),
        Workload::Hierarchy => return hierarchy(count),
        Workload::RandomGet => return random_get(count),
        Workload::AddRemove => return add_remove(count),
        Workload::Schedule100 => return schedule(builder, count),
    };
    let mut simulation = builder.build().expect("the schedule is sound");
    let world = simulation.world_mut();
    world.insert_subsystem(Round(0));
    let entities = match workload {
        Workload::Changes => world.spawn_batch(starting(count).map(|it| (it, Health(it.2.0)))),
        _ => world.spawn_batch(starting(count)),
    };
    if workload == Workload::Fragmented {
        fragment(world, &entities);
    }
    let mut case = repeating(
        simulation,
        |simulation, round| {
            simulation.world_mut().subsystem_mut::<Round>().expect("inserted").0 = round;
            simulation.tick(DT).expect("the frame is sound");
        },
        |simulation| checksum(simulation.world_mut()),
    );
    if workload == Workload::Changes {
        // Everything is new in the first round.
        case.run();
    }
    case
}

pub(crate) fn pipeline(mut builder: SimulationBuilder, count: u32) -> Box<dyn Case> {
    macro_rules! add {
        ($pass:ident, $written:ty, $read:ty) => {
            builder = builder.add::<$pass>()
        };
    }
    for_each_pass!(add);
    let mut simulation = builder.build().expect("the schedule is sound");
    simulation.world_mut().extend(particles(count)).expect("the bundle is sound");
    repeating(
        simulation,
        |simulation, _| simulation.tick(DT).expect("the frame is sound"),
        |simulation| {
            simulation
                .world()
                .query::<(&Position, &Velocity, &Energy)>()
                .iter()
                .map(digest_particle)
                .sum()
        },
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

fn world_with(threads: usize) -> World {
    Simulation::builder().threads(threads).build().expect("the schedule is sound").into_world()
}

fn spawn(count: u32, threads: usize, fill: fn(&mut World, &Columns)) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    filling(
        move || (world_with(threads), Rc::clone(&columns)),
        move |world, columns| fill(world, &columns),
        checksum,
    )
}

fn observers(count: u32, threads: usize) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    let observed = move || {
        let mut world = world_with(threads);
        world.insert_subsystem(Sum(0));
        world.observe::<greet>();
        (world, Rc::clone(&columns))
    };
    filling(
        observed,
        |world, columns| spawn_columns(world, &columns),
        |world| checksum(world) + world.subsystem::<Sum>().expect("inserted").0,
    )
}

fn hierarchy(count: u32) -> Box<dyn Case> {
    let forest = move || {
        let ((mut world, entities), mut roots) = (populated(count + 1), Vec::new());
        for (id, &entity) in entities[..count as usize].iter().enumerate() {
            match parent_of(id) {
                Some(parent) => world.set_parent(entity, entities[parent]).expect("alive"),
                None => roots.push(entity),
            }
        }
        (world, roots)
    };
    filling(forest, |world, roots| _ = world.despawn_batch(&roots), checksum)
}

fn spawn_columns(world: &mut World, Columns { positions, velocities, ids }: &Columns) {
    world
        .extend_from_columns((&positions[..], &velocities[..], &ids[..]))
        .expect("they are equally long");
}

fn spawn_rows(world: &mut World, columns: &Columns) {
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

fn schedule(mut builder: SimulationBuilder, count: u32) -> Box<dyn Case> {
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
