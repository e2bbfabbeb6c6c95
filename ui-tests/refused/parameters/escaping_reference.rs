use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn keep(position: &Position, mut kept: Local<Vec<&'static Position>>) {
    kept.push(position); // error
}

#[processor]
fn defer(position: &Position, commands: &mut Commands) {
    commands.run(move |_| println!("{}", position.0)); // error
}

#[processor(after = (keep, defer))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<keep>();
    let _ = Simulation::builder().add::<defer>();
}
