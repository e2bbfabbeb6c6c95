//! hecs: prepared queries, archetype columns, column batches and a reused command buffer.

use std::hint::black_box;
use std::rc::Rc;

use hecs::{
    ChangeTracker, ColumnBatchType, CommandBuffer, Component, Entity, PreparedQuery, With, Without,
    World,
};
use rayon::prelude::*;
use workloads::{Case, DT, Workload, filling, repeating, witness};
use workloads::{advance, bit_sum, churned, digest_value, is_chosen, is_rare, shuffled};
use workloads::{for_each_bit, for_each_counter, for_each_pass, for_each_processor};

use crate::{BATCH, POOL};

workloads::declare_fragments!();
workloads::declare_pipeline!();
workloads::declare_slice_loops!(#[inline]);

struct Extra(u32);
struct Marked;
struct Bit<const N: u32>;
struct Counter<const KIND: u32>(u32);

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
        Workload::Changes => changes(count),
        Workload::Toggle | Workload::Observers | Workload::Hierarchy => return None,
        Workload::Schedule100 => schedule(count),
    })
}

fn checksum(world: &mut World) -> u64 {
    let entities =
        world.query_mut::<Without<Without<(&Position, &Velocity, &Id), &Marked>, &Extra>>();
    entities.into_iter().map(digest).sum()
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
            world.insert_one(entity, Bit::<N>).expect("alive");
        });
    }
    world
}

fn iterate(world: World) -> Box<dyn Case> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    repeating(
        world,
        move |world, _| {
            query
                .query_mut(world)
                .for_each(|(position, velocity)| advance(&mut position.0, &velocity.0, DT));
        },
        checksum,
    )
}

fn steer_par(count: u32) -> Box<dyn Case> {
    repeating(
        populated(count).0,
        |world, _| {
            for archetype in world.archetypes() {
                let columns =
                    archetype.get::<&mut Position>().zip(archetype.get::<&mut Velocity>());
                if let Some((mut positions, mut velocities)) = columns {
                    let batches =
                        positions.par_chunks_mut(BATCH).zip(velocities.par_chunks_mut(BATCH));
                    POOL.install(|| {
                        batches.for_each(|(positions, velocities)| steer_all(positions, velocities))
                    });
                }
            }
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
    fn write<T: Component + Copy>(batch: &hecs::ColumnBatchBuilder, column: &[T]) {
        let mut writer = batch.writer::<T>().expect("the batch has this column");
        for &value in column {
            assert!(writer.push(value).is_ok());
        }
    }

    let mut layout = ColumnBatchType::new();
    layout.add_bundle::<Fragments>();
    let batch = layout.into_batch(columns.ids.len() as u32);
    write(&batch, &columns.positions);
    write(&batch, &columns.velocities);
    write(&batch, &columns.ids);
    world.spawn_column_batch(batch.build().expect("every column is full"));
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
            let view = world.view_mut::<&Position>();
            let read = |&entity| bit_sum(&view.get(entity).expect("alive").0);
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
                world.insert_one(entity, Extra(round)).expect("alive");
            }
            witness::record(|| {
                let added = world.query_mut::<(&Id, &Extra)>().into_iter();
                added.map(|(id, extra)| digest_value(id.0, extra.0)).sum()
            });
            for &entity in &entities {
                world.remove_one::<Extra>(entity).expect("just added");
            }
        },
        checksum,
    )
}

fn deferred_tag(count: u32, chosen: impl Fn(u32, u32) -> bool + 'static) -> Box<dyn Case> {
    let mut commands = CommandBuffer::new();
    repeating(
        populated(count).0,
        move |world, round| {
            world.query_mut::<(Entity, &Id)>().into_iter().for_each(|(entity, id)| {
                if chosen(id.0, round) {
                    commands.insert_one(entity, Marked);
                }
            });
            commands.run_on(world);
            witness::record(|| {
                let marked = world.query_mut::<With<(&Position, &Velocity, &Id), &Marked>>();
                marked.into_iter().map(digest).sum()
            });
            let marked = world.query_mut::<With<Entity, &Marked>>();
            marked.into_iter().for_each(|entity| commands.remove_one::<Marked>(entity));
            commands.run_on(world);
        },
        checksum,
    )
}

fn deferred_churn(count: u32) -> Box<dyn Case> {
    let mut commands = CommandBuffer::new();
    let mut newborn = Columns::starting(0);
    repeating(
        populated(count).0,
        move |world, round| {
            world.query_mut::<(Entity, &Id)>().into_iter().for_each(|(entity, id)| {
                if is_chosen(id.0, round) {
                    commands.despawn(entity);
                    newborn.push(fragments(churned(id.0, round)));
                }
            });
            commands.run_on(world);
            spawn_batch(world, &newborn);
            newborn.clear();
        },
        checksum,
    )
}

/// hecs has no scheduler, so this is a list of functions that is called in order.
fn schedule(count: u32) -> Box<dyn Case> {
    type System = Box<dyn FnMut(&mut World)>;

    fn bump<const KIND: u32, const STEP: u32>() -> System {
        let mut query = PreparedQuery::<&mut Counter<KIND>>::new();
        Box::new(move |world| query.query_mut(world).for_each(|counter| counter.0 += STEP))
    }

    let mut world = World::new();
    for_each_counter!(KIND => world.spawn_batch((0..count).map(|start| (Counter::<KIND>(start),))));
    let mut systems = Vec::with_capacity(100);
    for_each_processor!(KIND, STEP => systems.push(bump::<KIND, STEP>()));
    repeating(
        world,
        move |world, _| systems.iter_mut().for_each(|system| system(world)),
        |world| {
            let mut sum = 0;
            for_each_counter!(KIND => for counter in world.query_mut::<&Counter<KIND>>() {
                sum += digest_value(KIND, counter.0);
            });
            sum
        },
    )
}

fn pipeline(count: u32) -> Box<dyn Case> {
    fn frame(world: &mut World, _round: u32) {
        macro_rules! pass {
            ($pass:ident, $written:ty, $read:ty) => {
                for archetype in world.archetypes() {
                    if let Some((mut written, read)) =
                        archetype.get::<&mut $written>().zip(archetype.get::<&$read>())
                    {
                        let batches = written.par_chunks_mut(BATCH).zip(read.par_chunks(BATCH));
                        POOL.install(|| {
                            batches.for_each(|(written, read)| {
                                for (written, read) in written.iter_mut().zip(read) {
                                    workloads::pipeline::$pass(&mut written.0, &read.0);
                                }
                            })
                        });
                    }
                }
            };
        }
        for_each_pass!(pass);
    }

    let mut world = World::new();
    world.spawn_batch(particles(count));
    repeating(world, frame, |world| {
        world.query_mut::<(&Position, &Velocity, &Energy)>().into_iter().map(digest_particle).sum()
    })
}

fn changes(count: u32) -> Box<dyn Case> {
    #[derive(Clone, PartialEq)]
    struct Health(u32);

    let (mut world, mut tracker) = (World::new(), ChangeTracker::<Health>::new());
    world.spawn_batch(
        starting(count).map(|(position, velocity, id)| (position, velocity, id, Health(id.0))),
    );
    let mut case = repeating(
        world,
        move |world, round| {
            world.query_mut::<(&Id, &mut Health)>().into_iter().for_each(|(id, health)| {
                health.0 += u32::from(is_rare(id.0, round));
            });
            let sum = black_box(
                tracker.track(world).changed().map(|(.., health)| u64::from(health.0)).sum(),
            );
            witness::record(|| sum);
        },
        checksum,
    );
    // Everything is new in the first round.
    case.run();
    case
}
