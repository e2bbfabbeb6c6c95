//! What a gaze turns to, and how fast.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Gaze, GazeRequests, GazeTarget, MoveTarget};

use crate::cast::*;

fn looker(fields: &str) -> (Simulation, Entity) {
    let mut sim = simulation(catalog().config_toml("agent", &format!("look_at = {{ {fields} }}")));
    let agent = put(&mut sim, "agent", 0.0, 0.0);
    (sim, agent)
}

fn requests(sim: &mut Simulation, agent: Entity) -> &mut GazeRequests {
    sim.world_mut().get_mut(agent).unwrap()
}

/// The gaze in whole degrees, after that many more seconds.
fn degrees(sim: &mut Simulation, agent: Entity, seconds: f32) -> i32 {
    run(sim, seconds);
    let direction = sim.world().get::<Gaze>(agent).unwrap().direction();
    assert!(direction.is_normalized());
    direction.to_angle().to_degrees().round() as i32
}

fn point(x: f32, y: f32) -> GazeTarget {
    GazeTarget::Point(Vec2::new(x, y))
}

#[test]
fn the_gaze_turns_the_short_way_at_its_rate_and_does_not_overshoot() {
    let (mut sim, agent) = looker("turn_rate = 40");
    requests(&mut sim, agent).set(0, 0, point(0.0, -5.0));
    assert_eq!([1.0; 4].map(|seconds| degrees(&mut sim, agent, seconds)), [-40, -80, -90, -90]);
}

#[test]
fn it_turns_right_round_at_any_rate() {
    for rate in [30.0, 720.0, 1440.0, 1e30] {
        let (mut sim, agent) = looker(&format!("turn_rate = {rate:e}"));
        assert_eq!(degrees(&mut sim, agent, DT), 0);
        requests(&mut sim, agent).set(0, 0, point(-5.0, 0.0));
        sim.tick(0.0).unwrap();
        assert_eq!(degrees(&mut sim, agent, 0.0), 0);
        assert_eq!(degrees(&mut sim, agent, 6.0).abs(), 180);
    }
}

#[test]
fn the_highest_priority_wins_and_then_the_latest() {
    let (mut sim, agent) = looker("");
    requests(&mut sim, agent).set(1, 5, point(0.0, 1.0));
    requests(&mut sim, agent).set(2, 1, point(0.0, -1.0));
    assert_eq!(degrees(&mut sim, agent, 2.0), 90);
    requests(&mut sim, agent).set(3, 5, point(1.0, 1.0));
    for (key, expected) in [(3, 45), (1, 90), (2, -90), (9, 0)] {
        assert_eq!(degrees(&mut sim, agent, 2.0), expected);
        requests(&mut sim, agent).withdraw(key);
    }
}

#[test]
fn it_follows_an_entity_and_falls_back_when_that_is_gone() {
    let (mut sim, agent) = looker("");
    let bird = sim.world_mut().spawn(Transform::at(Vec3::Y));
    requests(&mut sim, agent).set(0, 0, point(1.0, -1.0));
    requests(&mut sim, agent).set(1, 1, GazeTarget::Entity(bird));
    assert_eq!(degrees(&mut sim, agent, 2.0), 90);
    sim.world_mut().get_mut::<Transform>(bird).unwrap().position.x = -1.0;
    assert_eq!(degrees(&mut sim, agent, 2.0), 135);
    sim.world_mut().despawn(bird).unwrap();
    sim.world_mut().spawn(Transform::at(Vec3::Y));
    assert_eq!(degrees(&mut sim, agent, 2.0), -45);
}

#[test]
fn a_target_without_a_direction_is_passed_over() {
    let (mut sim, agent) = looker("");
    for target in [GazeTarget::Entity(agent), point(0.0, 0.0), point(f32::NAN, 1.0)] {
        requests(&mut sim, agent).set(0, 0, target);
        assert_eq!(degrees(&mut sim, agent, 1.0), 0);
    }
}

#[test]
fn without_a_request_it_looks_along_the_path() {
    let (mut sim, agent) = looker("");
    sim.world_mut().insert(agent, MoveTarget::to(Vec2::new(3.0, 3.0))).unwrap();
    assert_eq!(degrees(&mut sim, agent, 1.0), 45);
    sim.world_mut().insert(agent, MoveTarget::stand(Vec2::new(3.0, 3.0))).unwrap();
    assert_eq!(degrees(&mut sim, agent, 1.0), 0);
}

#[test]
fn random_glances_go_to_both_sides_within_their_angle_and_last() {
    let (mut sim, agent) =
        looker("idle = 'random', glance_angle = 30, glance_time = 2, turn_rate = 9999");
    let mut seen: Vec<_> = (0..1600).map(|_| degrees(&mut sim, agent, DT)).collect();
    seen.dedup();
    assert!((85..115).contains(&seen.len()), "{} glances in 200 s", seen.len());
    let (least, most) = (*seen.iter().min().unwrap(), *seen.iter().max().unwrap());
    assert!((-30..-25).contains(&least) && (26..=30).contains(&most), "{least} to {most}");
}

#[test]
fn a_task_holds_the_gaze_while_its_state_lasts() {
    let tree = "
        evaluators.friend.my_friend = true
        tasks = [{ look_at.target.point = [0, -1] }]
        [[states]]
        name = 'greet'
        tasks = [{ look_at = { target.value = 'friend', priority = 1 } }]
        transitions = [{ on = 'Bell', to = 'next' }]
        [[states]]
        name = 'alone'";
    let (mut sim, agent) = one_agent("look_at = true", tree);
    let friend = sim.world_mut().spawn(Transform::at(Vec3::Y));
    sim.world_mut().insert(agent, Friend(Some(friend))).unwrap();
    assert_eq!(degrees(&mut sim, agent, 2.0), 90);
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(degrees(&mut sim, agent, 2.0), -90);
}

#[test]
fn after_loading_a_live_target_is_the_same_and_a_dead_one_is_still_dead() {
    let (mut sim, agent) = looker("");
    let [live, dead] = [Vec3::Y, Vec3::NEG_Y].map(|it| sim.world_mut().spawn(Transform::at(it)));
    requests(&mut sim, agent).set(0, 0, GazeTarget::Entity(live));
    requests(&mut sim, agent).set(1, 1, GazeTarget::Entity(dead));
    sim.world_mut().despawn(dead).unwrap();
    let (mut loaded, _) = looker("");
    loaded.load_bytes(&sim.to_bytes(mass::SnapshotFormat::Json).unwrap()).unwrap();
    loaded.world_mut().spawn(Transform::at(Vec3::NEG_Y));
    assert_eq!(degrees(&mut loaded, agent, 2.0), 90);
}
