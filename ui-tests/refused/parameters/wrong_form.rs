use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn by_value(_position: Position) {} // error

#[processor]
fn number(_: &Position, _dt: f32) {} // error

#[processor]
fn reads_world(_world: &World) {} // error

#[processor]
fn writes_time(_time: &mut Time) {} // error

#[processor]
fn borrows_query(_all: &Query<&Position>) {} // error

#[processor]
fn data_as_filter(_all: Query<Entity, &Position>) {} // error

#[processor]
fn query_by_value(_all: Query<(Entity, Position)>) {} // error

#[processor]
fn optional_tuple(_: Option<(&Position, Entity)>) {} // error

struct Cache;

#[processor]
fn local_without_default(_cache: Local<Cache>) {} // error

#[processor(after = (by_value, number, reads_world, writes_time, borrows_query, data_as_filter, local_without_default))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<by_value>();
    let _ = Simulation::builder().add::<number>();
    let _ = Simulation::builder().add::<reads_world>();
    let _ = Simulation::builder().add::<writes_time>();
    let _ = Simulation::builder().add::<borrows_query>();
    let _ = Simulation::builder().add::<data_as_filter>();
    let _ = Simulation::builder().add::<local_without_default>();
}
