use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
struct Hit;
struct Heal;

#[processor(on = Hit)] // error
fn missing_derive(_: Entity) {}

#[processor(on = Position)] // error
fn fragment(_: Entity) {}

#[processor]
fn send(entity: Entity, commands: &mut Commands) {
    commands.signal(entity, Heal); // error
}

#[processor(after = (missing_derive, fragment, send))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<missing_derive>();
    let _ = Simulation::builder().add::<fragment>();
    let _ = Simulation::builder().add::<send>();
}
