//! Agents that find their way. A plain walker carries them, so only navigation is under test.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::glam::{IVec2, ivec2, vec2};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    GoalReached, GoalUnreachable, GridMap, MoveTarget, Movement, NavGoal, NavGrid, NavMethod,
    NavStatus, NavigationTrait, Velocity, WallEdge, Walls,
};

use crate::cast::faults;
use crate::maps::{grid_of, scenarios};

const METHODS: [&str; 3] = ["path", "flow_field", "crowd_flow"];

/// A near door in row 0, and a far one in row 4.
const DOORS: [&str; 5] = [".......", "...@...", "...@...", "...@...", "......."];

#[derive(Subsystem, Debug, Default, PartialEq)]
struct Heard {
    reached: usize,
    unreachable: usize,
}

#[processor(manual, phase = FrameEnd)]
fn listen(reached: Signals<GoalReached>, lost: Signals<GoalUnreachable>, heard: &mut Heard) {
    heard.reached += reached.iter().count();
    heard.unreachable += lost.iter().count();
}

/// 0.2 m a frame.
#[processor(manual, parallel, group = Movement)]
fn stride(at: &mut Transform, target: &MoveTarget, walls: &Walls) {
    let from = at.position.truncate();
    let to = if target.is_moving() { from.move_towards(target.goal, 0.2) } else { from };
    at.position = walls.slide(from, to, 0.2).extend(0.0);
}

fn simulation(catalog: Catalog, grid: NavGrid, threads: usize) -> Simulation {
    let builder = Simulation::builder().plugin(catalog.build().unwrap()).subsystem(grid);
    let builder = builder.add::<stride>().add::<listen>().subsystem(Heard::default());
    builder.threads(threads).build().unwrap()
}

fn catalog(method: &str) -> Catalog {
    Catalog::new().config_toml("it", &format!("navigation.method = '{method}'"))
}

fn send(sim: &mut Simulation, start: IVec2, goal: IVec2) -> Entity {
    let [start, goal] = [start, goal].map(|cell| grid(sim).centre(cell));
    let spawn = Spawn::of("it").with(Transform::at(start.extend(0.0))).with(NavGoal::to(goal));
    spawn.one(sim.world_mut()).unwrap()
}

fn grid(sim: &mut Simulation) -> &mut NavGrid {
    sim.world_mut().subsystem_mut().unwrap()
}

fn status(sim: &Simulation, agent: Entity) -> NavStatus {
    sim.world().get::<NavGoal>(agent).unwrap().status()
}

fn place(sim: &Simulation, agent: Entity) -> Vec2 {
    sim.world().get::<Transform>(agent).unwrap().position.truncate()
}

/// The cells that the agent stands in, frame by frame.
fn walk(sim: &mut Simulation, agent: Entity, frames: usize) -> Vec<IVec2> {
    let step = |_| {
        sim.tick(0.1).unwrap();
        place(sim, agent).floor().as_ivec2()
    };
    (0..frames).map(step).collect()
}

#[test]
fn agents_walk_every_row_of_the_scenarios_without_long_detours() {
    for (method, slack) in [("path", 1.02), ("flow_field", 1.3)] {
        for (grid, scenario) in scenarios() {
            let mut sim = simulation(catalog(method), grid, 1);
            let mut walking: Vec<_> = scenario
                .rows
                .iter()
                .map(|row| (send(&mut sim, row.start, row.goal), row))
                .collect();
            for frame in 0.. {
                sim.tick(0.1).unwrap();
                for (agent, row) in
                    walking.extract_if(.., |it| status(&sim, it.0) == NavStatus::Arrived)
                {
                    assert!(place(&sim, agent).distance(row.goal.as_vec2() + 0.5) <= 0.5);
                }
                let late = |length: f64| f64::from(frame) * 0.2 > length * slack + 1.0;
                assert_eq!(walking.iter().find(|it| late(it.1.optimal_length)), None, "{method}");
                if walking.is_empty() {
                    break;
                }
            }
        }
    }
}

