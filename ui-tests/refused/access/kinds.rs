use mass::prelude::*;

#[derive(Tag)]
struct Dead;
#[derive(SharedFragment)]
struct Gait(#[mass(key)] f32);
#[derive(SharedFragment)]
#[mass(const)]
struct Species(#[mass(key)] u8);
#[derive(Subsystem)]
struct Score(u32);

#[processor]
fn writes_const(_: &mut Species) {} // error

#[processor]
fn writes_const_in_a_query(_: Query<&mut Species>) {} // error

#[processor]
fn reads_tag(_: &Dead) {} // error

#[processor]
fn reads_tag_in_a_query(_: Query<(Entity, Option<&Dead>)>) {} // error

#[processor]
fn slice_of_shared(_: &[Gait]) {} // error

#[processor]
fn subsystem_in_a_query(_: Query<(Entity, &Score)>) {} // error

#[processor(after = (writes_const, writes_const_in_a_query, reads_tag, reads_tag_in_a_query, slice_of_shared, subsystem_in_a_query))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<writes_const>();
    let _ = Simulation::builder().add::<writes_const_in_a_query>();
    let _ = Simulation::builder().add::<reads_tag>();
    let _ = Simulation::builder().add::<reads_tag_in_a_query>();
    let _ = Simulation::builder().add::<slice_of_shared>();
    let _ = Simulation::builder().add::<subsystem_in_a_query>();
}
