//! legion: chunk slices over packed storage, column inserts and a reused command buffer.

use std::hint::black_box;
use std::rc::Rc;

use legion::storage::{IntoSoa, PackOptions};
use legion::systems::{CommandBuffer, Runnable};
use legion::{
    Entity, EntityStore, GroupSource, IntoQuery, Resources, Schedule, SystemBuilder, World,
    WorldOptions, component,
};
use rayon::prelude::*;
use workloads::{Case, Workload, filling, repeating, witness};
use workloads::{bit_sum, churned, digest_value, is_chosen, shuffled};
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
        Workload::SpawnBatch | Workload::Memory => spawn_batch(count),
        Workload::SpawnSingle => spawn_single(count),
        Workload::RandomGet => random_get(count),
        Workload::AddRemove => add_remove(count),
        Workload::DeferredTag10 => deferred_tag(count, is_chosen),
        Workload::DeferredTagAll => deferred_tag(count, |_, _| true),
        Workload::DeferredChurn => deferred_churn(count),
        Workload::Pipeline => pipeline(count),
        // Its changes are those of whole archetypes, and its events come later, through a channel.
        Workload::Toggle | Workload::Changes | Workload::Observers | Workload::Hierarchy => {
            return None;
        }
        Workload::Schedule100 => schedule(count),
    })
}

fn checksum(world: &mut World) -> u64 {
    let mut query = <(&Position, &Velocity, &Id)>::query()
        .filter(!component::<Marked>() & !component::<Extra>());
    query.iter(world).map(digest).sum()
}

fn populated(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::default();
    let entities = world.extend(starting(count)).to_vec();
    (world, entities)
}

fn fragmented(count: u32) -> World {
    let groups = vec![<(Position, Velocity)>::to_group()];
    let mut world = World::new(WorldOptions { groups });
    let entities = world.extend(starting(count)).to_vec();
    for (id, entity) in entities.into_iter().enumerate() {
        for_each_bit!(N => if id >> N & 1 == 1 {
            world.entry(entity).expect("alive").add_component(Bit::<N>);
        });
    }
    world.pack(PackOptions::force());
    world
}

fn iterate(world: World) -> Box<dyn Case> {
    let mut query = <(&mut Position, &Velocity)>::query();
    repeating(
        world,
        move |world, _| {
            for chunk in query.iter_chunks_mut(world) {
                let (positions, velocities) = chunk.into_components();
                advance_all(positions, velocities);
            }
        },
        checksum,
    )
}

fn steer_par(count: u32) -> Box<dyn Case> {
    let mut query = <(&mut Position, &mut Velocity)>::query();
    repeating(
        populated(count).0,
        move |world, _| {
            for chunk in query.iter_chunks_mut(world) {
                let (positions, velocities) = chunk.into_components();
                let batches = positions.par_chunks_mut(BATCH).zip(velocities.par_chunks_mut(BATCH));
                POOL.install(|| {
                    batches.for_each(|(positions, velocities)| steer_all(positions, velocities))
                });
            }
        },
        checksum,
    )
}

fn spawn_batch(count: u32) -> Box<dyn Case> {
    let columns = Columns::starting(count);
    filling(
        move || (World::default(), columns.clone()),
        |world, columns| {
            world.extend((columns.positions, columns.velocities, columns.ids).into_soa());
        },
        checksum,
    )
}

fn spawn_single(count: u32) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    filling(
        move || (World::default(), Rc::clone(&columns)),
        |world, columns| {
            for row in columns.rows() {
                world.push(row);
            }
        },
        checksum,
    )
}

fn random_get(count: u32) -> Box<dyn Case> {
    let (world, entities) = populated(count);
    let entities = shuffled(entities);
    repeating(
        world,
        move |world, _| {
            let read = |&entity| {
                let entry = world.entry_ref(entity).expect("alive");
                bit_sum(&entry.get_component::<Position>().expect("present").0)
            };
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
                world.entry(entity).expect("alive").add_component(Extra(round));
            }
            witness::record(|| {
                let mut added = <(&Id, &Extra)>::query();
                added.iter(world).map(|(id, extra)| digest_value(id.0, extra.0)).sum()
            });
            for &entity in &entities {
                world.entry(entity).expect("alive").remove_component::<Extra>();
            }
        },
        checksum,
    )
}

fn deferred_tag(count: u32, chosen: impl Fn(u32, u32) -> bool + 'static) -> Box<dyn Case> {
    let world = populated(count).0;
    let (mut commands, mut resources) = (CommandBuffer::new(&world), Resources::default());
    let mut all = <(Entity, &Id)>::query();
    let mut marked = <Entity>::query().filter(component::<Marked>());
    repeating(
        world,
        move |world, round| {
            all.for_each(world, |(&entity, id)| {
                if chosen(id.0, round) {
                    commands.add_component(entity, Marked);
                }
            });
            commands.flush(world, &mut resources);
            witness::record(|| {
                let mut marked =
                    <(&Position, &Velocity, &Id)>::query().filter(component::<Marked>());
                marked.iter(world).map(digest).sum()
            });
            marked.for_each(world, |&entity| commands.remove_component::<Marked>(entity));
            commands.flush(world, &mut resources);
        },
        checksum,
    )
}

fn deferred_churn(count: u32) -> Box<dyn Case> {
    let world = populated(count).0;
    let (mut commands, mut resources) = (CommandBuffer::new(&world), Resources::default());
    let mut all = <(Entity, &Id)>::query();
    let mut newborn = Vec::new();
    repeating(
        world,
        move |world, round| {
            all.for_each(world, |(&entity, id)| {
                if is_chosen(id.0, round) {
                    commands.remove(entity);
                    newborn.push(fragments(churned(id.0, round)));
                }
            });
            commands.flush(world, &mut resources);
            world.extend(newborn.drain(..));
        },
        checksum,
    )
}

fn schedule(count: u32) -> Box<dyn Case> {
    fn bump<const KIND: u32>(step: u32) -> impl Runnable {
        SystemBuilder::new("bump").with_query(<&mut Counter<KIND>>::query()).build(
            move |_, world, _, query| {
                query.for_each_mut(world, |counter| counter.0 += step);
            },
        )
    }

    let mut world = World::default();
    for_each_counter!(KIND => world.extend((0..count).map(|start| (Counter::<KIND>(start),))));
    let mut builder = Schedule::builder();
    // In order on this thread, which is faster than through rayon for systems this small.
    for_each_processor!(KIND, STEP => builder.add_thread_local(bump::<KIND>(STEP)));
    let (mut schedule, mut resources) = (builder.build(), Resources::default());
    repeating(
        world,
        move |world, _| schedule.execute(world, &mut resources),
        |world| {
            let mut sum = 0;
            for_each_counter!(KIND => for counter in <&Counter<KIND>>::query().iter(world) {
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
                for chunk in <(&mut $written, &$read)>::query().iter_chunks_mut(world) {
                    let (written, read) = chunk.into_components();
                    let batches = written.par_chunks_mut(BATCH).zip(read.par_chunks(BATCH));
                    POOL.install(|| {
                        batches.for_each(|(written, read)| {
                            for (written, read) in written.iter_mut().zip(read) {
                                workloads::pipeline::$pass(&mut written.0, &read.0);
                            }
                        })
                    });
                }
            };
        }
        for_each_pass!(pass);
    }

    let mut world = World::default();
    world.extend(particles(count));
    repeating(world, frame, |world| {
        <(&Position, &Velocity, &Energy)>::query().iter(world).map(digest_particle).sum()
    })
}