#[test]
fn blocking_a_door_sends_agents_to_the_other_and_freeing_it_calls_them_back() {
    for method in METHODS {
        let mut sim = simulation(catalog(method), grid_of(&DOORS), 1);
        let agent = send(&mut sim, ivec2(0, 0), ivec2(6, 0));
        walk(&mut sim, agent, 2);
        grid(&mut sim).set_walkable(ivec2(3, 0), false).unwrap();
        assert!(walk(&mut sim, agent, 80).contains(&ivec2(3, 4)), "{method}");
        assert_eq!(status(&sim, agent), NavStatus::Arrived);

        let agent = send(&mut sim, ivec2(0, 0), ivec2(6, 0));
        walk(&mut sim, agent, 4);
        grid(&mut sim).set_walkable(ivec2(3, 0), true).unwrap();
        assert!(walk(&mut sim, agent, 45).contains(&ivec2(3, 0)), "{method}");
        assert_eq!(sim.world().subsystem(), Some(&Heard { reached: 2, unreachable: 0 }));
    }
}

#[test]
fn an_unreachable_goal_is_reported_once_and_taken_up_when_a_way_opens() {
    for method in METHODS {
        let mut sim = simulation(catalog(method), grid_of(&["..@..@"]), 1);
        let [cut_off, in_wall, off_map] =
            [4, 5, 9].map(|x| send(&mut sim, ivec2(0, 0), ivec2(x, 0)));
        assert_eq!(walk(&mut sim, cut_off, 5), [ivec2(0, 0); 5]);
        assert_eq!(
            [cut_off, in_wall, off_map].map(|it| status(&sim, it)),
            [NavStatus::Unreachable; 3]
        );
        grid(&mut sim).set_walkable(ivec2(2, 0), true).unwrap();
        walk(&mut sim, cut_off, 30);
        assert_eq!(status(&sim, cut_off), NavStatus::Arrived);
        assert_eq!(sim.world().subsystem(), Some(&Heard { reached: 1, unreachable: 3 }));
    }
}

#[test]
fn an_agent_whose_own_cell_is_blocked_goes_on_from_the_next() {
    for method in METHODS {
        let mut sim = simulation(catalog(method), grid_of(&DOORS), 1);
        let agent = send(&mut sim, ivec2(1, 2), ivec2(6, 2));
        grid(&mut sim).set_walkable(ivec2(1, 2), false).unwrap();
        walk(&mut sim, agent, 70);
        assert_eq!(sim.world().subsystem(), Some(&Heard { reached: 1, unreachable: 0 }));
    }
}

#[test]
fn an_agent_that_is_carried_off_or_given_a_new_goal_finds_the_way_again() {
    for method in METHODS {
        let mut sim = simulation(catalog(method), grid_of(&DOORS), 1);
        let agent = send(&mut sim, ivec2(4, 2), ivec2(6, 2));
        walk(&mut sim, agent, 2);
        sim.world_mut().insert(agent, Transform::at(Vec3::new(2.5, 2.5, 0.0))).unwrap();
        assert_eq!(walk(&mut sim, agent, 60).last(), Some(&ivec2(6, 2)), "{method}");
        sim.world_mut().insert(agent, NavGoal::to(vec2(0.3, 2.3)).within(0.01)).unwrap();
        walk(&mut sim, agent, 70);
        assert!(place(&sim, agent).distance(vec2(0.3, 2.3)) <= 0.01, "{method}");
    }
}

#[test]
fn the_distance_to_a_goal_is_along_the_way_and_not_through_a_wall() {
    for method in METHODS {
        let mut sim = simulation(catalog(method), grid_of(&DOORS), 1);
        let agent = send(&mut sim, ivec2(2, 2), ivec2(4, 2));
        sim.world_mut().insert(agent, NavGoal::to(vec2(4.5, 2.5)).within(2.2)).unwrap();
        walk(&mut sim, agent, 40);
        assert_eq!(status(&sim, agent), NavStatus::Arrived);
        assert!(place(&sim, agent).x > 3.5, "{method}");
    }
}

#[test]
fn a_crowd_flow_bends_round_a_jam_and_a_plain_field_does_not() {
    for (method, door) in [("flow_field", ivec2(3, 0)), ("crowd_flow", ivec2(3, 4))] {
        let mut sim = simulation(catalog(method), grid_of(&DOORS), 1);
        let jam = (Transform::at(Vec3::new(3.5, 0.5, 0.0)), Velocity::default());
        sim.world_mut().spawn_batch(vec![jam; 50]);
        let first = send(&mut sim, ivec2(0, 1), ivec2(6, 1));
        walk(&mut sim, first, 31);
        let second = send(&mut sim, ivec2(0, 1), ivec2(6, 1));
        assert!(walk(&mut sim, second, 40).contains(&door), "{method}");
    }
}

