use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
async fn load(_: &Position) {} // error

#[processor]
unsafe fn peek(_: &Position) {} // error

#[processor]
fn any(_: &impl Fragment) {} // error

#[processor(after = (load, peek, any))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<load>();
    let _ = Simulation::builder().add::<peek>();
    let _ = Simulation::builder().add::<any>();
}
