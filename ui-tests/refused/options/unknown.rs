use mass::prelude::*;

#[processor(phase = PostPhysic)] // error
fn phase() {}

#[processor(phase = Update)] // error
fn far_from_any_phase() {}

#[processor(paralel)] // error
fn option(_: Entity) {}

#[processor(flags = Client | Sever)] // error
fn flag() {}

#[processor(ater = phase)] // error
fn option_with_value() {}

#[processor(add = Dead)] // error
fn option_of_an_observer() {}

#[processor(after = (phase, far_from_any_phase, option, flag, option_with_value, option_of_an_observer))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<phase>();
    let _ = Simulation::builder().add::<far_from_any_phase>();
    let _ = Simulation::builder().add::<option>();
    let _ = Simulation::builder().add::<flag>();
    let _ = Simulation::builder().add::<option_with_value>();
    let _ = Simulation::builder().add::<option_of_an_observer>();
}
