use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;

#[derive(Fragment, Clone)]
#[mass(tracked)] // error
struct Health(u32);

#[derive(Tag)]
#[mass(tracked)] // error
struct Stunned;

#[processor]
fn untracked(_entity: Entity, _new: Added<Position>) {} // error

#[processor]
fn of_a_tag(_entity: Entity, _new: Added<Dead>) {} // error

fn main() {}
