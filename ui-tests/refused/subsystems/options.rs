use mass::prelude::*;

#[derive(Subsystem)]
#[mass(thread_safe_write)] // error
struct Score;

#[derive(Subsystem)]
#[mass(thread_safe_read, game_thread)] // error
struct Window;

#[derive(Subsystem)]
#[mass(threadsafe_read)] // error
struct Grid;

#[processor(parallel)]
fn count(_: Entity, _: Concurrent<Score>, _: &Grid) {}

#[processor(after = count)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<count>();
}
