use mass::prelude::*;

struct Curve;

#[derive(SharedFragment)]
struct Gait {
    #[mass(key)]
    curve: Curve, // error
}

#[derive(SharedKey)]
struct Route(Vec<Curve>); // error

fn write_speed(_: &f32, _: &mut mass::KeyWriter) {}

#[derive(SharedFragment)]
struct Turn(#[mass(key, with = write_speed)] Curve); // error

#[processor]
fn walk(_: &Gait, _: &Turn) {}

#[processor(after = walk)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<walk>();
}
