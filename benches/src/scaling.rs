//! Whether cost grows linearly: the time per entity at ten million against that at one million.

use std::time::Instant;

use anyhow::Result;
use harness::{Figure, Study, median, release_free_memory};
use workloads::{Case, Workload, filling};

use crate::cases::{case, checksum, populated};

pub(crate) const STUDY: Study = Study { name: "scaling", run };

const SIZES: [(&str, u32); 2] = [("1,000,000", 1_000_000), ("10,000,000", 10_000_000)];

fn run(once: bool) -> Result<Vec<Figure>> {
    let samples = if once { 1 } else { 5 };
    Ok([
        compare("spawning", samples, |count| case(Workload::SpawnBatch, count)),
        compare("iterating", samples * 3, |count| case(Workload::Iter1m, count)),
        compare("tagging a tenth", samples, |count| case(Workload::DeferredTag10, count)),
        compare("tagging all", samples, |count| case(Workload::DeferredTagAll, count)),
        compare("destroying all", samples, destroy),
        compare("replacing a tenth", samples, |count| case(Workload::DeferredChurn, count)),
    ]
    .into_iter()
    .flatten()
    .collect())
}

fn destroy(count: u32) -> Box<dyn Case> {
    filling(
        move || populated(count),
        |world, entities| assert_eq!(world.despawn_batch(&entities), entities.len()),
        checksum,
    )
}

fn compare(work: &str, samples: usize, case: fn(u32) -> Box<dyn Case>) -> [Figure; 3] {
    let mut sizes = SIZES.map(|(_, count)| (count, case(count), Vec::new()));
    // The first sample grows the buffers.
    for _ in 0..=samples {
        for (count, case, times) in &mut sizes {
            case.prepare();
            // Or only the small world would find its pages already mapped.
            release_free_memory();
            let start = Instant::now();
            case.run();
            times.push(start.elapsed().as_nanos() as f64 / f64::from(*count));
        }
    }
    let [small, large] = sizes.map(|(_, _, mut times)| median(&mut times[1..]));
    [
        Figure::new(format!("{work} at {}", SIZES[0].0), small, "ns per entity"),
        Figure::new(format!("{work} at {}", SIZES[1].0), large, "ns per entity"),
        Figure::new(format!("{work}: growth"), large / small, "x").at_most(1.3),
    ]
}
