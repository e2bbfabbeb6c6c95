use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(SharedFragment)]
struct Gait(#[mass(key)] f32);
#[derive(ChunkFragment, Default)]
struct Bounds(f32);

#[processor]
fn iterates_shared(mut all: Query<(&Position, &mut Gait)>) {
    for _ in all.iter_mut() {} // error
}

#[processor]
fn iterates_chunk(mut all: Query<&mut Bounds>) {
    for _ in all.iter_mut() {} // error
}

#[processor]
fn loops_over_shared(mut all: Query<&mut Gait>) {
    for _ in &mut all {} // error
}

#[processor]
fn spreads_shared(mut all: Query<(&Position, &mut Gait)>) {
    all.par_for_each(|_| {}); // error
}

#[processor(after = (iterates_shared, iterates_chunk, loops_over_shared, spreads_shared))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<iterates_shared>();
    let _ = Simulation::builder().add::<iterates_chunk>();
    let _ = Simulation::builder().add::<loops_over_shared>();
    let _ = Simulation::builder().add::<spreads_shared>();
}
