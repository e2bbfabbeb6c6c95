//! bevy_ecs: contiguous iteration without change ticks, cached query states and batch spawns.

use std::hint::black_box;
use std::rc::Rc;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use workloads::{Case, THREADS, Workload, filling, repeating, witness};
use workloads::{bit_sum, churned, digest_value, is_chosen, is_rare, parent_of, shuffled};
use workloads::{for_each_bit, for_each_counter, for_each_pass, for_each_processor};

workloads::declare_fragments!(Component);
workloads::declare_pipeline!(Component);
workloads::declare_slice_loops!(#[inline]);

// Sparse sets halve the cost of adding and removing.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Extra(u32);

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Marked;

#[derive(Component)]
struct Bit<const N: u32>;

#[derive(Component)]
struct Counter<const KIND: u32>(u32);

#[derive(Resource)]
struct Round(u32);

pub(crate) fn case(workload: Workload) -> Option<Box<dyn Case>> {
    let count = workload.entities();
    Some(match workload {
        Workload::Iter10k | Workload::Iter1m => iterate(populated(count).0),
        Workload::Fragmented => iterate(fragmented(count)),
        Workload::SteerPar => steer_par(count),
        Workload::SpawnBatch | Workload::Memory => spawn(count, spawn_batch),
        Workload::SpawnSingle => spawn(count, spawn_single),
        Workload::RandomGet => random_get(count),
        Workload::AddRemove => add_remove(count),
        Workload::DeferredTag10 => deferred_tag(count, is_chosen),
        Workload::DeferredTagAll => deferred_tag(count, |_, _| true),
        Workload::DeferredChurn => deferred_churn(count),
        Workload::Pipeline => pipeline(count),
        Workload::Toggle => toggle(count),
        Workload::Changes => changes(count),
        Workload::Observers => observers(count),
        Workload::Hierarchy => hierarchy(count),
        Workload::Schedule100 => schedule(count),
    })
}

fn checksum(world: &mut World) -> u64 {
    let mut query =
        world.query_filtered::<(&Position, &Velocity, &Id), (Without<Marked>, Without<Extra>)>();
    query.iter(world).map(digest).sum()
}

fn populated(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch(starting(count)).collect();
    (world, entities)
}

fn fragmented(count: u32) -> World {
    let (mut world, entities) = populated(count);
    for (id, entity) in entities.into_iter().enumerate() {
        for_each_bit!(N => if id >> N & 1 == 1 {
            world.entity_mut(entity).insert(Bit::<N>);
        });
    }
    world
}

fn single_threaded() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

fn iterate(mut world: World) -> Box<dyn Case> {
    let mut query = world.query::<(&mut Position, &Velocity)>();
    repeating(
        world,
        move |world, _| {
            for (mut positions, velocities) in query.contiguous_iter_mut(world).expect("dense") {
                advance_all(positions.bypass_change_detection(), velocities);
            }
        },
        checksum,
    )
}

fn steer_par(count: u32) -> Box<dyn Case> {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    let mut world = populated(count).0;
    let mut query = world.query::<(&mut Position, &mut Velocity)>();
    repeating(
        world,
        move |world, _| {
            let batches = query.contiguous_par_iter_mut(world).expect("dense");
            batches.for_each(|(mut positions, mut velocities)| {
                steer_all(
                    positions.bypass_change_detection(),
                    velocities.bypass_change_detection(),
                );
            });
        },
        checksum,
    )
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
    world.spawn_batch(columns.rows());
}

fn spawn_single(world: &mut World, columns: &Columns) {
    for row in columns.rows() {
        world.spawn(row);
    }
}

fn random_get(count: u32) -> Box<dyn Case> {
    let (mut world, entities) = populated(count);
    let entities = shuffled(entities);
    let mut query = world.query::<&Position>();
    repeating(
        world,
        move |world, _| {
            let query = query.query(world);
            let read = |&entity| bit_sum(&query.get(entity).expect("alive").0);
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
                world.entity_mut(entity).insert(Extra(round));
            }
            witness::record(|| {
                let mut added = world.query::<(&Id, &Extra)>();
                added.iter(world).map(|(id, extra)| digest_value(id.0, extra.0)).sum()
            });
            for &entity in &entities {
                world.entity_mut(entity).remove::<Extra>();
            }
            world.clear_trackers();
        },
        checksum,
    )
}

fn ticking(mut world: World, mut schedule: Schedule) -> Box<dyn Case> {
    world.insert_resource(Round(0));
    repeating(
        world,
        move |world, round| {
            world.resource_mut::<Round>().0 = round;
            schedule.run(world);
            // As an app does each frame; the log of removals would grow without it.
            world.clear_trackers();
        },
        checksum,
    )
}

fn deferred_tag(
    count: u32,
    chosen: impl Fn(u32, u32) -> bool + Send + Sync + 'static,
) -> Box<dyn Case> {
    let tag = move |all: Query<(Entity, &Id)>, round: Res<Round>, mut commands: Commands| {
        let mut batch = Vec::new();
        all.iter().for_each(|(entity, id)| {
            if chosen(id.0, round.0) {
                batch.push((entity, Marked));
            }
        });
        commands.insert_batch(batch);
    };
    let census = |marked: Query<(&Position, &Velocity, &Id), With<Marked>>| {
        witness::record(|| marked.iter().map(digest).sum());
    };
    let untag = |marked: Query<Entity, With<Marked>>, mut commands: Commands| {
        marked.iter().for_each(|entity| {
            commands.entity(entity).remove::<Marked>();
        });
    };
    let mut schedule = single_threaded();
    schedule.add_systems((tag, census, untag).chain());
    ticking(populated(count).0, schedule)
}

