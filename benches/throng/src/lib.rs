//! Two thousand processors that do nothing, to measure what the scheduler spends on them.

use mass::prelude::*;

#[derive(Subsystem, Default)]
pub struct Runs(pub usize);

#[derive(ProcessorGroup)]
pub struct Early;

#[derive(ProcessorGroup)]
#[mass(after = Early)]
pub struct Late;

#[processor(group = Early)]
fn early<const A: u32, const B: u32, const C: u32>(runs: &mut Runs) {
    runs.0 += 1;
}

#[processor(group = Late)]
fn late<const A: u32, const B: u32, const C: u32>() {}

/// The two ways to add one processor.
#[derive(Clone, Copy)]
pub struct Adder {
    pub to_builder: fn(SimulationBuilder) -> SimulationBuilder,
    pub to_simulation: fn(&mut Simulation) -> Result<(), mass::Error>,
}

impl Adder {
    const fn of<P: Processor>() -> Self {
        Self { to_builder: SimulationBuilder::add::<P>, to_simulation: Simulation::add::<P> }
    }
}

fn ten<const A: u32, const B: u32>(all: &mut Vec<Adder>) {
    workloads::for_each_bit!(C => all.extend([Adder::of::<late<A, B, C>>(), Adder::of::<early<A, B, C>>()]));
}

/// By turns one of each group. Those of `Early` count their runs, and so all conflict.
pub fn all() -> Vec<Adder> {
    let mut all = Vec::new();
    workloads::for_each_bit!(A => workloads::for_each_bit!(B => ten::<A, B>(&mut all)));
    all
}
