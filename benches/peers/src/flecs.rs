//! flecs_ecs: cached queries over table slices, bulk creation, and no run-time borrow checks.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;

use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use workloads::{Case, DT, THREADS, Workload, filling, repeating, witness};
use workloads::{bit_sum, churned, digest_value, is_chosen, parent_of, shuffled};
use workloads::{for_each_bit, for_each_pass};

workloads::declare_fragments!(Component);
workloads::declare_pipeline!(Component);
workloads::declare_slice_loops!(#[inline]);

#[derive(Component)]
struct Extra(u32);

#[derive(Component)]
struct Marked;

/// Kept outside the tables, which is faster for a tenth of the entities and slower for all of them.
#[derive(Component)]
struct SparselyMarked;

pub(crate) fn case(workload: Workload) -> Option<Box<dyn Case>> {
    let count = workload.entities();
    Some(match workload {
        Workload::Iter10k | Workload::Iter1m => iterate(populated(count).0),
        Workload::Fragmented => iterate(fragmented(count)),
        Workload::SteerPar => steer_par(count),
        Workload::SpawnBatch | Workload::Memory => {
            spawn(count, |world, columns| drop(spawn_batch(world, columns)))
        }
        Workload::SpawnSingle => spawn(count, spawn_single),
        Workload::RandomGet => random_get(count),
        Workload::AddRemove => add_remove(count),
        Workload::DeferredTag10 => deferred_tag::<SparselyMarked>(count, is_chosen),
        Workload::DeferredTagAll => deferred_tag::<Marked>(count, |_, _| true),
        Workload::DeferredChurn => deferred_churn(count),
        Workload::Pipeline => pipeline(count),
        Workload::Toggle => toggle(count),
        // Its changes are those of whole tables.
        Workload::Changes => return None,
        Workload::Observers => observers(count),
        Workload::Hierarchy => hierarchy(count),
        Workload::Schedule100 => schedule(count),
    })
}

fn checksum(world: &mut World) -> u64 {
    let mut sum = 0;
    world.each_entity::<(&Position, &Velocity, &Id)>(|entity, fragments| {
        if !(entity.has(Extra::id())
            || entity.has(Marked::id())
            || entity.has(SparselyMarked::id()))
        {
            sum += digest(fragments);
        }
    });
    sum
}

fn empty() -> World {
    let world = World::new();
    world.component::<Position>();
    world.component::<Velocity>();
    world.component::<Id>();
    world.component::<Extra>();
    world.component::<Marked>();
    world.component::<SparselyMarked>().add_trait::<flecs::DontFragment>();
    world
}

fn populated(count: u32) -> (World, Vec<Entity>) {
    let world = empty();
    let entities = spawn_batch(&world, &Columns::starting(count));
    (world, entities)
}

fn fragmented(count: u32) -> World {
    let (world, entities) = populated(count);
    let tags = [(); 10].map(|()| world.entity().id());
    for (id, entity) in entities.into_iter().enumerate() {
        for_each_bit!(N => if id >> N & 1 == 1 {
            world.entity_from_id(entity).add(tags[N as usize]);
        });
    }
    world
}

fn iterate(world: World) -> Box<dyn Case> {
    let query = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    repeating(
        world,
        move |_, _| {
            query.run(|mut table| {
                while table.next() {
                    let mut positions = table.field_mut::<Position>(0);
                    advance_all(positions.as_mut_slice(), table.field::<Velocity>(1).as_slice());
                }
            });
        },
        checksum,
    )
}

fn steer_par(count: u32) -> Box<dyn Case> {
    let world = populated(count).0;
    world.set_threads(THREADS as i32);
    world.system::<(&mut Position, &mut Velocity)>().par_run(|mut table| {
        while table.next() {
            let mut positions = table.field_mut::<Position>(0);
            steer_all(positions.as_mut_slice(), table.field_mut::<Velocity>(1).as_mut_slice());
        }
    });
    repeating(world, progress, checksum)
}

fn progress(world: &mut World, _round: u32) {
    world.progress_time(DT);
}

fn spawn(count: u32, fill: fn(&World, &Columns)) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    filling(
        move || (empty(), Rc::clone(&columns)),
        move |world, columns| fill(world, &columns),
        checksum,
    )
}

fn spawn_batch(world: &World, columns: &Columns) -> Vec<Entity> {
    let mut bulk = world.entity_bulk(columns.ids.len() as u32);
    bulk.set(&columns.positions).set(&columns.velocities).set(&columns.ids).build()
}

