//! People on footways.

use std::collections::BTreeSet;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Appearance, DynamicTags, Footfall, GoalReached, LaneEdges, LaneFollower, LaneTags, MoveTarget,
    NavGoal, NavStatus, Velocity,
};

use crate::streets::*;

fn tag(sim: &mut Simulation, name: &str, tags: LaneTags) {
    let mut dynamic = sim.world().subsystem::<DynamicTags>().unwrap().clone();
    dynamic.set(graph(sim), lane(sim, name), tags);
    sim.world_mut().insert_subsystem(dynamic);
}

fn status(sim: &Simulation, walker: Entity) -> NavStatus {
    sim.world().get::<NavGoal>(walker).unwrap().status()
}

fn walk(sim: &mut Simulation, goal: Vec2) -> Entity {
    let walker = put(sim, "walker", "in_0", 10.0);
    sim.world_mut().insert(walker, NavGoal::to(goal)).unwrap();
    walker
}

#[test]
fn a_follower_keeps_to_its_lane_and_reaches_a_goal_beside_it() {
    let mut sim = simulation(fork(), catalog());
    let (goal, mut reader) =
        (Vec2::new(70.0, -4.0), sim.world_mut().signal_reader::<GoalReached>());
    let walker = walk(&mut sim, goal);
    run(&mut sim, 50, |sim| {
        let (at, edges) = (position(sim, walker), sim.world().get::<LaneEdges>(walker).unwrap());
        let [right, left] = edges.as_slice() else { panic!("it is on a lane") };
        assert!(right.start.y < at.y && at.y < left.start.y && at.y.abs() < 1.3);
    });
    assert!(position(&sim, walker).y < 0.0, "it keeps right");
    run(&mut sim, 15, |_| {});
    assert_eq!(status(&sim, walker), NavStatus::Arrived);
    assert!(position(&sim, walker).distance(goal) < 0.6);
    assert_eq!(reader.read(sim.world_mut()).unwrap().len(), 1);
}

#[test]
fn a_follower_keeps_the_speed_that_it_was_given_and_hurries_through_danger() {
    let mut sim = simulation(fork(), catalog());
    let walker = walk(&mut sim, Vec2::new(70.0, 0.0));
    sim.world_mut().get_mut::<MoveTarget>(walker).unwrap().desired_speed = 0.8;
    for (tags, expected) in
        [(LaneTags::NONE, 0.8), (LaneTags::DANGEROUS, 1.28), (LaneTags::NONE, 0.8)]
    {
        tag(&mut sim, "in_0", tags);
        run(&mut sim, 3, |_| {});
        let speed = sim.world().get::<Velocity>(walker).unwrap().0.length();
        assert!((speed - expected).abs() < 0.1, "{speed}");
    }
}

#[test]
fn a_follower_reacts_to_lanes_that_close_and_open() {
    let mut sim = simulation(fork(), catalog());
    let walker = walk(&mut sim, Vec2::new(70.0, 0.0));
    run(&mut sim, 2, |_| {});
    tag(&mut sim, "short_0", LaneTags::CLOSED);
    tag(&mut sim, "long_0", LaneTags::CLOSED);
    run(&mut sim, 10, |sim| assert_eq!(status(sim, walker), NavStatus::Unreachable));
    tag(&mut sim, "long_0", LaneTags::NONE);
    let mut furthest: f32 = 0.0;
    run(&mut sim, 80, |sim| furthest = furthest.max(position(sim, walker).y));
    assert!(furthest > 20.0 && status(&sim, walker) == NavStatus::Arrived);
}

#[test]
fn a_route_goes_round_a_crowded_lane() {
    let mut sim = simulation(fork(), catalog());
    for nth in 0..60 {
        put(&mut sim, "stroller", "short_0", 1.0 + 0.9 * nth as f32);
    }
    sim.tick(0.1).unwrap();
    let footfall = sim.world().subsystem::<Footfall>().unwrap();
    assert_eq!(footfall.density(graph(&sim), lane(&sim, "short_0")), 60.0 / 180.0);
    let walker = walk(&mut sim, Vec2::new(70.0, 0.0));
    sim.tick(0.1).unwrap();
    let long = lane(&sim, "long_0");
    assert!(sim.world().get::<LaneFollower>(walker).unwrap().route().any(|lane| lane == long));
}

#[test]
fn pedestrians_roam_everywhere_but_on_dangerous_lanes() {
    let mut sim = simulation(fork(), catalog());
    tag(&mut sim, "short_0", LaneTags::DANGEROUS);
    let people: Vec<_> =
        (0..8).map(|nth| put(&mut sim, "stroller", "in_0", 2.0 * nth as f32)).collect();
    let mut visited = BTreeSet::new();
    run(&mut sim, 120, |sim| {
        let places =
            people.iter().map(|&it| sim.world().get::<LaneFollower>(it).unwrap().place().unwrap());
        visited.extend(places.map(|place| graph(sim)[place.lane].name().to_owned()));
    });
    assert_eq!(
        ["long_0", "out_0", "short_0"].map(|name| visited.contains(name)),
        [true, true, false]
    );
}

#[test]
fn an_observer_draws_each_appearance() {
    let config = "appearance = { variants = 3, colours = [[255, 0, 0], [0, 0, 255]] }";
    let mut sim = simulation(fork(), catalog().config_toml("dressed", config));
    Spawn::of("dressed").many(sim.world_mut(), 100).unwrap();
    let drawn: BTreeSet<_> =
        sim.world().query::<&Appearance>().iter().map(|it| (it.variant, it.colour)).collect();
    let all = (0..3).flat_map(|variant| [(variant, [255, 0, 0]), (variant, [0, 0, 255])]);
    assert_eq!(drawn, all.collect());
}
