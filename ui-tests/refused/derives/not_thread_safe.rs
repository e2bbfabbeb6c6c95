use mass::prelude::*;

use std::cell::Cell;
use std::rc::Rc;

#[derive(Fragment)]
struct Name(Rc<str>); // error

#[derive(Fragment)]
struct Count(Cell<u32>); // error

#[derive(Signal)]
struct Ping(*const u8); // error

#[processor]
fn greet(_: &Name, _: Query<&mut Count>) {}

fn main() {
    let _ = Simulation::builder().add::<greet>();
}
