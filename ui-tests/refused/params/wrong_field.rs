use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
struct Health;

#[derive(Params)]
struct Body<'a> {
    position: &'a Position,
    health: &'a Health, // error
}

#[derive(Params)]
struct Owned {
    position: Position, // error
}

#[processor]
fn look(_: Body) {}

#[processor(after = look)]
fn own(_: Owned) {}

fn main() {
    let _ = Simulation::builder().add::<look>().add::<own>();
}
