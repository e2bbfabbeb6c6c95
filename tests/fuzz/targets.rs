//! The parsers, each with its seeds. What one accepts is also put to use.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::glam::IVec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    BakeSettings, GridMap, Inputs, LevelGeometry, NavArea, NavGrid, NavLink, NavMesh, NavVolume,
    Recording, Scenario, Session, Viewer, Viewers, ZoneGraph, ZoneShapes,
};

use crate::{fuzz, level, sample};

const MAP: &[u8] = b"type octile\nheight 3\nwidth 4\nmap\n.@..\n.T.G\nS...\n";
const WALKER: &str = "movement = true\nsteering = true\nlook_at = true";

const JUNCTION: &str = include_str!("../portable/junction.toml");

#[test]
fn maps() {
    fuzz(&[MAP], |bytes| {
        let Ok(map) = GridMap::read(bytes) else { return false };
        _ = NavGrid::new(&map, 2.0).unwrap().path(IVec2::ZERO, IVec2::new(3, 0));
        true
    });
}

#[test]
fn scenarios() {
    let map = GridMap::read(MAP).unwrap();
    let seed =
        b"version 1\n0\ta.map\t4\t3\t0\t0\t3\t0\t6.41421\n1\ta.map\t4\t3\t2\t2\t3\t1\t1.41421\n";
    fuzz(&[seed], |bytes| Scenario::read(bytes, &map).is_ok());
}

#[test]
fn levels() {
    let seed = b"o floor\nv 0 0 0\nv 0 0 4\nv 5 0.5 4\nv 5 0.5 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\nf -1 -2 \\\n -3\n";
    fuzz(&[seed], |bytes| LevelGeometry::read_obj(bytes).is_ok());
}

/// Spawns a few of the config `it`, and runs some frames. They may fail, but not panic.
fn builds_and_runs(catalog: Catalog) -> bool {
    let Ok(content) = catalog.build() else { return false };
    let grid = NavGrid::new(&GridMap::read(MAP).unwrap(), 2.0).unwrap();
    let mut sim =
        Simulation::builder().plugin(content.quiet()).subsystem(grid).threads(1).build().unwrap();
    if let Some(viewers) = sim.world_mut().subsystem_mut::<Viewers>() {
        viewers.set(0, Viewer::at(Vec3::ZERO)).unwrap();
    }
    _ = Spawn::of("it").with(Transform::at(Vec3::ONE)).many(sim.world_mut(), 3);
    [0.1, 0.0, 5.0].into_iter().for_each(|dt| _ = sim.tick(dt));
    true
}

#[test]
fn configs() {
    let seeds: [&[u8]; 5] = [
        b"parent = 'walker'\navoidance = { preset = 'army', weight = 20 }\norientation = { pitch = 5, scale = 2, lean = 1.5 }
[navigation]\ngoal = [7, 1]\narrival = 'wedge'\nunreachable = 'approach'\ncosts.swamp = 3\nforbid = ['water']\npatience = 2\n",
        b"attachment = { offset = [1, 0, 2], yaw = 30, roll = 5, scale = 0.5 }\n",
        b"parent = 'walker'\nmovement = { radius = 0.3, speed = { between = [1.2, 1.5] }, max_speed = 4 }
steering.response_time = 0.4\nspatial = true\n[avoidance]\ncaution = 0.5\npersonal_space = 0.2
[navigation]\nmethod = 'flow_field'\ngoal = [7, 1]\nwithin = 0.5\n",
        b"visual_lod = { preset = 'crowd', hysteresis = 0.1, max_counts.high = 2, off_interval = 0.5 }
simulation_lod.distances = [0, 10, 25, 100]\ntick_rates.intervals = [0, 0.05, 0.2, 0.5]\n[representation]
high_detail = \"knight\"\nmeshes = [{ name = 'body', offset = [0, 0, 1.7], scale = 0.5 }]\n",
        b"obstacle.radius = { one_of = [{ value = 0.5, weight = 1 }, { value = 2, weight = 3 }] }\n",
    ];
    fuzz(&seeds, |bytes| {
        let catalog = Catalog::new().config_toml("walker", WALKER);
        builds_and_runs(catalog.config_toml("it", &String::from_utf8_lossy(bytes)))
    });
}

