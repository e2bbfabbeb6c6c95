//! The workloads on plain vectors: what the work costs with no entity system around it.

mod dispatch;
mod store;

use std::hint::black_box;
use std::rc::Rc;

use rayon::prelude::*;
use workloads::{Case, Library, THREADS, Workload};
use workloads::{bit_sum, filling, is_chosen, repeating, shuffled, witness};

use store::{Handle, Store};

workloads::declare_fragments!();
workloads::declare_slice_loops!(#[inline(always)]);

pub const FLOOR: Library = Library { name: "floor", case };

fn case(workload: Workload) -> Option<Box<dyn Case>> {
    let count = workload.entities();
    Some(match workload {
        Workload::Iter10k | Workload::Iter1m => iterate(vec![Columns::starting(count)]),
        Workload::Fragmented => iterate(fragmented(count)),
        Workload::SteerPar => steer_par(count),
        Workload::SpawnBatch => spawn_batch(count),
        Workload::RandomGet => random_get(count),
        Workload::DeferredTag10 => deferred_tag(count, is_chosen),
        Workload::DeferredTagAll => deferred_tag(count, |_, _| true),
        _ => return None,
    })
}

impl Columns {
    fn checksum(&self) -> u64 {
        self.rows().map(|(position, velocity, id)| digest((&position, &velocity, &id))).sum()
    }
}

fn fragmented(count: u32) -> Vec<Columns> {
    let archetype = |tags: usize| {
        let (positions, velocities, ids) = starting(count).skip(tags).step_by(1024).collect();
        Columns { positions, velocities, ids }
    };
    (0..1024).map(archetype).collect()
}

fn iterate(tables: Vec<Columns>) -> Box<dyn Case> {
    repeating(
        tables,
        |tables, _| {
            for table in tables {
                dispatch::advance(&mut table.positions, &table.velocities);
            }
        },
        |tables| tables.iter().map(Columns::checksum).sum(),
    )
}

fn steer_par(count: u32) -> Box<dyn Case> {
    const BATCH: usize = 16_384;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build();
    let pool = pool.expect("the system can start threads");
    repeating(
        Columns::starting(count),
        move |table, _| {
            let positions = table.positions.par_chunks_mut(BATCH);
            let batches = positions.zip(table.velocities.par_chunks_mut(BATCH));
            pool.install(|| {
                batches.for_each(|(positions, velocities)| dispatch::steer(positions, velocities))
            });
        },
        |table| table.checksum(),
    )
}

fn spawn_batch(count: u32) -> Box<dyn Case> {
    let columns = Rc::new(Columns::starting(count));
    filling(
        move || (None, Rc::clone(&columns)),
        |store, columns| *store = Some(Store::new(&columns)),
        |store| store.as_ref().map_or(0, Store::checksum),
    )
}

fn random_get(count: u32) -> Box<dyn Case> {
    let store = Store::new(&Columns::starting(count));
    let handles = shuffled(store.table(false).handles.clone());
    repeating(
        store,
        move |store, _| {
            let read = |&handle| bit_sum(&store.position(handle).expect("alive").0);
            let sum = black_box(handles.iter().map(read).sum());
            witness::record(|| sum);
        },
        |store| store.checksum(),
    )
}

fn deferred_tag(count: u32, chosen: impl Fn(u32, u32) -> bool + 'static) -> Box<dyn Case> {
    let mut commands: Vec<Handle> = Vec::new();
    repeating(
        Store::new(&Columns::starting(count)),
        move |store, round| {
            let plain = store.table(false);
            let rows = plain.handles.iter().zip(&plain.columns.ids);
            commands.clear();
            commands.extend(rows.filter(|(_, id)| chosen(id.0, round)).map(|(handle, _)| handle));
            store.set_tag(&commands, true);
            witness::record(|| store.table(true).columns.checksum());
            commands.clone_from(&store.table(true).handles);
            store.set_tag(&commands, false);
        },
        |store| store.checksum(),
    )
}
