//! The built-in traits side by side: navigation under the real steering, avoidance and LOD.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::glam::{ivec2, vec2};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    CellContents, GridCacheTrait, MoveTarget, NavGoal, NavGrid, NavStatus, TickGate, Viewer,
    Viewers,
};

use crate::maps::map_of;
use crate::walkers::{DT, get, run};

const METHODS: [&str; 3] = ["path", "flow_field", "crowd_flow"];

const MAZE: [&str; 7] = [
    "...@.......",
    "...@.@@@@@.",
    "...@.@...@.",
    "...@.@.@.@.",
    ".@@@.@.@...",
    ".....@.@@@@",
    "@@@@@@.....",
];

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Scent(u32);

impl CellContents for Scent {
    const NAME: &str = "scent";
}

fn simulation(config: &str, cell: f32, threads: usize) -> Simulation {
    let catalog = Catalog::new().entity_trait::<GridCacheTrait<Scent>>().config_toml("it", config);
    let idle =
        "count = 0\nconfigs.it = 1\ngenerators = [{ grid = { size = [1, 1], spacing = 1 } }]";
    let catalog = catalog.spawner_toml("nobody", idle);
    let world = World::builder().chunk_bytes(4096).build().unwrap();
    let builder = Simulation::builder().world(world).plugin(catalog.build().unwrap());
    builder.subsystem(NavGrid::new(&map_of(&MAZE), cell).unwrap()).threads(threads).build().unwrap()
}

fn look_from(sim: &mut Simulation, place: Vec3) {
    sim.world_mut().subsystem_mut::<Viewers>().unwrap().set(0, Viewer::at(place)).unwrap();
}

/// The seconds from the origin, which is the very corner of the map, to the end of the maze.
fn through_the_maze(config: &str, cell: f32) -> f64 {
    let mut sim = simulation(config, cell, 1);
    let goal = NavGoal::to(vec2(10.5, 6.5) * cell);
    let agent = Spawn::of("it").with(goal).one(sim.world_mut()).unwrap();
    while get::<NavGoal>(&sim, agent).status() == NavStatus::Walking {
        sim.tick(DT).unwrap();
        assert!(sim.world().time().elapsed() < 200.0, "stuck in cells of {cell} m with {config}");
    }
    assert_eq!(get::<NavGoal>(&sim, agent).status(), NavStatus::Arrived);
    sim.world().time().elapsed()
}

#[test]
fn an_agent_gets_through_a_maze_at_every_rate_of_ticks() {
    for method in ["path", "flow_field"] {
        for cell in [0.5, 1.0] {
            let config = format!(
                "movement.speed = 1.3\nsteering = true\navoidance = true\nnavigation.method = '{method}'"
            );
            let high = through_the_maze(&config, cell);
            for (interval, most) in [(0.5, 1.05), (2.0, 1.5)] {
                let lod =
                    format!("simulation_lod = true\ntick_rates.intervals = [0, 0, 0, {interval}]");
                let off = through_the_maze(&format!("{config}\n{lod}"), cell);
                assert!(
                    off < high * most,
                    "{off} s against {high} s, in {cell} m with {config}\n{lod}"
                );
            }
        }
    }
}

#[test]
fn navigation_waits_for_an_agents_tick_and_the_trip_takes_as_long() {
    for method in METHODS {
        let seconds = |more: &str| {
            let config = format!("movement.speed = 1.3\nsteering = true\n{more}");
            let mut sim = simulation(&format!("{config}\nnavigation.method = '{method}'"), 1.0, 1);
            let street = NavGrid::new(&map_of(&[&".".repeat(20)]), 2.0).unwrap();
            sim.world_mut().insert_subsystem(street);
            let spawn = Spawn::of("it").with(Transform::at(Vec3::ONE));
            let agent = spawn.with(NavGoal::to(vec2(39.0, 1.0))).one(sim.world_mut()).unwrap();
            while get::<NavGoal>(&sim, agent).status() == NavStatus::Walking {
                let before = get::<MoveTarget>(&sim, agent);
                sim.tick(DT).unwrap();
                let due = sim.world().get::<TickGate>(agent).is_none_or(TickGate::is_due);
                assert!(due || get::<MoveTarget>(&sim, agent) == before);
                assert!(sim.world().time().elapsed() < 60.0);
            }
            sim.world().time().elapsed()
        };
        let (high, off) = (seconds(""), seconds("simulation_lod = true"));
        assert!((off / high - 1.0).abs() < 0.05, "{off} s against {high} s by {method}");
    }
}

const TRAITS: [&str; 10] = [
    "orientation.lean = 1",
    "attachment = true",
    "movement = true\nsteering = true\navoidance = true",
    "navigation.method = 'crowd_flow'",
    "spatial = true",
    "scent = true",
    "simulation_lod = true",
    "visual_lod.preset = 'crowd'\nrepresentation.meshes = [{ name = 'body' }]",
    "animation.clips = [{ name = 'idle', length = 2, from_speed = 0 }]",
    "sync_transform.direction = 'both'\nsync_velocity.direction = 'both'",
];

#[test]
fn any_two_traits_and_all_of_them_run_in_a_stated_order() {
    let pairs =
        (0..TRAITS.len()).flat_map(|a| (0..a).map(move |b| [TRAITS[a], TRAITS[b]].join("\n")));
    let mut unstated = std::collections::BTreeSet::new();
    for config in pairs.chain([TRAITS.join("\n"), TRAITS.join("\n").replace("crowd_flow", "path")])
    {
        let sim = simulation(&config, 1.0, 1);
        unstated
            .extend(sim.graph().ambiguities().map(|it| format!("{} {}", it.first(), it.then())));
    }
    assert!(unstated.is_empty(), "{unstated:#?}");
}

#[test]
fn all_traits_at_once_are_the_same_on_any_thread_count_and_after_loading() {
    for method in METHODS {
        let config = TRAITS.join("\n").replace("crowd_flow", method);
        let sums = |threads: usize, format: Option<SnapshotFormat>| {
            let mut sim = simulation(&config, 12.0, threads);
            look_from(&mut sim, Vec3::splat(5.0));
            let grid = sim.world().subsystem::<NavGrid>().unwrap().clone();
            let free: Vec<_> = grid.cells().filter(|&cell| grid.is_walkable(cell)).collect();
            for (nth, &cell) in (0..120).zip(free.iter().cycle()) {
                let goal = NavGoal::to(grid.centre(ivec2(nth % 3, 0)));
                let start = Transform::at(grid.centre(cell).extend(0.0));
                Spawn::of("it").with(start).with(goal).one(sim.world_mut()).unwrap();
            }
            run(&mut sim, 0.7);
            if let Some(format) = format {
                let bytes = sim.to_bytes(format).unwrap();
                sim = simulation(&config, 1.0, threads);
                sim.load_bytes(&bytes).unwrap();
            }
            look_from(&mut sim, Vec3::new(12.0, 9.0, 5.0));
            [0.0, 0.2, 0.01].into_iter().for_each(|dt| sim.tick(dt).unwrap());
            run(&mut sim, 0.7);
            sim.world().checksums().unwrap()
        };
        let plain = sums(1, None);
        assert_eq!(sums(2, Some(SnapshotFormat::Json)), plain, "{method}");
        assert_eq!(sums(8, Some(SnapshotFormat::Binary)), plain, "{method}");
    }
}
