//! Scenes that use every gameplay system, with a save and a load halfway. `.ci/platforms` compares
//! their checksum between platforms.

use mass::prelude::*;
use mass::{BoxedError, SnapshotFormat};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    BakeSettings, Frustum, GridMap, LevelGeometry, NavArea, NavBudget, NavGrid, NavLink, NavMesh,
    NavVolume, Viewer, Viewers, ZoneShapes,
};

type Scene = fn() -> Result<Simulation, BoxedError>;

const SCENES: [Scene; 3] = [square, junction, hill];

fn square() -> Result<Simulation, BoxedError> {
    let tree = "[[states]]
        name = 'walk'
        tasks = [{ move_to.goal.point = [70, 70] }]
        transitions = [{ after = { between = [0.3, 1.5] }, to = 'pause' }]
        [[states]]
        name = 'pause'
        tasks = [{ stand = true }]
        transitions = [{ after = 0.4, to = 'walk' }]";
    let content = Catalog::new()
        .state_tree_toml("errand", tree)
        .config_toml("walker", "movement = true\nsteering = true\navoidance = true\nspatial = true\nsimulation_lod = true\nvisual_lod.preset = 'crowd'\nrepresentation.meshes = [{ name = 'body' }]")
        .config_toml("courier", "parent = 'walker'\nnavigation.goal = [5, 75]")
        .config_toml("commuter", "parent = 'walker'\nnavigation = { goal = [75, 5], method = 'crowd_flow' }")
        .config_toml("idler", "parent = 'walker'\nnavigation = true\nlook_at = true\nstate_tree = 'errand'")
        .spawner_toml("people", "count = 3000
            origin = [40, 40]
            configs = { courier = 1, commuter = 1, idler = 1 }
            generators = [{ grid = { size = [76, 76], spacing = 0.8 } }]")
        .build()?;
    let row = |y: usize| (0..40).map(move |x| if x % 9 == 4 && y % 7 == 3 { '@' } else { '.' });
    let cells: String = (0..40).flat_map(|y| row(y).chain(['\n'])).collect();
    let map = GridMap::read(format!("type octile\nheight 40\nwidth 40\nmap\n{cells}").as_bytes())?;
    let mut sim =
        Simulation::builder().plugin(content).subsystem(NavGrid::new(&map, 2.0)?).build()?;
    let viewer = Viewer::at(Vec3::new(20.0, 20.0, 2.0)).seeing(Frustum::new(Vec3::X, 80.0, 60.0)?);
    sim.world_mut().subsystem_mut::<Viewers>().ok_or("there are no viewers")?.set(0, viewer)?;
    Ok(sim)
}

fn junction() -> Result<Simulation, BoxedError> {
    let spawner = |count: u32, config: &str, generator: &str| {
        format!("count = {count}\nconfigs.{config} = 1\ngenerators = [{{ {generator} }}]")
    };
    let walker = "movement = true\nsteering = true\navoidance = true\nlane_following = true\npedestrian = true";
    let content = Catalog::new()
        .config_toml("lights", "intersection = true")
        .config_toml("walker", walker)
        .config_toml("truck", "vehicle = { length = 5, width = 2, tows = 7 }")
        .config_toml("box", "trailer = true")
        .spawner_toml("lights", &spawner(1, "lights", "at_lights = true"))
        .spawner_toml(
            "people",
            &spawner(150, "walker", "along_lanes = { spacing = 2, lanes.any = ['pedestrian'] }"),
        )
        .spawner_toml(
            "tractors",
            &spawner(12, "truck", "along_lanes = { spacing = 25, lanes.any = ['car'] }"),
        )
        .spawner_toml("trailers", &spawner(6, "box", "at_hitches = true"))
        .build()?;
    let graph = ZoneShapes::from_toml(include_str!("junction.toml"))?.build()?;
    Ok(Simulation::builder().plugin(content).subsystem(graph).build()?)
}

/// Uneven ground with a deck above it, baked on each platform.
fn hill() -> Result<Simulation, BoxedError> {
    let point = |x: i32, y: i32| {
        Vec3::new(3.0 * x as f32, 3.0 * y as f32, 0.13 * ((x * x + 3 * x * y) % 7) as f32)
    };
    let mut level = LevelGeometry::default();
    for (x, y) in (0..100).map(|nth| (nth % 10, nth / 10)) {
        let [a, b, c, d] = [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
        for lift in [0.0, 4.0].into_iter().take(if x > 5 && y > 5 { 2 } else { 1 }) {
            level.add([[a, b, c], [a, c, d]].map(|it| it.map(|point| point + Vec3::Z * lift)));
        }
    }
    let mut mesh = NavMesh::bake(&level, BakeSettings::default().voxel(0.2))?;
    let mud = mesh.add_area(NavArea::new("mud").cost(3.0))?;
    let triangle = |x: f32| [Vec2::new(x, 8.1), Vec2::new(x + 4.3, 9.7), Vec2::new(x + 0.9, 14.2)];
    mesh.add_volume(NavVolume::area(triangle(6.0), 0.0..=2.0, mud))?;
    mesh.add_volume(NavVolume::blocked(triangle(14.0), 0.0..=2.0))?;
    mesh.add_link(NavLink::two_way(point(5, 7), point(7, 7) + Vec3::Z * 4.0).seconds(1.0))?;

    let walker = "movement = true\nsteering = true\navoidance = true\norientation.lean = 1\nnavigation = { goal = [27, 27], goal_height = 4.4 }";
    let content = Catalog::new()
        .config_toml("walker", walker)
        .config_toml("flock", "parent = 'walker'\nnavigation = { method = 'crowd_flow', arrival = 'gather' }")
        .config_toml("guard", "parent = 'walker'\navoidance.preset = 'army'\nnavigation.arrival = 'box'")
        .config_toml("giant", "parent = 'walker'\nmovement.radius = 0.7\navoidance.weight = 9\nnavigation = { forbid = ['mud'], unreachable = 'approach' }")
        .config_toml("flag", "attachment.yaw = 20")
        .spawner_toml("people", "count = 200
            origin = [14, 17]
            configs = { walker = 8, flock = 8, guard = 2, giant = 1, flag = 1 }
            generators = [{ pathing_grid = { size = [26, 26], spacing = 1 } }]")
        .build()?;
    Ok(Simulation::builder()
        .plugin(content)
        .subsystem(mesh)
        .subsystem(NavBudget::per_frame(300))
        .build()?)
}

fn run(scene: Scene) -> Result<u64, BoxedError> {
    let (mut first, mut second) = (scene()?, scene()?);
    (0..30).try_for_each(|_| first.tick(0.1))?;
    second.load_bytes(&first.to_bytes(SnapshotFormat::Binary)?)?;
    (0..30).try_for_each(|_| second.tick(0.1))?;
    assert!(second.world().len() > 150);
    // A fragment of another size would change the order of rows, but only in a larger world.
    let sizes: usize = second.world().occupancy().iter().map(|it| it.bytes_per_entity).sum();
    Ok(second.world().checksum()? ^ sizes as u64)
}

/// Of all scenes.
// SAFETY: nothing else in the program has this name.
#[unsafe(no_mangle)]
pub extern "C" fn checksum() -> u64 {
    let checksums = SCENES.iter().map(|&scene| run(scene).expect("the scene runs"));
    checksums.fold(0, |all, one| all.rotate_left(1) ^ one)
}
