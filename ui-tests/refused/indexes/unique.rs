use mass::prelude::*;

#[derive(Tag)]
#[mass(unique)] // error
struct Leader;

#[derive(Fragment)]
struct Camera {
    #[mass(unique)] // error
    zoom: f32,
}

fn main() {}
