use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn plain(_: &'static Position) {} // error

#[processor]
fn optional(_: Option<&'static mut Position>) {} // error

#[processor]
fn query(_: Query<'static, &Position>) {} // error

#[processor(after = (plain, optional, query))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<plain>();
    let _ = Simulation::builder().add::<optional>();
    let _ = Simulation::builder().add::<query>();
}
