use mass::prelude::*;

#[derive(SharedFragment)]
#[mass(key, const, cosmetic)] // error
struct Palette(u8);

#[derive(Fragment)]
#[mass(cosmetic, cosmetic_when = true)] // error
struct Tint(f32);

#[derive(Fragment)]
struct Look {
    #[mass(cosmetic)] // error
    _shade: f32,
}

fn main() {}
