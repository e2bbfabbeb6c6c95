use mass::prelude::*;

#[derive(Tag)]
struct Dead;
struct Asleep;

#[observer]
fn nothing(_: Entity) {} // error

#[observer(added = Dead)] // error
fn misspelled(_: Entity) {}

#[observer(add = Dead, parallel)] // error
fn option_of_a_processor(_: Entity) {}

#[observer(add = Asleep)] // error
fn missing_derive(_: Entity) {}

fn main() {
    let _ = Simulation::builder().add::<nothing>();
    let _ = Simulation::builder().add::<misspelled>();
    let _ = Simulation::builder().add::<option_of_a_processor>();
    let _ = Simulation::builder().add::<missing_derive>();
}