#[test]
fn city_configs() {
    let seeds: [&[u8]; 4] = [
        b"[vehicle]\nlength = 5\nwidth = 2\ntows = 7\nlanes.any = ['car']\ndesired_speed.between = [9, 30]
speed_factor = 1.1\ntime_gap = 1.5\nstandstill_gap = 2\nacceleration = 2\nbraking = 3\nexponent = 4\n",
        b"parent = 'walker'\nlane_following = { crowded = 0.3, lanes.none = ['crossing'] }
pedestrian = { purpose = 0.9, range = 250, crossing = 0.5 }\nappearance = { variants = 4, colours = [[1, 2, 3]] }\n",
        b"parent = 'walker'\nlook_at = { idle = 'random', turn_rate = 90, glance_angle = 40, glance_time = 2 }
animation.clips = [{ name = 'idle', length = 3, from_speed = 0, made_for_speed = 1.3 }]\n",
        b"[smart_object]\nactivities = ['sit']\nuse_time = 5\ncooldown = 1
slots = [{ offset = [0, -0.5], heading = 90, users.all = ['adult'] }]\n",
    ];
    let graph = ZoneShapes::from_toml(JUNCTION).unwrap().build().unwrap();
    let places =
        ["west_1", "west_2", "east_0"].map(|it| graph[graph.lane_named(it).unwrap()].at(70.0));
    fuzz(&seeds, |bytes| {
        let catalog = Catalog::new().config_toml("walker", WALKER);
        let Ok(content) = catalog.config_toml("it", &String::from_utf8_lossy(bytes)).build() else {
            return false;
        };
        let builder = Simulation::builder().plugin(content.quiet()).subsystem(graph.clone());
        let mut sim = builder.threads(1).build().unwrap();
        _ = Spawn::of("it").at(sim.world_mut(), &places);
        [0.1, 0.0, 5.0].into_iter().for_each(|dt| _ = sim.tick(dt));
        true
    });
}

/// These are only read, since ten million entities are within the limits.
#[test]
fn spawners() {
    let seed = b"count = 100\nseed = 7\norigin = [1, 2]\n[configs]\nwalker = 4\n[[generators]]\nproportion = 1
grid = { size = [20, 20], spacing = 1 }\nrules = [{ distance = true, min = 2, weight = -1 }]\n[[generators]]
composite = [{ donut = { inner = 10, outer = 20, spacing = 2 } }, { cone = { range = 9, angle = 40, spacing = 1 }, offset = [50, 0] }]\n";
    fuzz(&[seed], |bytes| {
        let catalog = Catalog::new().config_toml("walker", WALKER);
        catalog.spawner_toml("it", &String::from_utf8_lossy(bytes)).build().is_ok()
    });
}

#[test]
fn state_trees() {
    let seed = b"evaluators.far = { distance_from = [0, 0] }
[[states]]\nname = 'patrol'\ntransitions = [{ on = 'failure', to = 'rest' }, { on = 'tick', to = 'stop', when = [{ chance = 0.1 }] }]
[[states.states]]\nname = 'walk'\nunless = [{ value = { of = 'far', min = 10, max = 20 } }]
tasks = [{ move_to = { goal.point = [5, 0], within = 0.5 } }]\ntransitions = [{ on = 'success', to = 'next' }, { after = 1, to = 'root' }]
[[states.states]]\nname = 'pause'\ntasks = [{ wait.between = [2, 4] }]
[[states]]\nname = 'rest'\ntasks = [{ stand = true }]\ntransitions = [{ after = 3, to = 'patrol' }]\n";
    fuzz(&[seed], |bytes| {
        let catalog = Catalog::new().config_toml("it", &format!("{WALKER}\nstate_tree = 'tree'"));
        builds_and_runs(catalog.state_tree_toml("tree", &String::from_utf8_lossy(bytes)))
    });
}

#[test]
fn networks() {
    fuzz(&[include_bytes!("../city/fixture.net.xml")], |bytes| ZoneGraph::read_sumo(bytes).is_ok());
}

#[test]
fn zone_shapes() {
    let mut read = 0_u32;
    fuzz(&[JUNCTION.as_bytes()], |bytes| {
        let Ok(shapes) = ZoneShapes::from_toml(&String::from_utf8_lossy(bytes)) else {
            return false;
        };
        // Building a junction takes a thousand times as long as reading it.
        read += 1;
        !read.is_multiple_of(32) || shapes.build().is_ok()
    });
}

fn loads(sim: &mut Simulation, bytes: &[u8]) -> bool {
    let loaded = sim.load_bytes(bytes).is_ok();
    if loaded {
        _ = sim.tick(1.0);
        sim.world().checksum().unwrap();
        let all = sim.world().query::<Entity>().entities();
        sim.world_mut().despawn_batch(&all);
        assert!(sim.world().is_empty());
    }
    loaded
}

#[test]
fn json_snapshots() {
    let mut sim = sample::filled();
    fuzz(&[&sim.to_bytes(SnapshotFormat::Json).unwrap()], |bytes| loads(&mut sim, bytes));
}

/// The body of a binary snapshot is changed and sealed again, or the checksum would stop every input.
fn fuzz_body(file: &[u8], mut parse: impl FnMut(&[u8]) -> bool) {
    fuzz(&[&miniz_oxide::inflate::decompress_to_vec(&file[28..]).unwrap()], |body| {
        let length = body.len().min(0xffff) as u16;
        let stored = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), body].concat();
        let (length, checksum) = (stored.len() as u64, xxhash_rust::xxh3::xxh3_64(&stored));
        let header = [&file[..12], &length.to_le_bytes(), &checksum.to_le_bytes()].concat();
        parse(&[header, stored].concat())
    });
}

