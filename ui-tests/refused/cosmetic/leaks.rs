use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
#[mass(toggle)]
struct Stunned;
#[derive(Subsystem)]
struct Score(u32);
#[derive(Fragment)]
#[mass(cosmetic)]
struct Tint(f32);
#[derive(Tag)]
#[mass(cosmetic)]
struct Selected;
#[derive(Subsystem)]
#[mass(cosmetic)]
struct Camera(f32);
#[derive(Signal)]
#[mass(cosmetic)]
struct Flash;

#[processor]
fn by_a_value(_tint: &Tint, _position: &mut Position) {} // error

#[processor]
fn by_a_write(_tint: &mut Tint, _position: &mut Position) {} // error

#[processor]
fn by_a_filter(_selected: With<Selected>, _position: &mut Position) {} // error

#[processor]
fn by_a_query(_selected: Query<Entity, Without<Selected>>, _score: &mut Score) {} // error

#[processor]
fn into_a_toggle(_camera: &Camera, _stunned: Toggle<Stunned>) {} // error

#[processor]
fn into_commands(_camera: &Camera, _commands: &mut Commands) {} // error

#[processor]
fn into_handles(_camera: &Camera, _handles: Reserve) {} // error

#[processor(on = Flash)]
fn by_a_signal(_position: &mut Position) {} // error

#[processor(on = Entered<With<Selected>>)]
fn by_a_group(_position: &mut Position) {} // error

#[observer(add = Selected)]
fn by_an_event(_position: &mut Position) {} // error

#[processor]
fn for_show(_position: &Position, _camera: &Camera, _tint: &mut Tint, _selected: Toggle<Selected>) {}

fn main() {}
