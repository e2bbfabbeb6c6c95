use mass::prelude::*;

#[derive(Fragment)]
struct Height {
    #[mass(index)]
    metres: f32, // error
}

#[derive(Fragment)]
struct Player {
    #[mass(index, primary_index)] // error
    name: String,
}

#[derive(Fragment)]
enum Order {
    Follow(#[mass(index)] u32), // error
}

#[derive(SharedFragment)]
struct Team(#[mass(key, index)] u8); // error

#[processor]
fn look(_: &Height, _: &Player, _: &Order, _: &Team) {}

#[processor(after = look)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<look>();
}
