//! How much each per-frame workload gains from more threads, and how much of its frame stays serial.

use std::num::NonZero;
use std::time::Instant;

use anyhow::{Result, ensure};
use harness::{Figure, Study, median};
use mass::Simulation;
use workloads::{Case, THREADS, Workload};

use crate::cases::{Recording, case_on, pipeline};

pub(crate) const STUDY: Study = Study { name: "threads", run };

const TICKED: [Workload; 8] = [
    Workload::SteerPar,
    Workload::Pipeline,
    Workload::DeferredTag10,
    Workload::DeferredTagAll,
    Workload::DeferredChurn,
    Workload::Toggle,
    Workload::Changes,
    Workload::Schedule100,
];

/// The median time of a frame of each case. They take turns, and must end with one checksum.
fn frames(mut cases: Vec<Box<dyn Case>>, once: bool) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); cases.len()];
    for _ in 0..if once { 1 } else { 15 } {
        for (case, times) in cases.iter_mut().zip(&mut times) {
            // The first frame of a turn wakes the threads and fills the cache.
            case.run();
            let start = Instant::now();
            case.run();
            times.push(start.elapsed().as_secs_f64());
        }
    }
    let checksums: Vec<u64> = cases.iter_mut().map(|case| case.checksum()).collect();
    ensure!(checksums.iter().all(|&it| it == checksums[0]), "the checksums differ: {checksums:?}");
    Ok(times.iter_mut().map(|times| median(times)).collect())
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get).max(2);
    let doubling = std::iter::successors(Some(1), |&it| (it < cores).then(|| cores.min(it * 2)));
    let (counts, mut figures) = (Vec::from_iter(doubling), Vec::new());
    for workload in TICKED {
        let cases = counts
            .iter()
            .map(|&threads| case_on(workload, workload.entities(), threads, Recording::Parallel));
        let (times, name) = (frames(cases.collect(), once)?, workload.name());
        figures.push(Figure::new(format!("{name}: on one thread"), times[0] * 1e3, "ms"));
        for (threads, time) in counts.iter().zip(&times).skip(1) {
            figures.push(Figure::new(
                format!("{name}: speed-up on {threads} threads"),
                times[0] / time,
                "x",
            ));
        }
        // The share that would give this speed-up by Amdahl's law. Waiting for memory counts as serial.
        let (left, ideal) = (times[times.len() - 1] / times[0], 1.0 / cores as f64);
        let serial = ((left - ideal) / (1.0 - ideal)).clamp(0.0, 1.0);
        figures.push(Figure::new(format!("{name}: serial share"), 100.0 * serial, "%"));
    }
    for threads in [1, THREADS] {
        let case = |fuse| {
            pipeline(
                Simulation::builder().threads(threads).fuse(fuse),
                Workload::Pipeline.entities(),
            )
        };
        let times = frames(vec![case(false), case(true)], once)?;
        figures.push(Figure::new(
            format!("pipeline: speed-up by fusing, on {threads}"),
            times[0] / times[1],
            "x",
        ));
    }
    Ok(figures)
}
