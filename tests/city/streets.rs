//! The networks that the tests run on, and how to put agents on them.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    LaneDirection::*, LaneId, LaneProfile, LaneTags, LightTiming, Vehicle, Viewer, Viewers,
    ZoneGraph, ZonePolygon, ZoneShapes, ZoneSpline,
};

pub const WALKER: &str =
    "movement.speed = 1.4\nsteering = true\navoidance = true\nlane_following = true";

pub fn shapes() -> ZoneShapes {
    let (road, walk) = (LaneTags::VEHICLES, LaneTags::PEDESTRIAN);
    let street = LaneProfile::new(12.0).lane(2.5, walk, Both).lane(3.2, road, Forward);
    ZoneShapes::default()
        .profile("street", street.lane(3.2, road, Backward).lane(2.5, walk, Both))
        .profile("path", LaneProfile::new(2.0).lane(3.0, walk, Both))
        .profile("one", LaneProfile::new(50.0).lane(3.2, road, Forward))
        .profile("two", LaneProfile::new(20.0).lane(3.2, road, Forward).lane(3.2, road, Forward))
}

pub fn spline(name: &str, profile: &str, points: &[[f32; 2]]) -> ZoneSpline {
    ZoneSpline::new(name, profile, points.iter().map(|&[x, y]| Vec3::new(x, y, 0.0)))
}

pub fn road(profile: &str, metres: f32) -> ZoneGraph {
    shapes().spline(spline("road", profile, &[[0.0, 0.0], [metres, 0.0]])).build().unwrap()
}

/// Four streets that lead out from a junction at the origin. Lane 1 of each leaves, and 2 arrives.
pub fn crossroads(lights: bool) -> ZoneGraph {
    let arms = [("east", Vec2::X), ("north", Vec2::Y), ("west", -Vec2::X), ("south", -Vec2::Y)];
    let corners = [[10.0, 10.0], [-10.0, 10.0], [-10.0, -10.0], [10.0, -10.0]].map(Vec2::from);
    let polygon = ZonePolygon::new("x", corners);
    let polygon = if lights { polygon.lights(LightTiming::default()) } else { polygon };
    let arm = |(name, way): (&str, Vec2)| {
        spline(name, "street", &[10.0, 130.0].map(|it| (way * it).into()))
    };
    arms.into_iter().map(arm).fold(shapes(), ZoneShapes::spline).polygon(polygon).build().unwrap()
}

/// Two paths from (0, 0) to (60, 0), of which `long` makes a bow, with a path to each end.
pub fn fork() -> ZoneGraph {
    shapes()
        .spline(spline("in", "path", &[[-20.0, 0.0], [0.0, 0.0]]))
        .spline(spline("short", "path", &[[0.0, 0.0], [60.0, 0.0]]))
        .spline(spline("long", "path", &[[0.0, 0.0], [30.0, 25.0], [60.0, 0.0]]))
        .spline(spline("out", "path", &[[60.0, 0.0], [80.0, 0.0]]))
        .build()
        .unwrap()
}

/// With the configs `walker`, `stroller`, `car`, `truck`, `trailer` and `lights`.
pub fn catalog() -> Catalog {
    Catalog::new()
        .config_toml("walker", WALKER)
        .config_toml("stroller", "parent = 'walker'\npedestrian = true")
        .config_toml("car", "vehicle.speed_factor = 1")
        .config_toml("truck", "vehicle = { length = 5, width = 2, tows = 7 }")
        .config_toml("trailer", "trailer = true")
        .config_toml("lights", "intersection = true")
}

pub fn simulation(graph: ZoneGraph, catalog: Catalog) -> Simulation {
    let builder = Simulation::builder().threads(1).subsystem(graph);
    builder.plugin(catalog.build().unwrap()).build().unwrap()
}

pub fn graph(sim: &Simulation) -> &ZoneGraph {
    sim.world().subsystem().unwrap()
}

pub fn lane(sim: &Simulation, name: &str) -> LaneId {
    graph(sim).lane_named(name).unwrap()
}

pub fn put(sim: &mut Simulation, config: &str, lane_name: &str, along: f32) -> Entity {
    let place = graph(sim)[lane(sim, lane_name)].at(along);
    Spawn::of(config).with(place).one(sim.world_mut()).unwrap()
}

/// A car that is sent to that lane.
pub fn send(sim: &mut Simulation, from: &str, along: f32, to: &str) -> Entity {
    let (car, goal) = (put(sim, "car", from, along), lane(sim, to));
    sim.world_mut().get_mut::<Vehicle>(car).unwrap().drive_to(goal);
    car
}

pub fn position(sim: &Simulation, entity: Entity) -> Vec2 {
    sim.world().get::<Transform>(entity).unwrap().position.truncate()
}

pub fn vehicle(sim: &Simulation, entity: Entity) -> Vehicle {
    *sim.world().get(entity).unwrap()
}

pub fn lane_of(sim: &Simulation, entity: Entity) -> &str {
    vehicle(sim, entity).place().map_or("", |place| graph(sim)[place.lane].name())
}

/// In steps of 0.1 s.
pub fn run(sim: &mut Simulation, seconds: u32, mut each: impl FnMut(&Simulation)) {
    for _ in 0..10 * seconds {
        sim.tick(0.1).unwrap();
        each(sim);
    }
}

/// A network of the public data, which is kept outside the repository.
pub fn shared_network(name: &str) -> Option<ZoneGraph> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    // Not `eprintln!`, which the test harness would hide.
    let skip = |_: &_| _ = writeln!(std::io::stderr(), "skipped: {} is absent", path.display());
    Some(ZoneGraph::read_sumo(File::open(&path).inspect_err(skip).ok()?).unwrap())
}

/// With simulation LOD, and a viewer at that place.
pub fn populated(
    graph: ZoneGraph,
    [cars, trucks, people]: [usize; 3],
    viewer: Vec2,
    threads: usize,
) -> Simulation {
    let spawner = |count: usize, config: &str, generator: &str| {
        format!("count = {count}\nconfigs.{config} = 1\ngenerators = [{{ {generator} }}]")
    };
    let along = |tag: &str| format!("along_lanes = {{ lanes.any = ['{tag}'], spacing = 15 }}");
    let mut catalog = catalog()
        .spawner_toml(
            "lights",
            &spawner(graph.light_programs().len(), "lights", "at_lights = true"),
        )
        .spawner_toml("trailers", &spawner(trucks, "trailer", "at_hitches = true"));
    for (config, count, tag) in
        [("car", cars, "car"), ("truck", trucks, "truck"), ("stroller", people, "pedestrian")]
    {
        let name = format!("far_{config}");
        catalog =
            catalog.config_toml(&name, &format!("parent = '{config}'\nsimulation_lod = true"));
        catalog = catalog.spawner_toml(&name, &spawner(count, &name, &along(tag)));
    }
    let builder = Simulation::builder().threads(threads).subsystem(graph);
    let mut sim = builder.plugin(catalog.build().unwrap()).build().unwrap();
    sim.world_mut()
        .subsystem_mut::<Viewers>()
        .unwrap()
        .set(0, Viewer::at(viewer.extend(0.0)))
        .unwrap();
    sim
}
