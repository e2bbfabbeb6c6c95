use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn walk(_: &mut Positon) {} // error

#[processor(after = walk)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
}
