use mass::prelude::*;

#[derive(SharedFragment)]
struct Gait {
    #[mass(key)]
    speed: f32,
    stride: f32, // error
}

#[derive(SharedFragment)]
struct Team(u8); // error

#[derive(SharedFragment)]
struct Mesh(#[mass(key, skip)] u32); // error

#[derive(SharedFragment)]
struct Colour(#[mass(keys)] u32); // error

#[processor]
fn walk(_: &Gait, _: &Team, _: &Mesh, _: &Colour) {}

#[processor(after = walk)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
}
