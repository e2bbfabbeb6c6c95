use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Fragment)]
struct Velocity(f32);
#[derive(SharedFragment)]
struct Gait(#[mass(key)] f32);
#[derive(Subsystem)]
struct Score(u32);
#[derive(Subsystem)]
#[mass(game_thread)]
struct Window;

#[processor(parallel)]
fn writes_subsystem(_: &Position, _score: &mut Score) {} // error

#[processor(parallel)]
fn reads_exclusive_subsystem(_: &Position, _score: &Score) {} // error

#[processor(parallel)]
fn reads_game_thread_subsystem(_: &Position, _window: &Window) {} // error

#[processor(parallel)]
fn writes_shared(_: &Position, _gait: &mut Gait) {} // error

#[processor(parallel)]
fn local(_: &Position, _calls: Local<u32>) {} // error

#[processor(parallel)]
fn writing_query(_: &Position, _others: Query<&mut Velocity>) {} // error

#[processor(parallel)]
fn world(_world: &mut World) {} // error

#[processor(after = (writes_subsystem, reads_exclusive_subsystem, reads_game_thread_subsystem, writes_shared, local, writing_query, world))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<writes_subsystem>();
    let _ = Simulation::builder().add::<reads_exclusive_subsystem>();
    let _ = Simulation::builder().add::<reads_game_thread_subsystem>();
    let _ = Simulation::builder().add::<writes_shared>();
    let _ = Simulation::builder().add::<local>();
    let _ = Simulation::builder().add::<writing_query>();
    let _ = Simulation::builder().add::<world>();
}
