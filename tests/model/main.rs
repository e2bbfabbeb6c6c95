//! Random calls on a world and on a plain model of it, which must agree.
//!
//! The chunks are small, so that chunk edges, relinks and merges come up all the time. A failure
//! prints its seed and its last steps.

mod buffers;
mod check;
mod direct;
mod ledger;
mod model;
mod parts;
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
