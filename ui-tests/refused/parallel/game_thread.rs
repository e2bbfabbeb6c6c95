use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor(parallel, game_thread)] // error
fn walk(_: &mut Position) {}

#[processor(after = walk)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
}
