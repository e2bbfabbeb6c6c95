use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);
#[derive(Tag)]
struct Dead;
#[derive(Subsystem)]
struct Score(u32);

#[processor]
fn contradiction(_: Entity, _: With<Dead>, _: Without<Dead>) {} // error

#[processor]
fn excludes_its_data(_: Query<&Position, Without<Position>>) {} // error

#[processor]
fn nothing_to_filter(_: &Time, _: With<Dead>) {} // error

#[processor]
fn beside_a_query(_: Query<&Position>, _: Without<Dead>) {} // error

#[processor]
fn on_a_subsystem(_: Entity, _: With<Score>) {} // error

#[processor]
fn changed_tag(_: Entity, _: Changed<Dead>) {} // error

#[processor(after = (contradiction, excludes_its_data, nothing_to_filter, beside_a_query, on_a_subsystem, changed_tag))]
fn later() {}

fn main() {
    let _ = Simulation::builder().add::<contradiction>();
    let _ = Simulation::builder().add::<excludes_its_data>();
    let _ = Simulation::builder().add::<nothing_to_filter>();
    let _ = Simulation::builder().add::<beside_a_query>();
    let _ = Simulation::builder().add::<on_a_subsystem>();
    let _ = Simulation::builder().add::<changed_tag>();
}
