use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Fragment)]
struct Velocity(f32);
#[derive(Tag)]
struct Dead;
#[derive(SharedFragment)]
struct Gait(#[mass(key)] f32);

#[processor]
fn two(_all: Query<&mut Position>, _dead: Query<&Position, With<Dead>>) {} // error

#[processor]
fn neighbours(_own: &mut Position, _others: Query<&Position>) {} // error

#[processor]
fn inside_one(_both: Query<(&mut Position, &Position)>) {} // error

#[processor]
fn option_proves_nothing(
    _any: Query<(&mut Position, Option<&Velocity>)>,
    _still: Query<&mut Position, Without<Velocity>>, // error
) {
}

#[processor]
fn any_of_proves_nothing(
    _any: Query<&mut Position, AnyOf<(Dead, Velocity)>>,
    _living: Query<&mut Position, Without<Dead>>, // error
) {
}

#[processor]
fn shared(_dead: Query<&mut Gait, With<Dead>>, _living: Query<&mut Gait, Without<Dead>>) {} // error

#[processor(after = (two, neighbours, inside_one, option_proves_nothing, any_of_proves_nothing, shared))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<two>();
    let _ = Simulation::builder().add::<neighbours>();
    let _ = Simulation::builder().add::<inside_one>();
    let _ = Simulation::builder().add::<option_proves_nothing>();
    let _ = Simulation::builder().add::<any_of_proves_nothing>();
    let _ = Simulation::builder().add::<shared>();
}
