use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn measure(position: &Position) -> f32 { // error
    position.0
}

#[processor]
fn fail() -> Result<(), ()> { // error
    Err(())
}

#[processor(after = (measure, fail))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<measure>();
    let _ = Simulation::builder().add::<fail>();
}
