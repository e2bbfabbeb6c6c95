use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
type Kept = &'static Position;

#[derive(Params)]
struct Plain(&'static Position); // error

#[derive(Params)]
struct Aliased(Kept); // error

#[processor]
fn look(_: Plain, _: Aliased) {}

#[processor(after = look)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<look>();
}
