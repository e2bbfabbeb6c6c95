use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

struct Walker;

impl Walker {
    #[processor]
    fn walk(&self, _: &mut Position) {} // error
}

#[processor] // error
struct Burn;

fn main() {
    Walker.walk(&mut Position(0.0));
    let _ = Burn;
}
