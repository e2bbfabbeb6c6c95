//! Timing. The libraries take turns, so a change in the machine's speed reaches all of them alike.

use std::time::Instant;

use anyhow::Result;
use workloads::{Case, Library, Workload, witness};

use crate::resident;
use crate::rows::Row;

#[derive(Clone, Copy, Default)]
pub(crate) struct Sampling {
    /// One run, for the checksum.
    pub(crate) once: bool,
    /// Every library pays for the first touch of each page that it allocates.
    pub(crate) cold_heap: bool,
}

struct Contestant {
    name: &'static str,
    case: Box<dyn Case>,
    samples_ns: Vec<f64>,
    witnessed: u64,
}

impl Contestant {
    fn sample(&mut self, runs: u32, sampling: Sampling) {
        self.case.prepare();
        if sampling.cold_heap {
            resident::release_free_memory();
        }
        let start = Instant::now();
        for _ in 0..runs {
            self.case.run();
        }
        self.samples_ns.push(start.elapsed().as_nanos() as f64 / f64::from(runs));
    }
}

/// One row for each library that has this workload.
pub(crate) fn workload(
    workload: Workload,
    libraries: &[Library],
    sampling: Sampling,
) -> Result<Vec<Row>> {
    if workload == Workload::Memory {
        return libraries
            .iter()
            .filter_map(|library| resident::row(library.name).transpose())
            .collect();
    }
    let set_up = |library: &Library| {
        let case = (library.case)(workload)?;
        Some(Contestant { name: library.name, case, samples_ns: Vec::new(), witnessed: 0 })
    };
    let mut contestants: Vec<_> = libraries.iter().filter_map(set_up).collect();

    // The first run is watched, and doubles as the warm-up.
    for contestant in &mut contestants {
        contestant.witnessed = witness::watch(|| contestant.sample(1, sampling));
    }
    if !sampling.once {
        take_turns(workload, &mut contestants, sampling);
    }

    let row = |mut contestant: Contestant| Row {
        workload,
        library: contestant.name.to_owned(),
        median: median(&mut contestant.samples_ns),
        checksum: contestant.case.checksum().wrapping_add(contestant.witnessed),
    };
    Ok(contestants.into_iter().map(row).collect())
}

fn take_turns(workload: Workload, contestants: &mut [Contestant], sampling: Sampling) {
    let plan = workload.plan();
    for contestant in &mut *contestants {
        contestant.samples_ns.clear();
    }
    for _ in 0..plan.turns {
        for contestant in &mut *contestants {
            for _ in 0..plan.samples {
                contestant.sample(plan.runs, sampling);
            }
        }
    }
    for contestant in contestants {
        contestant.case.prepare();
        contestant.witnessed += witness::watch(|| contestant.case.run());
    }
}

/// The middle one of at least one sample.
pub fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

#[cfg(test)]
mod tests {
    use workloads::repeating;

    use super::*;
    use crate::rows::agree;

    #[test]
    fn skipped_work_shows_even_when_the_world_ends_the_same() {
        let honest = Library {
            name: "honest",
            case: |_| Some(repeating((), |(), round| witness::record(|| round.into()), |()| 7)),
        };
        let idle = Library { name: "idle", case: |_| Some(repeating((), |(), _| {}, |()| 7)) };
        for once in [true, false] {
            let sampling = Sampling { once, cold_heap: false };
            assert!(agree(&workload(Workload::AddRemove, &[honest, honest], sampling).unwrap()));
            assert!(!agree(&workload(Workload::AddRemove, &[honest, idle], sampling).unwrap()));
        }
    }
}
