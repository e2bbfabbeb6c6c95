//! The game with the systems that came with version 2, on a grid and on a mesh, and saves of both.

use mass::prelude::*;
use mass_gameplay::glam::ivec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AreaId, BakeSettings, LevelGeometry, NavArea, NavBudget, NavLink, NavMesh, NavVolume,
};

use crate::game;

pub const ON_A_GRID: &[u8] = include_bytes!("fixtures/version-2-grid.json");
pub const ON_A_MESH: &[u8] = include_bytes!("fixtures/version-2-mesh.json");

const TREES: [(&str, &str); 2] = [
    ("stunned", "states = [{ name = 'down', tasks = [{ halt = true }, { wait = 60 }] }]"),
    (
        "fare",
        "states = [{ name = 'go', tasks = [{ drive_to.goal.point = [60, -2] }, { wait = 60 }] }]",
    ),
];

fn builder() -> SimulationBuilder {
    let square = "grid = { size = [8, 8], spacing = 1 }";
    let walkers = [
        (4, "soldier", "avoidance = { preset = 'army', weight = 3, layer = 1, ignores = [2] }
            navigation = { goal = [218, 202], method = 'flow_field', arrival = 'wedge', costs.mud = 2 }", square),
        (2, "pilgrim", "navigation = { goal = [230, 230], unreachable = 'approach', arrival = 'gather', forbid = ['soft'] }
            orientation = { lean = 1, scale = 2 }", square),
        (1, "jumper", "navigation.goal = [202, 218]", "places = [[218, 202]]"),
        (1, "casualty", "state_tree = 'stunned'", square),
    ];
    let others = [
        (1, "turret", "attachment = { offset = [0, 0, 2], yaw = 30 }", square),
        (1, "taxi", "vehicle = true\nstate_tree = 'fare'", "places = [[-60, -2]]"),
    ];
    let mut catalog = game::catalog();
    for (count, name, config, generator) in walkers {
        let config = format!("parent = 'walker'\n{config}");
        catalog = game::with_kind(catalog, (count, name, &config, generator));
    }
    let catalog = others.into_iter().fold(catalog, game::with_kind);
    let catalog = TREES.iter().fold(catalog, |all, it| all.state_tree_toml(it.0, it.1));
    game::with_streets(catalog).subsystem(NavBudget::per_frame(40))
}

fn mud() -> NavArea {
    NavArea::new("mud").cost(3.0).tag("soft")
}

fn air() -> NavArea {
    NavArea::new("air").cost(0.1)
}

fn jump(air: AreaId) -> NavLink {
    NavLink::one_way(Vec3::new(217.0, 203.0, 0.0), Vec3::new(205.0, 215.0, 0.0))
        .seconds(9.0)
        .arc(2.0)
        .area(air)
}

pub fn on_a_grid() -> SimulationBuilder {
    let mut grid = game::grid();
    let mud = grid.add_area(mud()).unwrap();
    grid.set_area(ivec2(3, 2), mud).unwrap();
    grid.set_walkable(ivec2(0, 2), false).unwrap();
    grid.set_height(ivec2(4, 4), 1.0).unwrap();
    let air = grid.add_area(air()).unwrap();
    grid.add_link(jump(air)).unwrap();
    builder().subsystem(grid)
}

pub fn mesh() -> NavMesh {
    let corners =
        [[200.0, 200.0, 0.0], [220.0, 200.0, 0.0], [220.0, 220.0, 0.5], [200.0, 220.0, 0.5]];
    let ([a, b, c, d], mut level) = (corners.map(Vec3::from), LevelGeometry::default());
    let mut mesh =
        NavMesh::bake(level.add([[a, b, c], [a, c, d]]), BakeSettings::default()).unwrap();
    let mud = mesh.add_area(mud()).unwrap();
    let patch = [[212.0, 208.0], [216.0, 208.0], [214.0, 212.0]].map(Vec2::from);
    mesh.add_volume(NavVolume::area(patch, -1.0..=2.0, mud)).unwrap();
    mesh.add_volume(NavVolume::blocked(patch.map(|it| it - Vec2::X * 11.0), -1.0..=2.0)).unwrap();
    let air = mesh.add_area(air()).unwrap();
    mesh.add_link(jump(air)).unwrap();
    mesh
}

pub fn on_a_mesh() -> SimulationBuilder {
    builder().subsystem(mesh())
}
