//! Agents among other agents, obstacles and walls.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Radius, Velocity, WallEdge, Walls};

use crate::walkers::*;

fn closest(sim: &mut Simulation, seconds: f32, a: Entity, b: Entity) -> f32 {
    let distances = watch(sim, seconds, |sim| at(sim, a).distance(at(sim, b)));
    distances.into_iter().fold(f32::INFINITY, f32::min)
}

fn arrived(sim: &Simulation, agent: Entity) -> bool {
    !get::<MoveTarget>(sim, agent).is_moving()
}

#[test]
fn two_who_meet_head_on_pass_on_the_right_without_touching() {
    let mut sim = street();
    let east = send(&mut sim, "person", vec2(-5.0, 0.0), vec2(5.0, 0.0));
    let west = send(&mut sim, "person", vec2(5.0, 0.0), vec2(-5.0, 0.0));
    assert!(closest(&mut sim, 5.0, east, west) > 0.4);
    assert!(at(&sim, east).y < -0.1 && at(&sim, west).y > 0.1);
    assert!(closest(&mut sim, 6.0, east, west) > 0.4);
    assert!(arrived(&sim, east) && arrived(&sim, west));
}

#[test]
fn an_agent_walks_round_an_obstacle_of_any_size() {
    for radius in [0.1, 0.5, 3.0] {
        let mut sim = street();
        let pillar = put(&mut sim, "pillar", Vec2::ZERO);
        set(&mut sim, pillar, Radius(radius));
        let agent = send(&mut sim, "person", vec2(-8.0, 0.0), vec2(8.0, 0.0));
        assert!(closest(&mut sim, 30.0, agent, pillar) > radius + 0.2, "{radius}");
        assert!(arrived(&sim, agent) && at(&sim, pillar) == Vec2::ZERO, "{radius}");
    }
}

#[test]
fn a_standing_agent_gives_way_to_the_player_and_drifts_back() {
    let mut sim = street();
    let agent = put(&mut sim, "person", Vec2::ZERO);
    let player = put(&mut sim, "pillar", Vec2::ZERO);
    set(&mut sim, player, Velocity(Vec2::X));
    for frame in 0..360 {
        let place = vec2(frame as f32 * DT - 4.0, 0.05);
        set(&mut sim, player, Transform::at(place.extend(0.0)));
        assert!(at(&sim, agent).distance(place) > 0.48);
        sim.tick(DT).unwrap();
    }
    assert!(at(&sim, agent).length() < 0.05);
}

#[test]
fn an_agent_brakes_before_a_wall() {
    let mut walls = Walls::default();
    walls.add_edge(WallEdge::new(vec2(5.0, -9.0), vec2(5.0, 9.0)));
    let mut sim = builder().subsystem(walls).build().unwrap();
    let agent = send(&mut sim, "person", Vec2::ZERO, vec2(9.0, 0.0));
    let trace = watch(&mut sim, 8.0, |sim| (at(sim, agent).x, speed(sim, agent)));
    assert!(trace.iter().find(|it| it.0 > 4.7).unwrap().1 < 0.8);
}

#[test]
fn agents_on_one_point_part_even_after_steps_of_no_time() {
    let mut sim = street();
    let all: Vec<_> = (0..6).map(|_| send(&mut sim, "person", Vec2::ONE, Vec2::ONE)).collect();
    (0..3).for_each(|_| sim.tick(0.0).unwrap());
    assert!(
        all.iter().all(|&it| get::<Transform>(&sim, it) == Transform::at(Vec2::ONE.extend(0.0)))
    );
    run(&mut sim, 5.0);
    for (index, &a) in all.iter().enumerate() {
        assert!(all[..index].iter().all(|&b| at(&sim, a).distance(at(&sim, b)) > 0.38));
    }
}

#[test]
fn a_crowd_at_long_steps_stays_calm() {
    let mut sim = street();
    let spot = |i: usize| vec2((i % 6) as f32, (i / 6) as f32) * 0.35;
    let all: Vec<_> = (0..36).map(|i| put(&mut sim, "person", spot(i))).collect();
    for _ in 0..40 {
        sim.tick(1.0).unwrap();
        assert!(all.iter().enumerate().all(|(i, &it)| at(&sim, it).distance(spot(i)) < 0.3));
    }
}

#[test]
fn far_and_broken_agents_do_not_disturb_the_others() {
    let mut sim = street();
    for place in [vec2(1e7, -3e8), vec2(-1e30, 1e30), Vec2::NAN, Vec2::INFINITY] {
        put(&mut sim, "person", place);
    }
    #[processor(after = mass_gameplay::Steering, before = mass_gameplay::Avoidance)]
    fn spoil(force: &mut mass_gameplay::Force, at: &Transform) {
        force.0 = if at.position.y == 50.0 { -Vec2::NAN } else { force.0 };
    }
    sim.add::<spoil>().unwrap();
    put(&mut sim, "person", vec2(0.0, 50.0));
    let east = send(&mut sim, "person", vec2(-5.0, 0.0), vec2(5.0, 0.0));
    let west = send(&mut sim, "person", vec2(5.0, 0.0), vec2(-5.0, 0.0));
    assert!(closest(&mut sim, 11.0, east, west) > 0.4 && arrived(&sim, east));
}

fn bustle(threads: usize) -> Simulation {
    let mut walls = Walls::grid(Vec2::ZERO, 1.0, 40, 40, |x, y| x % 7 == 3 && y % 5 == 2);
    walls.add_edge(WallEdge::new(vec2(5.0, 5.0), vec2(30.0, 11.0)));
    let mut sim = builder().subsystem(walls).threads(threads).build().unwrap();
    let mut random = Random::new(3);
    let mut place = || vec2(random.range(1.0..39.0), random.range(1.0..39.0));
    (0..1500).for_each(|_| _ = send(&mut sim, "person", place(), place()));
    run(&mut sim, 0.3);
    sim
}

#[test]
fn a_crowd_has_the_same_bits_on_any_number_of_threads() {
    let sums = [1, 2, 8].map(|threads| bustle(threads).world().checksum().unwrap());
    assert_eq!(sums, [sums[0]; 3]);
    assert_eq!(street().graph().ambiguities().count(), 0);
}

#[test]
fn a_loaded_crowd_goes_on_as_the_saved_one() {
    let mut sim = bustle(1);
    let files = [SnapshotFormat::Binary, SnapshotFormat::Json].map(|it| sim.to_bytes(it).unwrap());
    run(&mut sim, 0.2);
    for file in files {
        let mut loaded = street();
        loaded.load_bytes(&file).unwrap();
        run(&mut loaded, 0.2);
        assert_eq!(loaded.world().checksums().unwrap(), sim.world().checksums().unwrap());
    }
}

#[test]
fn two_who_go_opposite_ways_round_a_large_obstacle_do_not_wedge_each_other() {
    let mut sim = street();
    let fountain = put(&mut sim, "pillar", Vec2::ZERO);
    set(&mut sim, fountain, Radius(2.0));
    let a = send(&mut sim, "person", vec2(1.51, -1.68), vec2(-5.0, 11.9));
    let b = send(&mut sim, "person", vec2(1.84, -1.33), vec2(-1.4, 4.8));
    run(&mut sim, 25.0);
    assert!(arrived(&sim, a) && arrived(&sim, b));
}
