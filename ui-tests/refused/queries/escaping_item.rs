use mass::prelude::*;

#[derive(SharedFragment)]
struct Gait(#[mass(key)] f32);

fn main() {
    let mut world = World::new();
    let mut kept = Vec::new();
    world.query_mut::<&mut Gait>().for_each(|gait| kept.push(gait)); // error
}