/// Each entity starts in its final table, where a chain of `set` calls would move it through three.
fn spawn_single(world: &World, columns: &Columns) {
    let mut rows = columns.rows();
    let Some((position, velocity, id)) = rows.next() else {
        return;
    };
    let first = world.entity().set(position).set(velocity).set(id);
    // SAFETY: the entity is alive in this world.
    let table = unsafe { sys::ecs_get_table(world.ptr_mut(), *first.id()) };
    for (position, velocity, id) in rows {
        // SAFETY: the table is this world's, and its three `Copy` columns are set before any read.
        let entity = unsafe { sys::ecs_new_w_table(world.ptr_mut(), table) };
        world.entity_from_id(entity).set(position).set(velocity).set(id);
    }
}

/// Not the typed `get`: without `flecs_safety_locks` its bindings do not match the C library.
fn random_get(count: u32) -> Box<dyn Case> {
    let (world, entities) = populated(count);
    let entities = shuffled(entities);
    repeating(
        world,
        move |world, _| {
            let component = world.component_id::<Position>();
            let read = |&entity: &Entity| {
                let position =
                    world.entity_from_id(entity).get_untyped(component).cast::<Position>();
                // SAFETY: the id is that of `Position`, and nothing changes the world during the read.
                bit_sum(&unsafe { position.as_ref() }.expect("present").0)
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
                world.entity_from_id(entity).set(Extra(round));
            }
            witness::record(|| {
                let mut sum = 0;
                world.each::<(&Id, &Extra)>(|(id, extra)| sum += digest_value(id.0, extra.0));
                sum
            });
            for &entity in &entities {
                world.entity_from_id(entity).remove(Extra::id());
            }
        },
        checksum,
    )
}

fn deferred_tag<Tag: ComponentId>(
    count: u32,
    chosen: impl Fn(u32, u32) -> bool + 'static,
) -> Box<dyn Case> {
    let world = populated(count).0;
    let tag = world.component_id::<Tag>();
    let all = world.query::<&Id>().set_cached().build();
    let marked = world.query::<()>().with(tag).set_cached().build();
    repeating(
        world,
        move |world, round| {
            world.defer(|| {
                all.each_entity(|entity, id| {
                    if chosen(id.0, round) {
                        // SAFETY: the id is that of a registered tag, so there is no value to initialise.
                        unsafe { entity.add_id_unchecked(tag) };
                    }
                });
            });
            witness::record(|| {
                let mut sum = 0;
                let mut marked = world.query::<(&Position, &Velocity, &Id)>();
                marked.with(tag).build().each(|entity| sum += digest(entity));
                sum
            });
            world.defer(|| {
                marked.each_entity(|entity, ()| {
                    entity.remove(tag);
                });
            });
        },
        checksum,
    )
}

fn deferred_churn(count: u32) -> Box<dyn Case> {
    let world = populated(count).0;
    let all = world.query::<&Id>().set_cached().build();
    let mut newborn = Columns::starting(0);
    repeating(
        world,
        move |world, round| {
            world.defer(|| {
                all.each_entity(|entity, id| {
                    if is_chosen(id.0, round) {
                        entity.destruct();
                        newborn.push(fragments(churned(id.0, round)));
                    }
                });
            });
            spawn_batch(world, &newborn);
            newborn.clear();
        },
        checksum,
    )
}

/// What `schedule_100` does with one of its types.
struct CounterKind {
    populate: fn(&World, u32),
    add_system: fn(&World, u32),
    checksum: fn(&World, u32) -> u64,
}

/// Declares a struct for each type, since the derive gives all instances of a const-generic one the same id.
macro_rules! counter_kinds {
    ($($counter:ident)*) => {
        [$({
            #[derive(Component)]
            struct $counter(u32);

            CounterKind {
                populate: |world, count| {
                    world.component::<$counter>();
                    for start in 0..count {
                        world.entity().set($counter(start));
                    }
                },
                add_system: |world, step| {
                    world.system::<&mut $counter>().run(move |mut table| {
                        while table.next() {
                            for counter in table.field_mut::<$counter>(0).as_mut_slice() {
                                counter.0 += step;
                            }
                        }
                    });
                },
                checksum: |world, kind| {
                    let mut sum = 0;
                    world.each::<&$counter>(|counter| sum += digest_value(kind, counter.0));
                    sum
                },
            }
        }),*]
    };
}

