use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Signal)]
struct Hit(f32);
#[derive(Signal)]
struct Heal;

#[processor]
fn without_on(_hits: Received<Hit>) {} // error

#[processor(on = Heal)]
fn on_another(_hits: Received<Hit>) {} // error

#[processor]
fn as_data(_hit: &Hit) {} // error

#[processor(on = Hit)]
fn whole_world(_world: &mut World) {} // error

#[processor(on = Hit)]
fn with_slices(_positions: &[Position], _hits: Received<Hit>) {} // error

#[processor]
fn not_a_signal(_: Received<Position>) {} // error

#[processor(after = (without_on, on_another, as_data, whole_world, with_slices))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<without_on>();
    let _ = Simulation::builder().add::<on_another>();
    let _ = Simulation::builder().add::<as_data>();
    let _ = Simulation::builder().add::<whole_world>();
    let _ = Simulation::builder().add::<with_slices>();
}
