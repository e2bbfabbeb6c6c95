//! Mutated files for every parser: none may panic, hang, or hold much memory.
//!
//! Each test tries a few hundred inputs, or as many as `MASS_FUZZ_INPUTS` says; `.ci/soak` asks for
//! a million. Replication's messages have theirs in `tests/replication`.

mod ceiling;
#[allow(dead_code)]
#[path = "../gameplay/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../gameplay/level.rs"]
mod level;
#[allow(dead_code)]
#[path = "../rollback/game.rs"]
mod lockstep_game;
mod mutate;
#[allow(dead_code)]
#[path = "../snapshots/sample.rs"]
mod sample;
mod sessions;
mod targets;

use mass::Random;

fn inputs() -> usize {
    std::env::var("MASS_FUZZ_INPUTS").map_or(300, |it| it.parse().unwrap())
}

/// `parse` says whether it has accepted the input. Some of those are mutated further.
fn fuzz(seeds: &[&[u8]], mut parse: impl FnMut(&[u8]) -> bool) {
    let inputs = inputs();
    for seed in seeds {
        assert!(parse(seed), "the seed is refused: {}", seed.escape_ascii());
    }
    let mut corpus: Vec<Vec<u8>> = seeds.iter().map(|seed| seed.to_vec()).collect();
    let (mut random, mut accepted) = (Random::new(1), 0);
    for _ in 0..inputs {
        let input = Culprit(mutate::mutate(&corpus, &mut random));
        if ceiling::within(|| parse(&input.0)) {
            accepted += 1;
            if corpus.len() < 4 * seeds.len() {
                corpus.push(input.0.clone());
            } else if input.0.len() < 16 << 10 {
                let place = seeds.len() + random.below(3 * seeds.len());
                corpus[place].clone_from(&input.0);
            }
        }
    }
    println!("{accepted} of {inputs} inputs were accepted");
    assert!(accepted > 0 && accepted < inputs);
}

struct Culprit(Vec<u8>);

impl Drop for Culprit {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the input was b\"{}\"", self.0.escape_ascii());
        }
    }
}