#[test]
fn the_grid_becomes_the_walls_and_loose_edges_stay() {
    let mut sim = simulation(catalog("path"), grid_of(&DOORS), 1);
    let fence = WallEdge::new(vec2(1.0, 1.0), vec2(1.0, 2.0));
    sim.world_mut().subsystem_mut::<Walls>().unwrap().add_edge(fence);
    sim.tick(0.1).unwrap();
    grid(&mut sim).set_walkable(ivec2(3, 0), false).unwrap();
    sim.tick(0.1).unwrap();
    let walls = sim.world().subsystem::<Walls>().unwrap();
    assert_eq!([0, 1, 4].map(|y| walls.is_blocked(3, y)), [Some(true), Some(true), Some(false)]);
    assert_eq!(walls.edges(), [fence]);
}

#[test]
fn an_agent_without_a_goal_keeps_its_own_target() {
    let mut sim = simulation(catalog("path"), grid_of(&DOORS), 1);
    let target = MoveTarget::to(vec2(2.0, 0.5));
    let agent = Spawn::of("it").with(target).one(sim.world_mut()).unwrap();
    sim.tick(0.1).unwrap();
    assert_eq!((status(&sim, agent), sim.world().get(agent)), (NavStatus::Idle, Some(&target)));
}

#[test]
fn a_config_in_rust_or_toml_can_give_the_first_goal() {
    let navigator =
        NavigationTrait::default().method(NavMethod::FlowField).goal(vec2(6.5, 2.5)).within(0.1);
    let toml = "navigation = { method = 'flow_field', goal = [6.5, 2.5], within = 0.1 }";
    for catalog in [
        Catalog::new().config(EntityConfig::new("it").with(navigator)),
        Catalog::new().config_toml("it", toml),
    ] {
        let mut sim = simulation(catalog, grid_of(&DOORS), 1);
        let start = Transform::at(Vec3::new(0.5, 0.5, 0.0));
        let agent = Spawn::of("it").with(start).one(sim.world_mut()).unwrap();
        walk(&mut sim, agent, 60);
        assert!(place(&sim, agent).distance(vec2(6.5, 2.5)) <= 0.1);
    }
}

#[test]
fn a_wrong_field_or_a_missing_grid_is_named() {
    let wrong = Catalog::new().config_toml("it", "[navigation]\nmethod = 'flowfield'\nwithin = -1");
    let found = faults(wrong).join("\n");
    assert!(found.contains("`flow_field`") && found.contains("`navigation.within`"), "{found}");
    for method in METHODS {
        let mut sim = crate::cast::simulation(catalog(method));
        Spawn::of("it").one(sim.world_mut()).unwrap();
        let error = sim.tick(0.1).unwrap_err().to_string();
        assert_eq!(error.matches("`NavGrid`").count(), 1, "{error}");
        assert!(error.contains("the trait `navigation`"), "{error}");
    }
}

#[test]
fn errors_of_maps_unwrap_as_sentences() {
    let no_way = grid_of(&[".@."]).path(ivec2(0, 0), ivec2(2, 0)).unwrap_err();
    assert_eq!(format!("{no_way:?}"), no_way.to_string());
    let unread = GridMap::read("type hex".as_bytes()).unwrap_err();
    assert_eq!(format!("{unread:?}"), unread.to_string());
}

#[test]
fn a_run_is_the_same_on_any_thread_count_and_after_loading() {
    for method in METHODS {
        let run = |threads: usize, format: Option<SnapshotFormat>| {
            let mut sim = simulation(catalog(method), grid_of(&DOORS), threads);
            for nth in 0..150 {
                let agent = send(&mut sim, ivec2(nth % 3, nth % 5), ivec2(6, nth % 4));
                sim.world_mut().insert(agent, Velocity::default()).unwrap();
            }
            grid(&mut sim).set_walkable(ivec2(5, 1), false).unwrap();
            (0..17).for_each(|_| sim.tick(0.1).unwrap());
            if let Some(format) = format {
                let bytes = sim.to_bytes(format).unwrap();
                sim = simulation(catalog(method), grid_of(&["."]), threads);
                sim.load_bytes(&bytes).unwrap();
            }
            (0..15).for_each(|_| sim.tick(0.1).unwrap());
            grid(&mut sim).set_walkable(ivec2(5, 3), false).unwrap();
            (0..3).for_each(|_| sim.tick(0.1).unwrap());
            sim.world().checksums().unwrap()
        };
        let plain = run(1, None);
        assert_eq!(run(2, Some(SnapshotFormat::Json)), plain, "{method}");
        assert_eq!(run(8, Some(SnapshotFormat::Binary)), plain, "{method}");
    }
}
