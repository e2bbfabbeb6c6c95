//! Changing the ground while agents walk, with and without a budget.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::glam::vec3;
use mass_gameplay::*;

use crate::cast::*;

fn budgeted(steps: Option<u32>, threads: usize) -> SimulationBuilder {
    steps
        .map(NavBudget::per_frame)
        .into_iter()
        .fold(Simulation::builder().threads(threads), SimulationBuilder::subsystem)
}

fn point(random: &mut Random) -> [f32; 2] {
    [random.range(2.0..46.0), random.range(2.0..38.0)]
}

/// Blocks, frees, paints or links something.
fn change(field: &mut Field, blocked: &mut Vec<[f32; 4]>, random: &mut Random) {
    let ([x, y], [other_x, other_y]) = (point(random).map(f32::floor), point(random));
    let rectangle = [
        x,
        y,
        (x + 1.0 + random.below(9) as f32).min(48.0),
        (y + 1.0 + random.below(9) as f32).min(40.0),
    ];
    match random.below(8) {
        0 => field.paint(rectangle, NavArea::new("mud").cost(3.0)),
        1 => {
            _ = field
                .link(NavLink::one_way(vec3(x + 0.3, y + 0.3, 0.0), vec3(other_x, other_y, 0.0)))
        }
        2 | 3 if !blocked.is_empty() => {
            field.free(blocked.swap_remove(random.below(blocked.len())))
        }
        _ => {
            field.block(rectangle);
            blocked.push(rectangle);
        }
    }
}

#[test]
fn a_door_that_closes_sends_agents_to_the_other_and_one_that_opens_calls_them_back() {
    const DOOR: [f32; 4] = [23.0, 18.0, 25.0, 22.0];
    for ((kind, method), steps) in every_way().flat_map(|it| [(it, None), (it, Some(300))]) {
        let mut field = Field::with(kind, &walker(method, ""), budgeted(steps, 1));
        field.block([23.0, 4.0, 25.0, 18.0]);
        field.block([23.0, 22.0, 25.0, 40.0]);
        for is_open in [false, true] {
            let agent = field.send([3.0, 20.0], [40.0, 20.0]);
            run(&mut field.0, 30);
            if is_open {
                field.free(DOOR)
            } else {
                field.block(DOOR)
            }
            assert_eq!(
                walk(&mut field.0, agent).iter().any(|it| is_in(DOOR, it)),
                is_open,
                "{kind:?}, {method}, {steps:?}"
            );
        }
    }
}

#[test]
fn an_agent_under_a_new_building_is_put_beside_it_and_goes_on() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, ""));
        let agent = field.send([11.0, 20.0], [40.0, 20.0]);
        run(&mut field.0, 3);
        field.block([10.0, 15.0, 20.0, 25.0]);
        assert!(
            walk(&mut field.0, agent)[1..].iter().all(|it| !is_in([10.0, 15.0, 20.0, 25.0], it)),
            "{kind:?}, {method}"
        );
    }
}

/// A loaded game makes its complete fields anew, so it goes on the same only if repairs are exact.
#[test]
fn a_repaired_field_says_what_a_new_one_does() {
    for (kind, radius, seed) in [Kind::Grid, Kind::Mesh]
        .into_iter()
        .flat_map(|it| [(it, 0.3, 1), (it, 0.3, 2), (it, 0.9, 3)])
    {
        let (random, config) = (&mut Random::new(seed), "navigation.method = 'flow_field'");
        let (mut field, mut blocked) = (Field::new(kind, config), Vec::new());
        let send = |field: &mut Field, start: [f32; 2]| {
            let agent = field.send(start, [3.3, 4.4]);
            field.0.world_mut().insert(agent, Radius(radius)).unwrap();
            agent
        };
        send(&mut field, [47.0, 39.0]);
        for _ in 0..5 {
            for _ in 0..6 {
                change(&mut field, &mut blocked, random);
                run(&mut field.0, 1);
            }
            let mut loaded = Field::new(kind, config);
            loaded.0.load_bytes(&field.0.to_bytes(SnapshotFormat::Binary).unwrap()).unwrap();
            let starts: Vec<_> = (0..150).map(|_| point(random)).collect();
            let [repaired, new] = [&mut field, &mut loaded].map(|field| {
                let probes: Vec<_> = starts.iter().map(|&it| send(field, it)).collect();
                run(&mut field.0, 2);
                let targets: Vec<_> = probes
                    .iter()
                    .map(|&it| *field.0.world().get::<MoveTarget>(it).unwrap())
                    .collect();
                field.0.world_mut().despawn_batch(&probes);
                targets
            });
            assert!(new.iter().filter(|it| it.is_moving()).count() > 30, "{kind:?}, seed {seed}");
            assert_eq!(repaired, new, "{kind:?}, seed {seed}");
        }
    }
}

