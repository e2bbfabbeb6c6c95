//! A plain per-entity processor, to look at its machine code: `.ci/vectorised` prints its loop.

use mass::prelude::*;

#[derive(Fragment)]
struct Position([f32; 3]);

#[derive(Fragment)]
struct Velocity([f32; 3]);

#[processor]
fn advance(position: &mut Position, velocity: &Velocity, time: &Time) {
    for axis in 0..3 {
        position.0[axis] += velocity.0[axis] * time.dt();
    }
}

fn main() -> Result<(), mass::Error> {
    let mut world = World::new();
    let agents = world.spawn_batch((0..1000).map(|_| (Position([0.0; 3]), Velocity([2.0; 3]))));
    world.run::<advance>(0.5)?;
    let Position(place) = world.entity(agents[0])?.get().expect("it was spawned with one");
    println!("{place:?}, computed with {} instructions", mass::Simd::current());
    Ok(())
}
