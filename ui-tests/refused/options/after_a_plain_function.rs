use mass::prelude::*;

fn walk() {}

#[processor(after = walk)] // error
fn burn() {}

#[processor(after = burn)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<burn>();
}
