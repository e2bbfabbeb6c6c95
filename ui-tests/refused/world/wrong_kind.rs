use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;
#[derive(SharedFragment)]
#[mass(const)]
struct Species(#[mass(key)] u8);
#[derive(Subsystem)]
struct Score(u32);
struct Health;

fn main() {
    let mut world = World::new();
    let entity = world.spawn((Position(0.0), Health)); // error
    world.insert(entity, Score(0)).unwrap(); // error
    world.get::<Dead>(entity); // error
    world.get_mut::<Species>(entity); // error
    world.insert_subsystem(Position(0.0)); // error
    let _ = Simulation::builder().add::<Position>(); // error
}