#[test]
fn binary_snapshots() {
    let mut sim = sample::filled();
    fuzz_body(&sim.to_bytes(SnapshotFormat::Binary).unwrap(), |bytes| loads(&mut sim, bytes));
}

#[derive(Fragment, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[mass(tracked)]
enum Errand {
    Rest,
    Fetch { from: Option<Entity>, loads: Vec<(String, f32)> },
}

#[test]
fn snapshots_with_toggles_and_tracked_fragments() {
    #[derive(Tag)]
    #[mass(toggle)]
    struct Busy;

    #[processor(manual)]
    fn flip(errand: &Errand, mut busy: Toggle<Busy>, _: Changed<Errand>) {
        busy.set(*errand != Errand::Rest);
    }

    let mut sim = Simulation::builder().threads(1).add::<flip>().build().unwrap();
    let from = Some(sim.world_mut().spawn((Errand::Rest, Busy)));
    sim.world_mut().spawn_batch([from, None].map(|from| Errand::Fetch { from, loads: Vec::new() }));
    sim.tick(0.1).unwrap();
    fuzz(&[&sim.to_bytes(SnapshotFormat::Json).unwrap()], |bytes| loads(&mut sim, bytes));
}

#[test]
fn values_as_json() {
    let seed = br#"{"Fetch": {"from": "3v1", "loads": [["wood", 2.5], ["", 1e9]]}}"#;
    fuzz(&[seed], |bytes| {
        let read =
            mass::Value::from_json(mass::TypeInfo::of::<Errand>(), &String::from_utf8_lossy(bytes));
        read.is_ok_and(|it| it.as_ref().to_json().is_ok())
    });
}

#[test]
fn saved_meshes() {
    let [a, b, c, d] =
        [[0.0, 0.0, 0.0], [6.0, 0.0, 1.0], [6.0, 3.0, 1.0], [0.0, 3.0, 0.0]].map(Vec3::from);
    let mut mesh = NavMesh::bake(
        LevelGeometry::default().add([[a, b, c], [a, c, d]]),
        BakeSettings::default(),
    )
    .unwrap();
    let (west, east) = (Vec3::new(1.0, 1.5, 0.2), Vec3::new(5.0, 1.5, 0.8));
    let mud = mesh.add_area(NavArea::new("mud").cost(3.0)).unwrap();
    mesh.add_volume(NavVolume::blocked([Vec2::X * 3.0, Vec2::new(3.0, 1.0)], 0.0..=2.0)).unwrap();
    mesh.add_link(NavLink::two_way(west, east).area(mud)).unwrap();
    fuzz_body(&mesh.to_bytes().unwrap(), |bytes| {
        let Ok(mesh) = NavMesh::from_bytes(bytes) else { return false };
        _ = (mesh.path(west, east), mesh.ray(west, east.truncate()), mesh.polygons().count());
        true
    });
}

#[test]
fn recordings() {
    #[processor(manual)]
    fn obey(orders: &Inputs<u8>, commands: &mut Commands) {
        orders.iter().filter(|it| *it.1 > 0).for_each(|_| commands.spawn(Errand::Rest));
    }

    let build = || Simulation::builder().threads(1).add::<obey>().build().unwrap();
    let mut sim = build();
    let mut session = Session::builder::<u8>(2, 0.05).frames(6).local(&mut sim).unwrap();
    for frame in 0..6_u8 {
        session.input(usize::from(frame % 2), &frame).unwrap();
        session.advance(&mut sim).unwrap();
    }
    fuzz_body(&session.recording(&mut sim).unwrap().to_bytes().unwrap(), |bytes| {
        let (Ok(recording), mut sim) = (Recording::from_bytes(bytes), build()) else {
            return false;
        };
        let replay = recording.replay::<u8>(&mut sim);
        replay.is_ok_and(|mut it| (0..8).all(|_| it.advance(&mut sim).is_ok()))
    });
}

/// The gameplay subsystems rebuild their tables as they load. The game is not run, since nothing
/// checks the places and claims of its agents.
#[test]
fn saved_games() {
    let mut sim = level::on_a_grid().threads(1).build().unwrap();
    let empty = Simulation::builder().threads(1).build().unwrap();
    let blank = empty.to_bytes(SnapshotFormat::Json).unwrap();
    let mut document: serde_json::Value = serde_json::from_slice(&blank).unwrap();
    let saves = [crate::game::STORED, level::ON_A_GRID, level::ON_A_MESH];
    let saves = saves.map(|it| serde_json::from_slice::<serde_json::Value>(it).unwrap());
    let each = saves.iter().flat_map(|it| it["subsystems"].as_array().unwrap()).map(|subsystem| {
        document["subsystems"] = serde_json::json!([subsystem]);
        serde_json::to_vec(&document).unwrap()
    });
    let seeds: Vec<_> = each.filter(|it| it.len() < 4000).collect();
    assert!(seeds.len() >= 30, "{}", seeds.len());
    fuzz(&Vec::from_iter(seeds.iter().map(Vec::as_slice)), |bytes| sim.load_bytes(bytes).is_ok());
}
