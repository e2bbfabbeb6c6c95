use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Score(u32);

#[processor(parallel)]
fn count(_: &Position, _score: Concurrent<Score>) {} // error

#[processor]
fn of_a_fragment(_: Entity, _position: Concurrent<Position>) {} // error

#[processor(after = (count, of_a_fragment))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<count>();
    let _ = Simulation::builder().add::<of_a_fragment>();
}
