use mass::prelude::*;

#[derive(Fragment, Tag)] // error
struct Dead;

fn main() {}
