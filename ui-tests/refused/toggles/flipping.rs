use mass::prelude::*;

#[derive(Tag)]
struct Dead;
#[derive(Tag)]
#[mass(toggle)]
struct Stunned;
#[derive(Fragment)]
struct Position(f32);
#[derive(ChunkFragment, Default)]
struct Bounds(f32);

#[derive(Fragment)]
#[mass(toggle)] // error
struct Speed(f32);

#[processor]
fn plain_tag(_dead: Toggle<Dead>) {} // error

#[processor]
fn twice(_one: Toggle<Stunned>, _other: Toggle<Stunned>) {} // error

#[processor(parallel)]
fn of_others(_position: &Position, _others: Query<Toggle<Stunned>>) {} // error

#[processor]
fn while_it_is_read(_own: Toggle<Stunned>, _others: Query<Entity, With<Stunned>>) {} // error

#[processor]
fn a_chunk_has_both(_one: Query<&mut Bounds, With<Stunned>>, _other: Query<&mut Bounds, Without<Stunned>>) {} // error

#[processor]
fn disjoint(_one: Query<&mut Position, With<Stunned>>, _other: Query<&mut Position, Without<Stunned>>) {}

fn main() {}
