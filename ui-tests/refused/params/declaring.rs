use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[derive(Params)]
enum Either<'a> { // error
    Here(&'a Position),
}

#[derive(Params)]
#[mass(parallel)] // error
struct Body<'a>(&'a Position);

#[processor]
fn choose(_: Either, _: Body) {}

fn main() {
    let _ = Simulation::builder().add::<choose>();
}
