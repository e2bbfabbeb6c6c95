//! A checkpoint and a restore of a million entities, beside a copy of as many bytes.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use harness::{Figure, Study, median};
use mass::Entity;
use workloads::Workload;

use crate::Fragments;
use crate::cases::{checksum, populated};

pub(crate) const STUDY: Study = Study { name: "checkpoints", run };

fn run(once: bool) -> Result<Vec<Figure>> {
    let (mut world, entities) = populated(Workload::Memory.entities());
    let expected = checksum(&mut world);
    // Each entity's fragments, its handle, and its slot in the entity table.
    let bytes = vec![1_u8; entities.len() * (size_of::<Fragments>() + 2 * size_of::<Entity>())];
    let (mut copy, mut checkpoint) = (bytes.clone(), world.checkpoint()?);

    let mut times: [Vec<f64>; 3] = Default::default();
    for _ in 0..if once { 1 } else { 21 } {
        let mut start = Instant::now();
        let mut lap = |nth: usize| {
            times[nth]
                .push(std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64() * 1e3)
        };
        black_box(&mut copy).copy_from_slice(black_box(&bytes));
        lap(0);
        drop(checkpoint);
        checkpoint = world.checkpoint()?;
        lap(1);
        world.restore(&checkpoint)?;
        lap(2);
    }
    world.despawn_batch(&entities);
    world.restore(&checkpoint)?;
    ensure!(checksum(&mut world) == expected, "the restored world differs");

    let [copying, making, restoring] = times.map(|mut times| median(&mut times));
    Ok(vec![
        Figure::new("memcpy", copying, "ms"),
        Figure::new("checkpoint", making, "ms"),
        Figure::new("restore", restoring, "ms"),
        Figure::new("checkpoint / memcpy", making / copying, "x").at_most(2.0),
        Figure::new("restore / memcpy", restoring / copying, "x").at_most(2.0),
    ])
}
