//! Groups that gather round a goal, or march there in ranks.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::glam::{vec2, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

fn soldier(method: &str, arrival: &str) -> String {
    walker(
        method,
        &format!("movement.radius = 0.3\navoidance = true\nnavigation.arrival = '{arrival}'"),
    )
}

fn block(field: &mut Field, count: usize, goal: [f32; 2]) -> Vec<Entity> {
    (0..count).map(|n| field.send([2.0 + (n / 8) as f32, 14.0 + (n % 8) as f32], goal)).collect()
}

fn places(sim: &Simulation, all: &[Entity]) -> Vec<Vec2> {
    all.iter().map(|&it| place(sim, it).truncate()).collect()
}

/// Runs until all have arrived, and then checks that they come to rest.
#[track_caller]
fn settle(sim: &mut Simulation, all: &[Entity]) -> Vec<Vec2> {
    let mut frames = 0;
    while all.iter().any(|&it| status(sim, it) != NavStatus::Arrived) {
        run(sim, 10);
        frames += 10;
        assert!(frames < 700, "{:?}", places(sim, all));
    }
    run(sim, 50);
    assert!(all.iter().all(|&it| sim.world().get::<Velocity>(it).unwrap().0.length() < 0.1));
    places(sim, all)
}

/// How many stand in each rank, from the front. The ranks must be straight, and 1.2 m apart.
#[track_caller]
fn ranks(places: &[Vec2], heading: Vec2) -> Vec<usize> {
    let front = places.iter().map(|it| it.dot(heading)).fold(f32::MIN, f32::max);
    let mut counts = Vec::new();
    for depth in places.iter().map(|it| (front - it.dot(heading)) / 1.2) {
        assert!((depth - depth.round()).abs() < 0.3, "{places:?}");
        counts.resize(counts.len().max(depth.round() as usize + 1), 0);
        counts[depth.round() as usize] += 1;
    }
    counts
}

#[test]
fn a_crowd_gathers_round_its_goal_and_each_is_told_once() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &soldier(method, "gather"));
        let all = block(&mut field, 56, [24.0, 20.0]);
        let mut reached = field.0.world_mut().signal_reader::<GoalReached>();
        let places = settle(&mut field.0, &all);
        assert_eq!(reached.read(field.0.world_mut()).unwrap().len(), 56);
        let middle = places.iter().sum::<Vec2>() / 56.0;
        assert!(middle.distance(vec2(24.0, 20.0)) < 0.7, "{kind:?}, {method}: {middle}");
        assert!(
            places.iter().all(|it| it.distance(middle) < 3.8),
            "{kind:?}, {method}: {places:?}"
        );
    }
}

#[test]
fn a_crowd_with_a_tank_gathers_on_its_own_side_of_a_wall() {
    for kind in [Kind::Grid, Kind::Mesh] {
        let mut field = Field::new(kind, &soldier("flow_field", "gather"));
        field.block([24.0, 2.0, 25.0, 38.0]);
        let mut all = block(&mut field, 48, [23.0, 20.0]);
        all.push(field.send([12.0, 26.0], [23.0, 20.0]));
        field.0.world_mut().insert(all[48], Radius(1.2)).unwrap();
        let places = settle(&mut field.0, &all);
        assert!(
            places.iter().all(|it| it.x < 24.0 && it.distance(vec2(23.0, 20.0)) < 5.5),
            "{kind:?}: {places:?}"
        );
        assert!(places[..48].iter().all(|it| it.distance(places[48]) > 1.4));
    }
}

#[test]
fn a_formation_keeps_its_shape_on_the_way_and_at_the_goal() {
    for (shape, counts) in [("line", &[10][..]), ("box", &[4, 4, 2]), ("wedge", &[1, 2, 3, 4])] {
        let mut field = Field::new(Kind::Grid, &soldier("flow_field", shape));
        let all: Vec<_> = (0..10)
            .map(|n| field.send([3.0 + (n / 5) as f32, 18.0 + (n % 5) as f32], [42.0, 20.0]))
            .collect();
        run(&mut field.0, 140);
        assert!(all.iter().all(|&it| status(&field.0, it) == NavStatus::Walking));
        assert_eq!(ranks(&places(&field.0, &all), Vec2::X), counts);
        assert_eq!(ranks(&settle(&mut field.0, &all), Vec2::X), counts);
    }
}

#[test]
fn a_formation_passes_a_gap_and_forms_again_as_it_was_told_to_face() {
    for (kind, method) in every_way() {
        let mut field =
            Field::new(kind, &walker(method, "movement.radius = 0.3\navoidance = true"));
        [[18.0, 0.0, 20.0, 24.0], [18.0, 26.0, 20.0, 40.0]]
            .into_iter()
            .for_each(|it| field.block(it));
        let all = block(&mut field, 15, [38.0, 20.0]);
        for &agent in &all {
            field
                .0
                .world_mut()
                .insert(agent, Formation::new(FormationShape::Wedge).facing(Vec2::Y))
                .unwrap();
        }
        let places = settle(&mut field.0, &all);
        assert_eq!(ranks(&places, Vec2::Y), [1, 2, 3, 4, 5], "{kind:?}, {method}");
        assert!((places.iter().sum::<Vec2>() / 15.0).distance(vec2(38.0, 20.0)) < 0.2);
        assert!(
            all.iter().all(|&it| field.0.world().get::<Transform>(it).unwrap().forward.y > 0.99)
        );
    }
}

