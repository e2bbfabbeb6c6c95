use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Fragment)]
struct Velocity(f32);

fn main() {
    let world = World::new();
    world.query::<&mut Position>(); // error
    for _ in world.query::<(&Position, Option<&mut Velocity>)>().iter() {} // error
}
