use mass::prelude::*;

#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Score(std::cell::Cell<u32>); // error

#[processor]
fn show(_: &Score) {}

#[derive(Subsystem)]
struct Window(std::rc::Rc<u32>); // error

#[processor]
fn draw(_: &mut Window) {}

#[processor(after = (show, draw))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<show>();
    let _ = Simulation::builder().add::<draw>();
}
