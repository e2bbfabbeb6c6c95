use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
type Kept = &'static Position;

#[processor]
fn aliased(_: Kept) {} // error

#[processor]
fn bounded<'a: 'static>(_: &'a Position) {} // error

#[processor(after = aliased)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<aliased>();
}