static COUNTERS: [CounterKind; 20] =
    counter_kinds!(C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15 C16 C17 C18 C19);

fn schedule(count: u32) -> Box<dyn Case> {
    let world = World::new();
    COUNTERS.iter().for_each(|kind| (kind.populate)(&world, count));
    for step in 1..=5 {
        COUNTERS.iter().for_each(|kind| (kind.add_system)(&world, step));
    }
    repeating(world, progress, |world| {
        COUNTERS.iter().zip(0..).map(|(kind, number)| (kind.checksum)(world, number)).sum()
    })
}

fn pipeline(count: u32) -> Box<dyn Case> {
    let world = empty();
    world.component::<Force>();
    world.component::<Lightness>();
    world.component::<Energy>();
    let (positions, velocities, forces, lightnesses, energies): (
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
        Vec<_>,
    ) = particles(count).collect();
    world
        .entity_bulk(count)
        .set(&positions)
        .set(&velocities)
        .set(&forces)
        .set(&lightnesses)
        .set(&energies)
        .build();
    world.set_threads(THREADS as i32);
    macro_rules! pass {
        ($pass:ident, $written:ty, $read:ty) => {
            world.system::<(&mut $written, &$read)>().par_run(|mut table| {
                while table.next() {
                    let (mut written, read) =
                        (table.field_mut::<$written>(0), table.field::<$read>(1));
                    let (written, read) = (written.as_mut_slice(), read.as_slice());
                    for (written, read) in written.iter_mut().zip(read) {
                        workloads::pipeline::$pass(&mut written.0, &read.0);
                    }
                }
            });
        };
    }
    for_each_pass!(pass);
    repeating(world, progress, |world| {
        let mut sum = 0;
        world.each::<(&Position, &Velocity, &Energy)>(|particle| sum += digest_particle(particle));
        sum
    })
}

fn toggle(count: u32) -> Box<dyn Case> {
    #[derive(Component)]
    struct Awake;

    let ((world, entities), mut resting) = (populated(count), Vec::new());
    let awake = world.component::<Awake>().add_trait::<flecs::CanToggle>().id();
    for entity in entities {
        world.entity_from_id(entity).add(Awake::id()).enable(awake);
    }
    let all = world.query::<&Id>().set_cached().build();
    let rest = world.query::<(&mut Position, &Velocity)>().with(awake).set_cached().build();
    repeating(
        world,
        move |world, round| {
            for entity in resting.drain(..) {
                world.entity_from_id(entity).enable(awake);
            }
            all.each_entity(|entity, id| {
                if is_chosen(id.0, round) {
                    resting.push(entity.id());
                }
            });
            for &entity in &resting {
                world.entity_from_id(entity).disable(awake);
            }
            rest.run(|mut table| {
                while table.next() {
                    let mut positions = table.field_mut::<Position>(0);
                    advance_all(positions.as_mut_slice(), table.field::<Velocity>(1).as_slice());
                }
            });
        },
        checksum,
    )
}

/// `OnSet`, since a value is not there yet at `OnAdd`.
fn observers(count: u32) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    let observed = move || {
        let (world, sum) = (empty(), Rc::new(Cell::new(0)));
        let own = Rc::clone(&sum);
        world.observer::<flecs::OnSet, &Id>().run(move |mut table| {
            while table.next() {
                let ids = table.field::<Id>(0);
                own.set(own.get() + ids.as_slice().iter().map(|id| u64::from(id.0)).sum::<u64>());
            }
        });
        ((world, sum), Rc::clone(&columns))
    };
    filling(
        observed,
        |(world, _), columns| drop(spawn_batch(world, &columns)),
        |(world, sum)| checksum(world) + sum.get(),
    )
}

fn hierarchy(count: u32) -> Box<dyn Case> {
    let forest = move || {
        let ((world, entities), mut roots) = (populated(count + 1), Vec::new());
        for (id, &entity) in entities[..count as usize].iter().enumerate() {
            match parent_of(id) {
                Some(parent) => _ = world.entity_from_id(entity).child_of(entities[parent]),
                None => roots.push(entity),
            }
        }
        (world, roots)
    };
    filling(
        forest,
        |world, roots| roots.into_iter().for_each(|root| world.entity_from_id(root).destruct()),
        checksum,
    )
}
