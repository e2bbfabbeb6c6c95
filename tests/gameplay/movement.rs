//! Steering and integration.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Force, MoveTarget, Movement, MovementTrait, PreferredSpeed, Steering, SteeringTrait, Velocity,
};

use crate::walkers::*;

#[test]
fn an_agent_slows_down_on_arrival_and_does_not_overshoot() {
    let mut sim = street();
    let agent = send(&mut sim, "walker", Vec2::ZERO, vec2(10.0, 0.0));
    let trace = watch(&mut sim, 14.0, |sim| (at(sim, agent).x, speed(sim, agent)));
    let speed_at = |x| trace.iter().find(|it| it.0 >= x).unwrap().1;
    assert!((speed_at(5.0) - 1.25).abs() < 0.01 && speed_at(9.8) < 0.5);
    assert!(trace.iter().all(|it| it.0 <= 10.001));
    let target = get::<MoveTarget>(&sim, agent);
    assert!(!target.is_moving() && target.distance < 0.01);
}

#[test]
fn an_agent_does_not_slow_down_for_a_point_on_the_way() {
    let mut sim = street();
    let agent = put(&mut sim, "walker", Vec2::ZERO);
    set(&mut sim, agent, MoveTarget::via(vec2(10.0, 0.0), 7.0).desired_speed(2.0));
    while at(&sim, agent).x < 9.9 {
        sim.tick(DT).unwrap();
    }
    let target = get::<MoveTarget>(&sim, agent);
    assert!(speed(&sim, agent) > 1.99 && target.is_moving());
    assert!((7.0..7.3).contains(&target.distance));
}

#[test]
fn long_steps_arrive_as_soon_and_come_to_rest() {
    for dt in [0.01, 0.1, 0.4, 0.5, 1.0, 2.5] {
        let mut sim = street();
        let agent = send(&mut sim, "person", Vec2::ZERO, vec2(100.0, 0.0));
        while at(&sim, agent).x < 99.8 && sim.world().time().elapsed() < 100.0 {
            sim.tick(dt).unwrap();
        }
        assert!((79.0..83.0).contains(&sim.world().time().elapsed()), "{dt}");
        (0..500).for_each(|_| sim.tick(dt).unwrap());
        assert!(at(&sim, agent).distance(vec2(100.0, 0.0)) < 0.01 && speed(&sim, agent) < 0.01);
    }
}

#[test]
fn an_agent_turns_round_smoothly_and_then_faces_as_told() {
    let mut sim = street();
    let agent = send(&mut sim, "walker", Vec2::ZERO, vec2(-20.0, 0.0));
    let headings = watch(&mut sim, 3.0, |sim| get::<Transform>(sim, agent).forward);
    assert!(headings.windows(2).all(|it| it[0].distance(it[1]) < 0.14 && it[1].is_normalized()));
    assert!(headings[0].x > 0.9 && headings[89].x < -0.999);

    set(&mut sim, agent, MoveTarget::default().forward(Vec2::Y));
    run(&mut sim, 3.0);
    assert!(get::<Transform>(&sim, agent).forward.y > 0.999 && speed(&sim, agent) < 0.01);
}

#[test]
fn a_new_agent_stays_where_it_is_put() {
    let mut sim = street();
    let place = Transform::at(Vec3::new(3.0, 4.0, 5.0)).turned(30.0);
    let agent = Spawn::of("person").with(place).one(sim.world_mut()).unwrap();
    run(&mut sim, 1.0);
    assert_eq!(get::<Transform>(&sim, agent), place);
}

#[processor(manual, after = Steering, before = Movement)]
fn wind(force: &mut Force) {
    force.0.y += 1.0;
}

#[test]
fn a_force_that_another_processor_adds_lasts_one_frame() {
    let mut sim = builder().add::<wind>().build().unwrap();
    let puck = put(&mut sim, "puck", Vec2::ZERO);
    set(&mut sim, puck, Velocity(Vec2::X));
    (0..2).for_each(|_| sim.tick(0.5).unwrap());
    assert_eq!((get(&sim, puck), at(&sim, puck)), (Velocity(Vec2::ONE), vec2(1.0, 0.75)));
}

#[test]
fn no_agent_is_faster_than_its_limit() {
    let mut sim = street();
    let puck = put(&mut sim, "puck", Vec2::ZERO);
    set(&mut sim, puck, Velocity(vec2(0.0, 64.0)));
    sim.tick(1.0).unwrap();
    assert_eq!(at(&sim, puck), vec2(0.0, 3.0));
}

#[test]
fn a_goal_that_is_no_number_moves_nobody() {
    let mut sim = street();
    let lost = send(&mut sim, "person", Vec2::ZERO, Vec2::NAN);
    let other = put(&mut sim, "person", Vec2::X);
    run(&mut sim, 1.0);
    assert_eq!((at(&sim, lost), at(&sim, other)), (Vec2::ZERO, Vec2::X));
}

#[test]
fn traits_given_in_rust_spread_the_speeds() {
    let config =
        EntityConfig::new("a").with(MovementTrait::default()).with(SteeringTrait::default());
    let content = Catalog::new().config(config).build().unwrap();
    let mut sim = Simulation::builder().plugin(content).build().unwrap();
    let all = Spawn::of("a").many(sim.world_mut(), 200).unwrap();
    let mut speeds: Vec<_> = all.iter().map(|&it| get::<PreferredSpeed>(&sim, it).0).collect();
    speeds.sort_by(f32::total_cmp);
    assert!((1.14..1.2).contains(&speeds[0]) && (1.48..=1.54).contains(&speeds[199]));
}

#[test]
fn wrong_parameters_are_faults_that_name_the_field() {
    for (config, words) in [
        ("movement.radius = 0", "`movement.radius`"),
        ("movement = { speed = 2, max_speed = 1 }", "must be at least `speed`, 2"),
        ("movement = true\nsteering.response_time = 0", "`steering.response_time`"),
        ("steering = true", "requires `PreferredSpeed`"),
        ("movement = true\navoidance = true", "requires `SteeringTrait`"),
        ("movement = true\nsteering = true\navoidance.personal_space = 2", "at most 1.5"),
        ("obstacle.radius = -1", "`obstacle.radius`"),
    ] {
        let faults = Catalog::new().config_toml("a", config).build().unwrap_err().to_string();
        assert!(faults.contains(words), "{faults}");
    }
}
