use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

#[processor]
fn walk(position: &mut Position) {
    position.0 = "far"; // error
}

fn main() {
    walk(&mut Position(0.0));
    let _ = Simulation::builder().add::<walk>();
}
