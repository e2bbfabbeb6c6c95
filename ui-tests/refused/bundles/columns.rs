use mass::prelude::*;

#[derive(Fragment, Clone, Copy)]
struct Height(f32);

fn main() {
    let heights = vec![Height(1.0)];
    let _ = World::new().extend_from_columns((&heights,)); // error
}
