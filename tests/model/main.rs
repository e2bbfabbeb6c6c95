//! Random calls on a world and on a plain model of it, which must agree.
//!
//! The chunks are small, so that chunk edges, relinks and merges come up all the time. A failure
//! prints its seed and its last steps.

mod buffers;
mod check;
mod direct;
mod injection;
mod ledger;
mod model;
mod parts;
mod schedules;
mod scripts;
mod trial;
mod watch;
mod writes;

use trial::{Features, Trial};

fn run(seeds: std::ops::Range<u64>, chunk_bytes: usize, features: Features) {
    for seed in seeds {
        let mut trial = Trial::new(seed, chunk_bytes, features);
        (0..400).for_each(|_| trial.step());
        trial.check();
        drop(trial);
        assert_eq!(ledger::alive_of_any_type(), 0, "seed {seed} leaks values");
    }
}

#[test]
fn a_world_without_listeners_agrees_with_the_model() {
    run(0..4, 256, Features::Storage);
    run(4..8, 1024, Features::Storage);
}

#[test]
fn observers_groups_indexes_and_relations_agree_with_the_model_in_tiny_chunks() {
    run(100..106, 256, Features::All);
}

#[test]
fn observers_groups_indexes_and_relations_agree_with_the_model_in_chunks_that_grow() {
    run(200..204, 1024, Features::All);
    run(204..206, 8192, Features::All);
}

/// Returns how many panics were injected.
fn run_with_panics(seeds: std::ops::Range<u64>, steps: usize) -> usize {
    let mut panics = 0;
    for seed in seeds {
        let features = if seed % 4 == 0 { Features::Storage } else { Features::All };
        let mut trial = Trial::new(seed, [256, 1024, 8192][seed as usize % 3], features);
        for _ in 0..steps {
            if trial.random.chance(0.15) {
                panics += usize::from(trial.step_with_a_panic());
            } else {
                trial.step();
            }
        }
        trial.check();
        drop(trial);
        assert_eq!(ledger::alive_of_any_type(), 0, "seed {seed} leaks values");
    }
    panics
}

#[test]
fn a_world_stays_whole_after_a_panic_in_any_callback() {
    assert!(run_with_panics(300..306, 400) > 50);
}

#[test]
#[ignore = "a soak; `.ci/soak` runs it"]
fn soak_a_million_steps_with_panics() {
    assert!(run_with_panics(1000..2000, 1000) > 20_000);
}
