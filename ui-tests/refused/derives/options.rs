use mass::prelude::*;

#[derive(Fragment)]
#[mass(uniqe)] // error
struct Camera;

#[derive(Fragment)]
#[mass(const)] // error
struct Mass(f32);

#[derive(Fragment)]
#[mass(index)] // error
struct Team(u8);

#[derive(Fragment)]
#[mass] // error
struct Bare;

#[derive(Fragment)]
struct Gait(#[mass(key)] f32); // error

#[processor]
fn look(_: &Camera, _: &Mass, _: &Team, _: &Bare, _: &Gait) {}

#[processor(after = look)]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<look>();
}
