use mass::prelude::*;

#[processor(name = game::walk)] // error
fn unquoted() {}

#[processor(name = "my-game::walk")] // error
fn not_a_path() {}

#[processor(name = "game::")] // error
fn unfinished() {}

#[processor(name = "game::walk<u8>")] // error
fn with_arguments() {}

fn main() {}
