use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Subsystem)]
struct Score(u32);

#[derive(Bundle)]
struct Walker {
    position: Position,
    speed: f32, // error
}

#[derive(Bundle)]
struct Scored(Score); // error

#[derive(Bundle)]
enum Either { // error
    Here(Position),
}

#[derive(Bundle)]
struct Noisy(Position); // error

impl Drop for Noisy {
    fn drop(&mut self) {}
}

fn main() {
    let mut world = World::new();
    world.spawn(Walker { position: Position(0.0), speed: 1.0 });
    world.spawn(Either::Here(Position(0.0)));
}
