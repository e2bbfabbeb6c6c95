use clap::Parser;

use crate::{Flags, validate};

fn quickly(arguments: &str) -> anyhow::Result<()> {
    validate(&Flags::parse_from(format!("validate --quick --seeds 1 {arguments}").split(' ')))
}

#[test]
fn one_person_keeps_their_speed() {
    quickly("alone").unwrap();
}

#[test]
fn everyone_gets_round_a_corner() {
    quickly("corner").unwrap();
}

#[test]
fn speed_falls_with_density_as_weidmann_found() {
    let folder = tempfile::tempdir().unwrap();
    let plot = folder.path().join("curve.svg");
    let flags = Flags::parse_from(["validate", "--quick", "--seeds=1", "periodic"]);
    validate(&Flags { plot: plot.clone(), ..flags }).unwrap();
    assert!(std::fs::read_to_string(plot).unwrap().contains("#1565c0"));
}

#[test]
fn a_door_lets_a_real_flow_through() {
    quickly("door").unwrap();
}

#[test]
fn half_the_doors_take_twice_the_time() {
    quickly("hall").unwrap();
}

#[test]
fn people_on_a_circle_swap_sides() {
    quickly("circle").unwrap();
}

#[test]
fn two_streams_pass_each_other() {
    quickly("streams").unwrap();
}

#[test]
fn an_opening_lets_through_as_many_as_were_measured() {
    quickly("openings held-out").unwrap();
}

#[test]
fn packed_crowds_pass_each_other_without_a_jam() {
    quickly("counterflow").unwrap();
}

#[test]
fn people_who_walk_through_each_other_fall_short() {
    let error = quickly("streams --set avoidance=false").unwrap_err();
    assert_eq!(error.to_string(), "these fall short: streams (% of frames overlapping)");
}