#[test]
fn a_line_that_is_too_long_for_its_room_still_comes_to_rest() {
    let mut field = Field::new(Kind::Grid, &soldier("path", "line"));
    [[16.0, 0.0, 48.0, 15.0], [16.0, 21.0, 48.0, 40.0]].into_iter().for_each(|it| field.block(it));
    let all = block(&mut field, 12, [30.0, 18.0]);
    assert!(settle(&mut field.0, &all).iter().all(|it| it.distance(vec2(30.0, 18.0)) < 5.0));
}

#[test]
fn a_gathering_is_on_the_floor_of_its_goal() {
    let mut sim = on(house(), Catalog::new().config_toml("it", &soldier("flow_field", "gather")));
    let goal = NavGoal::at(vec3(25.0, 15.0, 4.0));
    let all: Vec<_> =
        (0..10).map(|n| send(&mut sim, vec3(22.0 + n as f32 * 0.7, 11.0, 0.0), goal)).collect();
    settle(&mut sim, &all);
    assert!(all.iter().all(|&it| place(&sim, it).distance(vec3(25.0, 15.0, 4.0)) < 2.0));
}

#[test]
fn formations_are_the_same_on_any_thread_count_and_after_loading() {
    let config = soldier("flow_field", "gather");
    let sums = |threads, format: Option<SnapshotFormat>| {
        let new = || Field::with(Kind::Mesh, &config, Simulation::builder().threads(threads));
        let mut field = new();
        for agent in block(&mut field, 32, [14.0, 18.0]).into_iter().step_by(2) {
            field.0.world_mut().insert(agent, Formation::new(FormationShape::Box)).unwrap();
        }
        for _ in 0..8 {
            run(&mut field.0, 13);
            if let Some(bytes) = format.map(|it| field.0.to_bytes(it).unwrap()) {
                field = new();
                field.0.load_bytes(&bytes).unwrap();
            }
        }
        field.0.world().checksums().unwrap()
    };
    assert_eq!(sums(3, Some(SnapshotFormat::Binary)), sums(1, None));
    assert_eq!(sums(2, Some(SnapshotFormat::Json)), sums(1, None));
}

#[test]
fn a_halted_agent_stops_at_once_and_goes_on_later() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, ""));
        let (agent, other) =
            (field.send([4.0, 4.0], [30.0, 4.0]), field.send([4.0, 9.0], [30.0, 9.0]));
        let sim = &mut field.0;
        let mut stalls = sim.world_mut().signal_reader::<NoProgress>();
        run(sim, 30);
        sim.world_mut().insert(agent, Halted).unwrap();
        let before = place(sim, agent);
        run(sim, 70);
        assert_eq!((place(sim, agent), status(sim, agent)), (before, NavStatus::Walking));
        assert!(place(sim, other).x > 20.0 && stalls.read(sim.world_mut()).unwrap().is_empty());
        sim.world_mut().remove::<Halted>(agent).unwrap();
        assert!(walk(sim, agent).pop().unwrap().x > 29.0);
    }
}

#[test]
fn one_that_turns_round_or_is_slow_does_not_stop_short() {
    for (speed, frames) in [(2.0, 30), (2.0, 32), (2.0, 34), (0.2, 30)] {
        let mut field = Field::new(
            Kind::Grid,
            &soldier("path", "box").replace("speed = 2", &format!("speed = {speed}")),
        );
        let agent = field.send([10.0, 20.0], [40.0, 20.0]);
        run(&mut field.0, frames);
        let goal = place(&field.0, agent).truncate() - vec2(3.0, 0.0);
        field.0.world_mut().insert(agent, NavGoal::to(goal)).unwrap();
        assert!(settle(&mut field.0, &[agent])[0].distance(goal) < 0.3);
    }
}

#[test]
fn a_halted_member_or_an_earlier_wave_does_not_upset_the_others() {
    let mut field = Field::new(Kind::Grid, &soldier("flow_field", "line"));
    let wave = |field: &mut Field| [18.0, 20.0, 22.0].map(|y| field.send([3.0, y], [40.0, 20.0]));
    let first = wave(&mut field);
    field.0.world_mut().insert(first[0], Halted).unwrap();
    assert!(settle(&mut field.0, &first[1..]).iter().all(|it| it.distance(vec2(40.0, 20.0)) < 1.0));
    field.0.world_mut().despawn(first[0]).unwrap();
    let second = wave(&mut field);
    run(&mut field.0, 100);
    let marching = places(&field.0, &second);
    assert!(
        (marching[0].distance(marching[2]) - 2.4).abs() < 0.2 && marching[1].x < 21.0,
        "{marching:?}"
    );
    assert_eq!(ranks(&settle(&mut field.0, &[&first[1..], &second[..]].concat()), Vec2::X), [5]);
}

#[test]
fn those_who_approach_from_two_banks_gather_on_each() {
    let config = soldier("flow_field", "gather") + "\nnavigation.unreachable = 'approach'";
    let mut field = Field::new(Kind::Grid, &config);
    field.block([20.0, 0.0, 28.0, 40.0]);
    let all: Vec<_> = (0..24)
        .map(|n| field.send([[10.0, 38.0][n % 2], 14.0 + (n / 2) as f32], [24.0, 20.0]))
        .collect();
    assert!(settle(&mut field.0, &all).iter().all(|it| it.distance(vec2(24.0, 20.0)) < 7.0));
}

#[test]
fn a_gathering_fills_a_long_dead_end() {
    let mut field = Field::new(Kind::Grid, &soldier("flow_field", "gather"));
    [[0.0, 0.0, 48.0, 20.0], [0.0, 21.0, 48.0, 40.0]].into_iter().for_each(|it| field.block(it));
    let all: Vec<_> = (0..44).map(|n| field.send([0.5 + n as f32, 20.5], [47.5, 20.5])).collect();
    assert!(settle(&mut field.0, &all).iter().all(|it| it.x > 10.0));
}
