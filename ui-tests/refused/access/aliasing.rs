use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Subsystem)]
struct Score(u32);
type Seen<'a> = &'a Position;

#[processor]
fn plain(_own: &mut Position, _seen: &Position) {} // error

#[processor]
fn twice(_one: &mut Position, _other: &mut Position) {} // error

#[processor]
fn aliased(_own: &mut Position, _seen: Seen) {} // error

#[processor]
fn optional(_own: &mut Position, _seen: Option<&Position>) {} // error

#[processor]
fn sliced(_own: &mut [Position], _seen: &[Position]) {} // error

#[processor]
fn subsystem(_seen: &Score, _own: &mut Score) {} // error

#[processor]
fn configured(
    #[cfg(any())] _gone: Entity,
    _own: &mut Position,
    _seen: &Position, // error
    _: &Time,
) {
}

#[processor(after = (plain, twice, aliased, optional, sliced, subsystem, configured))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<plain>();
    let _ = Simulation::builder().add::<twice>();
    let _ = Simulation::builder().add::<aliased>();
    let _ = Simulation::builder().add::<optional>();
    let _ = Simulation::builder().add::<sliced>();
    let _ = Simulation::builder().add::<subsystem>();
    let _ = Simulation::builder().add::<configured>();
}