/// The steps that the last frame has taken from a budget of a million.
fn steps_taken(sim: &Simulation) -> i64 {
    let saved: serde_json::Value =
        serde_json::from_slice(&sim.to_bytes(SnapshotFormat::Json).unwrap()).unwrap();
    let planner = saved["subsystems"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "NavPlanner")
        .unwrap();
    1_000_000 - planner["values"][0]["credit"].as_i64().unwrap()
}

#[test]
fn a_change_far_from_every_way_plans_next_to_nothing() {
    for (kind, method) in [(Kind::Grid, "path"), (Kind::Mesh, "path"), (Kind::Grid, "flow_field")] {
        let mut field = Field::with(kind, &walker(method, ""), budgeted(Some(1_000_000), 1));
        (0..10).for_each(|nth| _ = field.send([3.0, 3.0 + nth as f32], [25.0, 5.0]));
        run(&mut field.0, if kind == Kind::Mesh { 2 } else { 1 });
        let at_first = steps_taken(&field.0);
        run(&mut field.0, 5);
        for is_blocked in [true, false] {
            if is_blocked {
                field.block([46.0, 38.0, 48.0, 40.0])
            } else {
                field.free([46.0, 38.0, 48.0, 40.0])
            }
            run(&mut field.0, 1);
            assert!(
                30 * steps_taken(&field.0) < at_first,
                "{kind:?}, {method}: {} after {at_first}",
                steps_taken(&field.0)
            );
        }
    }
}

#[test]
fn under_a_budget_agents_set_out_a_few_at_a_time_and_all_arrive() {
    for (kind, method) in every_way() {
        let steps = if (kind, method) == (Kind::Grid, "flow_field") { 600 } else { 20 };
        let mut field = Field::with(kind, &walker(method, ""), budgeted(Some(steps), 1));
        field.block([23.0, 0.0, 25.0, 30.0]);
        let agents: Vec<_> = (0..12)
            .map(|nth| {
                field.send([5.0, 5.0], [28.0 + (nth % 2) as f32 * 14.0, 3.0 + 3.0 * nth as f32])
            })
            .collect();
        let moving = |sim: &Simulation| {
            sim.world().query::<&MoveTarget>().iter().filter(|it| it.is_moving()).count()
        };
        run(&mut field.0, 4);
        assert!(moving(&field.0) < 10, "{kind:?}, {method}");
        agents.into_iter().for_each(|agent| _ = walk(&mut field.0, agent));
    }
}

#[test]
fn a_run_with_changes_is_the_same_on_any_threads_and_after_a_load_or_a_rollback_at_any_frame() {
    let ways = every_way().chain([(Kind::Grid, "crowd_flow"), (Kind::Mesh, "crowd_flow")]);
    for ((kind, method), steps) in
        ways.flat_map(|it| [(it, None), (it, Some(if it.0 == Kind::Grid { 1500 } else { 40 }))])
    {
        let config = walker(
            method,
            "avoidance = true\nmovement.radius.one_of = [{ value = 0.3 }, { value = 0.7 }]\nnavigation.unreachable = 'approach'",
        );
        let play = |threads, is_interrupted: bool| {
            let (mut field, mut blocked, random) = (
                Field::with(kind, &config, budgeted(steps, threads)),
                Vec::new(),
                &mut Random::new(5),
            );
            let goals = [point(random), point(random)];
            (0..24).for_each(|nth| _ = field.send(point(random), goals[nth % 2]));
            for frame in 0..36 {
                if frame % 3 == 0 {
                    change(&mut field, &mut blocked, random);
                }
                if is_interrupted && frame % 5 == 4 {
                    let bytes = field
                        .0
                        .to_bytes(if frame == 9 {
                            SnapshotFormat::Json
                        } else {
                            SnapshotFormat::Binary
                        })
                        .unwrap();
                    field.0 = Field::with(kind, &config, budgeted(steps, threads)).0;
                    field.0.load_bytes(&bytes).unwrap();
                } else if is_interrupted && frame % 7 == 1 {
                    let checkpoint = field.0.checkpoint().unwrap();
                    field.paint([0.0, 0.0, 20.0, 20.0], NavArea::new("undone").cost(9.0));
                    run(&mut field.0, 2);
                    field.0.restore(&checkpoint).unwrap();
                }
                run(&mut field.0, 1);
            }
            field.0.world().checksums().unwrap()
        };
        assert_eq!(play(1, false), play(3, true), "{kind:?}, {method}, {steps:?}");
    }
}

