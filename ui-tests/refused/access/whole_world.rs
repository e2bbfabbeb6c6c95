use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn beside_a_fragment(_world: &mut World, _position: &Position) {} // error

#[processor]
fn beside_a_query(_all: Query<&Position>, _world: &mut World) {} // error

#[processor]
fn beside_commands(_world: &mut World, _commands: &mut Commands) {} // error

#[processor]
fn commands_twice(_one: &mut Commands, _other: &mut Commands) {} // error

#[processor(after = (beside_a_fragment, beside_a_query, beside_commands, commands_twice))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<beside_a_fragment>();
    let _ = Simulation::builder().add::<beside_a_query>();
    let _ = Simulation::builder().add::<beside_commands>();
    let _ = Simulation::builder().add::<commands_twice>();
}
