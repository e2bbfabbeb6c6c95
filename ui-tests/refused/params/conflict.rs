use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[derive(Params)]
struct Body<'a>(&'a mut Position);

#[derive(Params)]
struct Twice<'a>(&'a mut Position, &'a Position);

#[processor]
fn beside(_body: Body, _seen: &Position) {} // error

#[processor]
fn inside(_twice: Twice) {} // error

#[processor(after = (beside, inside))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<beside>();
    let _ = Simulation::builder().add::<inside>();
}