fn deferred_churn(count: u32) -> Box<dyn Case> {
    fn churn(ids: Query<&Id>, round: Res<Round>, mut commands: Commands) {
        let round = round.0;
        let mut newborn = Vec::new();
        ids.iter().for_each(|id| {
            if is_chosen(id.0, round) {
                newborn.push(fragments(churned(id.0, round)));
            }
        });
        commands.despawn_all_where::<&Id, ()>(move |id| is_chosen(id.0, round));
        commands.spawn_batch(newborn);
    }

    let mut schedule = single_threaded();
    schedule.add_systems(churn);
    ticking(populated(count).0, schedule)
}

fn schedule(count: u32) -> Box<dyn Case> {
    fn bump<const KIND: u32, const STEP: u32>(mut counters: Query<&mut Counter<KIND>>) {
        for mut counters in counters.contiguous_iter_mut().expect("dense") {
            for counter in counters.bypass_change_detection() {
                counter.0 += STEP;
            }
        }
    }

    let mut world = World::new();
    for_each_counter!(KIND => world.spawn_batch((0..count).map(Counter::<KIND>)));
    let mut schedule = single_threaded();
    for_each_processor!(KIND, STEP => schedule.add_systems(bump::<KIND, STEP>));
    repeating(
        world,
        move |world, _| schedule.run(world),
        |world| {
            let mut sum = 0;
            for_each_counter!(KIND => for counter in world.query::<&Counter<KIND>>().iter(world) {
                sum += digest_value(KIND, counter.0);
            });
            sum
        },
    )
}

fn pipeline(count: u32) -> Box<dyn Case> {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    let mut world = World::new();
    world.spawn_batch(particles(count));
    type Pass = Box<dyn FnMut(&mut World)>;
    let mut passes: Vec<Pass> = Vec::new();
    macro_rules! pass {
        ($pass:ident, $written:ty, $read:ty) => {
            let mut query = world.query::<(&mut $written, &$read)>();
            passes.push(Box::new(move |world| {
                let batches = query.contiguous_par_iter_mut(world).expect("dense");
                batches.for_each(|(mut written, read)| {
                    let written = written.bypass_change_detection();
                    for (written, read) in written.iter_mut().zip(read) {
                        workloads::pipeline::$pass(&mut written.0, &read.0);
                    }
                });
            }));
        };
    }
    for_each_pass!(pass);
    repeating(
        world,
        move |world, _| passes.iter_mut().for_each(|pass| pass(world)),
        |world| {
            world.query::<(&Position, &Velocity, &Energy)>().iter(world).map(digest_particle).sum()
        },
    )
}

fn toggle(count: u32) -> Box<dyn Case> {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Resting;

    let (mut world, mut resting) = (populated(count).0, Vec::<Entity>::new());
    let mut all = world.query::<(Entity, &Id)>();
    let mut rest = world.query_filtered::<(&mut Position, &Velocity), Without<Resting>>();
    repeating(
        world,
        move |world, round| {
            for entity in resting.drain(..) {
                world.entity_mut(entity).remove::<Resting>();
            }
            all.iter(world).for_each(|(entity, id)| {
                if is_chosen(id.0, round) {
                    resting.push(entity);
                }
            });
            world.insert_batch(resting.iter().map(|&entity| (entity, Resting)));
            rest.iter_mut(world).for_each(|(mut position, velocity)| {
                workloads::advance(
                    &mut position.bypass_change_detection().0,
                    &velocity.0,
                    workloads::DT,
                );
            });
            world.clear_trackers();
        },
        checksum,
    )
}

fn changes(count: u32) -> Box<dyn Case> {
    #[derive(Component)]
    struct Health(u32);

    let write = |mut all: Query<(&Id, &mut Health)>, round: Res<Round>| {
        let round = round.0;
        all.iter_mut().for_each(|(id, mut health)| {
            if is_rare(id.0, round) {
                health.0 += 1;
            }
        });
    };
    let visit = |changed: Query<&Health, Changed<Health>>| {
        let sum = black_box(changed.iter().map(|health| u64::from(health.0)).sum());
        witness::record(|| sum);
    };
    let (mut world, mut schedule) = (World::new(), single_threaded());
    world.spawn_batch(starting(count).map(|body| (body, Health(body.2.0))));
    schedule.add_systems((write, visit).chain());
    let mut case = ticking(world, schedule);
    // Everything is new in the first round.
    case.run();
    case
}

/// A hook, which is quicker than an observer.
fn observers(count: u32) -> Box<dyn Case> {
    #[derive(Resource)]
    struct Sum(u64);

    let columns = Rc::new(Columns::starting(count));
    let empty = move || {
        let mut world = World::new();
        world.insert_resource(Sum(0));
        world.register_component_hooks::<Id>().on_add(|mut world, context| {
            let id = world.get::<Id>(context.entity).expect("just added").0;
            world.resource_mut::<Sum>().0 += u64::from(id);
        });
        (world, Rc::clone(&columns))
    };
    filling(
        empty,
        |world, columns| spawn_batch(world, &columns),
        |world| checksum(world) + world.resource::<Sum>().0,
    )
}

fn hierarchy(count: u32) -> Box<dyn Case> {
    let forest = move || {
        let (mut world, entities) = populated(count + 1);
        let mut roots = Vec::new();
        for (id, &entity) in entities[..count as usize].iter().enumerate() {
            match parent_of(id) {
                Some(parent) => _ = world.entity_mut(entity).insert(ChildOf(entities[parent])),
                None => roots.push(entity),
            }
        }
        (world, roots)
    };
    filling(
        forest,
        |world, roots| roots.into_iter().for_each(|root| _ = world.despawn(root)),
        checksum,
    )
}
