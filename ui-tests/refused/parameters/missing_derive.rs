use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
struct Health(f32);
struct Armour(f32);
struct Dead;

#[processor]
fn heal(_: &Position, _health: &mut Health) {} // error

#[processor]
fn repair(_: Query<(&Position, &Armour)>) {} // error

#[processor]
fn walk(_: &mut Position, _: Without<Dead>) {} // error

#[processor(after = (heal, repair, walk))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<heal>();
    let _ = Simulation::builder().add::<repair>();
    let _ = Simulation::builder().add::<walk>();
}
