use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;

#[observer(add = Dead)]
fn mourn(_: Entity) {}

#[processor(after = Position)] // error
fn after_a_fragment() {}

#[processor(before = (after_a_fragment, mourn))] // error
fn before_an_observer() {}

#[processor(group = after_a_fragment)] // error
fn in_a_processor() {}

#[derive(ProcessorGroup)]
#[mass(after = Dead)] // error
struct Movement;

#[processor(run_if = |dt: &f32| *dt > 0.0)] // error
fn conditional() {}

#[processor(after = (after_a_fragment, before_an_observer, in_a_processor, conditional))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<mourn>();
    let _ = Simulation::builder().add::<after_a_fragment>();
    let _ = Simulation::builder().add::<before_an_observer>();
    let _ = Simulation::builder().add::<in_a_processor>();
    let _ = Simulation::builder().add::<conditional>();
}
