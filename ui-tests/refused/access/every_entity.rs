use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn also_writes(_all: Entities, _own: &mut Position) {} // error

#[processor]
fn only_reads(_all: Entities, _own: &Position, _commands: &mut Commands) {}

fn main() {}
