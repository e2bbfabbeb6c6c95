use mass::prelude::*;

#[derive(Tag)]
struct Dead {
    since: f32, // error
}

#[derive(Tag)]
struct Team(u8); // error

#[derive(Tag)]
enum Mood { // error
    Calm,
    Angry,
}

#[processor]
fn walk(_: Entity, _: Without<(Dead, Team, Mood)>) {}

#[processor(after = walk)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
}
