use mass::prelude::*;

#[derive(Fragment)]
union Bits { // error
    whole: u32,
}

#[derive(ChunkFragment)]
struct Bounds(f32); // error

#[processor]
fn look(_: &Bits, _: &Bounds) {}

#[processor(after = look)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<look>();
}