#[test]
fn a_new_building_puts_nobody_through_an_older_wall() {
    for kind in [Kind::Grid, Kind::Mesh] {
        let mut field = Field::new(kind, &walker("path", ""));
        field.block([20.0, 0.0, 21.0, 40.0]);
        let agent = put(&mut field.0, "it", vec3(19.0, 15.0, 0.0));
        run(&mut field.0, 3);
        field.block([14.0, 10.0, 20.0, 20.0]);
        run(&mut field.0, 5);
        let at = place(&field.0, agent);
        assert!(at.x < 20.0 && !is_in([14.0, 10.0, 20.0, 20.0], &at), "{kind:?}: {at}");
    }
}

#[test]
fn a_new_bake_leaves_everyone_on_their_floor() {
    let mut level = LevelGeometry::default();
    level.add(ramp([0.0, 0.0, 24.0, 20.0], 0.0, 0.0)).add(ramp([0.0, 0.0, 24.0, 20.0], 4.0, 4.0));
    let mut sim = on(bake(&level), Catalog::new().config_toml("it", &walker("path", "")));
    let places = (0..198).map(|n| {
        vec3((n % 11) as f32, (n / 11 % 9) as f32, (n / 99 * 2) as f32) * 2.0 + vec3(1.5, 1.5, 0.0)
    });
    let all: Vec<_> = places.map(|at| (at, put(&mut sim, "it", at))).collect();
    run(&mut sim, 3);
    sim.world_mut().insert_subsystem(bake(level.add(ramp([2.0, 2.0, 12.0, 12.0], 8.0, 8.0))));
    for &(at, agent) in &all {
        *sim.world_mut().get_mut::<NavGoal>(agent).unwrap() = NavGoal::at(at + vec3(1.0, 0.0, 0.0));
    }
    run(&mut sim, 20);
    for (at, agent) in all {
        assert_eq!(status(&sim, agent), NavStatus::Arrived);
        assert!((place(&sim, agent).z - at.z).abs() < 0.3);
    }
}

#[test]
fn under_a_budget_an_agent_that_approaches_soon_finds_a_nearer_point() {
    for (kind, method) in every_way() {
        let config = walker(method, "navigation.unreachable = 'approach'");
        let mut field = Field::with(kind, &config, budgeted(Some(5000), 1));
        field.block([36.0, 0.0, 48.0, 40.0]);
        field.block([26.0, 0.0, 30.0, 40.0]);
        let agent = field.send([4.0, 20.5], [40.0, 20.5]);
        run(&mut field.0, 20);
        field.free([26.0, 0.0, 30.0, 40.0]);
        let end = walk(&mut field.0, agent).pop().unwrap();
        assert!(end.x > 34.5, "{kind:?}, {method}: {end}");
    }
}

#[test]
fn an_agent_that_waits_long_for_its_way_says_so() {
    let mut field = Field::with(Kind::Grid, &walker("flow_field", ""), budgeted(Some(1), 1));
    field.send([4.0, 4.0], [40.0, 30.0]);
    let mut reader = field.0.world_mut().signal_reader::<NoProgress>();
    let count = |_| {
        run(&mut field.0, 1);
        reader.read(field.0.world_mut()).unwrap().len()
    };
    assert_eq!((0..120).map(count).sum::<usize>(), 2);
}
