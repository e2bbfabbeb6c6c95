//! What many shared values cost: a million entities over ten thousand of them.

use anyhow::{Result, ensure};
use harness::{Figure, Study, resident_bytes};
use mass::prelude::*;
use workloads::{Case, Library, Workload, digest_value, filling};

use crate::{Fragments, Id, starting};

pub(crate) const STUDY: Study = Study { name: "shared_memory", run };

pub(crate) const PROBES: [Library; 2] = [SHARED, BARE];

const SHARED: Library =
    Library { name: "mass with shared values", case: |workload| Some(shared(workload.entities())) };

/// Entities with no data weigh what the entity table does, with each row's handle.
const BARE: Library =
    Library { name: "mass without fragments", case: |workload| Some(bare(workload.entities())) };

const VALUES: u32 = 10_000;

#[derive(SharedFragment)]
#[mass(const, key)]
struct Squad(u32);

#[derive(Tag)]
struct Bare;

fn run(_once: bool) -> Result<Vec<Figure>> {
    let count = Workload::Memory.entities();
    let (resident, checksum) = resident_bytes(SHARED.name)?;
    let expected = (0..count).map(|id| digest_value(id, id % VALUES)).sum::<u64>();
    ensure!(
        checksum == expected,
        "the entities do not have the shared values that they were given"
    );
    let (table, spawned) = resident_bytes(BARE.name)?;
    ensure!(spawned == u64::from(count), "{spawned} of {count} bare entities exist");

    let raw = size_of::<Fragments>() as f64
        + size_of::<Squad>() as f64 * f64::from(VALUES) / f64::from(count);
    Ok(vec![
        Figure::new("raw data", raw, "bytes per entity"),
        Figure::new("entity table and handles", table, "bytes per entity"),
        Figure::new("resident", resident, "bytes per entity"),
        Figure::new("(resident - table) / raw", (resident - table) / raw, "x").at_most(1.6),
    ])
}

/// Neighbours differ in their value, so all ten thousand groups grow side by side.
fn shared(count: u32) -> Box<dyn Case> {
    filling(
        || (World::new(), ()),
        move |world, ()| {
            world.spawn_batch(
                starting(count).map(|fragments| (fragments, Squad(fragments.2.0 % VALUES))),
            );
        },
        |world| {
            world
                .query::<(&Id, &Squad)>()
                .iter()
                .map(|(id, squad)| digest_value(id.0, squad.0))
                .sum()
        },
    )
}

fn bare(count: u32) -> Box<dyn Case> {
    filling(
        || (World::new(), ()),
        move |world, ()| drop(world.spawn_batch((0..count).map(|_| Bare))),
        |world| world.len() as u64,
    )
}
