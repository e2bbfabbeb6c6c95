use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;
#[derive(SharedFragment)]
#[mass(const)]
struct Species(#[mass(key)] u8);
struct Health;

fn main() {
    let mut world = World::new();
    world.query::<&Dead>(); // error
    world.query_mut::<&mut Species>(); // error
    world.query_mut::<(Entity, &Health)>(); // error
    world.query::<&Position>().filtered::<Dead>(); // error
}
