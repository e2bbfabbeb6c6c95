use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;

#[observer(add = Dead)]
fn whole_world(_world: &mut World) {} // error

#[observer(remove = Dead)]
fn aliasing(_own: &mut Position, _seen: &Position) {} // error

fn main() {
    let _ = Simulation::builder().add::<whole_world>();
    let _ = Simulation::builder().add::<aliasing>();
}
