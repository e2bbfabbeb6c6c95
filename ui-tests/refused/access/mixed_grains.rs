use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Fragment)]
struct Velocity(f32);

#[processor]
fn walk(_position: &mut Position, _velocities: &[Velocity]) {} // error

#[processor]
fn handle(_positions: &[Position], _entity: Entity) {} // error

#[processor]
fn in_a_query(_movers: Query<(&mut [Position], &Velocity)>) {} // error

#[processor(after = (walk, handle, in_a_query))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
    let _ = Simulation::builder().add::<handle>();
    let _ = Simulation::builder().add::<in_a_query>();
}
