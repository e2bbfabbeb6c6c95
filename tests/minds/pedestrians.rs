//! Trees of agents that would otherwise roam the lanes.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{LaneDirection, LaneProfile, LaneTags, ZoneShapes, ZoneSpline};

use crate::cast::*;
use crate::object_tasks::{SIT, STOOL};

fn quay(tree: &str) -> (Simulation, Entity) {
    let traits =
        format!("{WALKER}\nlane_following = true\npedestrian = true\nsmart_object_user = true");
    let mut sim = simulation(agents(&traits, tree).config_toml("stool", STOOL));
    let path = LaneProfile::new(2.0).lane(3.0, LaneTags::PEDESTRIAN, LaneDirection::Both);
    let line = ZoneSpline::new("quay", "path", [Vec3::ZERO, Vec3::X * 200.0]);
    let graph = ZoneShapes::default().profile("path", path).spline(line).build().unwrap();
    sim.world_mut().insert_subsystem(graph);
    let agent = put(&mut sim, "agent", 100.0, 0.0);
    (sim, agent)
}

fn assert_roams(sim: &mut Simulation, agent: Entity) {
    let before = position(sim, agent);
    run(sim, 8.0);
    assert!(position(sim, agent).distance(before) > 5.0);
}

#[test]
fn a_pedestrian_stands_while_its_tree_says_so() {
    let (mut sim, agent) = quay(&errand("{ stand = true }, { wait = 5 }"));
    until(&mut sim, agent, "done");
    assert!(position(&sim, agent).distance(Vec2::X * 100.0) < 0.1);
    assert_roams(&mut sim, agent);
}

#[test]
fn a_pedestrian_stays_in_the_slot_that_it_uses() {
    let (mut sim, agent) = quay(&errand(SIT));
    let stool = put(&mut sim, "stool", 108.0, 3.0);
    until(&mut sim, agent, "done");
    assert!(position(&sim, agent).distance(position(&sim, stool)) < 0.2);
    assert_roams(&mut sim, agent);
}
