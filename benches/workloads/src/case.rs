//! One workload written for one library.

use crate::Workload;

/// A contestant.
#[derive(Clone, Copy)]
pub struct Library {
    pub name: &'static str,
    /// Sets a workload up, or gives `None` where this library has no form of it.
    pub case: fn(Workload) -> Option<Box<dyn Case>>,
}

/// A workload that is set up and ready to be timed.
pub trait Case {
    /// Untimed work before each sample.
    fn prepare(&mut self) {}

    /// The timed work.
    fn run(&mut self);

    /// The sum of the digests of all entities.
    fn checksum(&mut self) -> u64;
}

/// A case that works on one world again and again. `run` is also told the number of the round.
pub fn repeating<W: 'static>(
    world: W,
    run: impl FnMut(&mut W, u32) + 'static,
    checksum: fn(&mut W) -> u64,
) -> Box<dyn Case> {
    Box::new(Repeating { run, world, round: 0, checksum })
}

/// A case that fills a new world each time. Making the empty world and the input, and dropping the
/// last world, are not timed.
pub fn filling<W: 'static, I: 'static>(
    empty: impl FnMut() -> (W, I) + 'static,
    fill: impl FnMut(&mut W, I) + 'static,
    checksum: fn(&mut W) -> u64,
) -> Box<dyn Case> {
    Box::new(Filling { empty, fill, world: None, input: None, checksum })
}

struct Repeating<W, R> {
    // First, so that the queries it holds are dropped before their world.
    run: R,
    world: W,
    round: u32,
    checksum: fn(&mut W) -> u64,
}

impl<W, R: FnMut(&mut W, u32)> Case for Repeating<W, R> {
    fn run(&mut self) {
        self.round += 1;
        (self.run)(&mut self.world, self.round);
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.world)
    }
}

struct Filling<W, I, E, F> {
    empty: E,
    fill: F,
    world: Option<W>,
    input: Option<I>,
    checksum: fn(&mut W) -> u64,
}

impl<W, I, E: FnMut() -> (W, I), F: FnMut(&mut W, I)> Case for Filling<W, I, E, F> {
    fn prepare(&mut self) {
        self.world = None;
        let (world, input) = (self.empty)();
        (self.world, self.input) = (Some(world), Some(input));
    }

    fn run(&mut self) {
        let prepared = self.world.as_mut().zip(self.input.take());
        let (world, input) = prepared.expect("`prepare` comes before each run");
        (self.fill)(world, input);
    }

    fn checksum(&mut self) -> u64 {
        self.world.as_mut().map_or(0, self.checksum)
    }
}
