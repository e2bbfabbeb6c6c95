use mass::prelude::*;

#[processor(phase)] // error
fn no_value() {}

#[processor(parallel = true)] // error
fn flag_with_value(_: Entity) {}

#[processor(phase = PrePhysics, phase = FrameEnd)] // error
fn twice() {}

#[processor(phase = PrePhysics | FrameEnd)] // error
fn two_phases() {}

#[processor(after = "twice")] // error
fn quoted() {}

#[processor(after(twice))] // error
fn called() {}

#[processor(after = (no_value, flag_with_value, twice, two_phases, quoted, called))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<no_value>();
    let _ = Simulation::builder().add::<flag_with_value>();
    let _ = Simulation::builder().add::<twice>();
    let _ = Simulation::builder().add::<two_phases>();
    let _ = Simulation::builder().add::<quoted>();
    let _ = Simulation::builder().add::<called>();
}
