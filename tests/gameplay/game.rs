//! A small game with every built-in system, and a save of it.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    CellContents, GridCacheTrait, GridMap, NavGrid, ParkingSpaces, Terrain, VehicleBody, ZoneShapes,
};

pub const STORED: &[u8] = include_bytes!("fixtures/version-1.json");

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Scent(f32);

impl CellContents for Scent {
    const NAME: &str = "scent";
}

const ERRANDS: &str = "
    [[states]]
    name = 'round'
    tasks = [{ follow_route.stops = [{ point = [203, 203] }, { point = [210, 204] }] }, { look_at.target = 'random' }]
    transitions = [{ after = { between = [1, 3] }, to = 'rest' }]
    [[states]]
    name = 'rest'
    tasks = [{ find_smart_object = { activity = 'sit', radius = 30 } }, { claim_smart_object = true }, { use_smart_object = true }]
    transitions = [{ on = 'failure', to = 'round' }]";

const WALKER: &str = "
    movement = true
    steering = true
    avoidance = true
    spatial = true
    scent = true
    simulation_lod = true
    tick_rates = true
    visual_lod.preset = 'crowd'
    replication_lod = true
    replication.send = ['Transform']
    representation.meshes = [{ name = 'body' }]
    animation.clips = [{ name = 'idle', length = 3, from_speed = 0 }]";

pub fn game() -> Simulation {
    builder().build().unwrap()
}

pub fn catalog() -> Catalog {
    let square = "grid = { size = [8, 8], spacing = 1 }";
    let kinds = [
        (2, "courier", "parent = 'walker'\nnavigation.goal = [218, 218]", square),
        (
            2,
            "commuter",
            "parent = 'walker'\nnavigation = { goal = [201, 218], method = 'crowd_flow' }",
            square,
        ),
        (
            3,
            "idler",
            "parent = 'walker'\nnavigation = true\nlook_at = true\nsmart_object_user = true\nstate_tree = 'errands'",
            square,
        ),
        (1, "bench", "obstacle.radius = 0.3\nsmart_object.activities = ['sit']", square),
        (
            3,
            "citizen",
            "parent = 'walker'\nlane_following = true\npedestrian = true\nappearance = true",
            "along_lanes = { spacing = 2, lanes.any = ['pedestrian'] }",
        ),
        (1, "lights", "intersection = true", "at_lights = true"),
        (1, "parked", "parked = true", "at_parking = 'car'"),
        (
            4,
            "tractor",
            "vehicle = { length = 5, width = 2, tows = 7 }",
            "along_lanes = { spacing = 25, lanes.any = ['car'] }",
        ),
        (1, "trailer", "trailer = true", "at_hitches = true"),
    ];
    let catalog = Catalog::new().entity_trait::<GridCacheTrait<Scent>>();
    let catalog = catalog.state_tree_toml("errands", ERRANDS).config_toml("walker", WALKER);
    kinds.into_iter().fold(catalog, with_kind)
}

/// Adds a config, and a spawner of the same name.
pub fn with_kind(
    catalog: Catalog,
    (count, name, config, generator): (u32, &str, &str, &str),
) -> Catalog {
    let spawner = format!(
        "count = {count}\norigin = [210, 210]\nconfigs.{name} = 1\ngenerators = [{{ {generator} }}]"
    );
    catalog.config_toml(name, config).spawner_toml(name, &spawner)
}

pub fn builder() -> SimulationBuilder {
    with_streets(catalog()).subsystem(grid())
}

pub fn grid() -> NavGrid {
    let map = GridMap::new(5, vec![Terrain::Ground; 25]).unwrap();
    NavGrid::with_corner(&map, 4.0, Vec2::splat(200.0)).unwrap()
}

pub fn with_streets(catalog: Catalog) -> SimulationBuilder {
    let shapes = ZoneShapes::from_toml(include_str!("../portable/junction.toml")).unwrap();
    let graph = shapes.build().unwrap();
    let spaces = ParkingSpaces::beside(&graph, &[("car", VehicleBody { length: 4.5, width: 1.8 })]);
    let builder = Simulation::builder().plugin(catalog.build().unwrap());
    builder.subsystem(graph).subsystem(spaces)
}
