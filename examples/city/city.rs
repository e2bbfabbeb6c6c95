//! Builds the simulation from the configs and five spawners, and reads it back.

use anyhow::Result;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AlongLanes, Appearance, AtHitches, AtLights, AtParking, LaneFollower, LaneId, LaneTags, Parked,
    ParkingSpaces, Places, Radius, TagFilter, Trailer, Vehicle, VehicleBody, Velocity, Viewer,
    Viewers, ZoneGraph,
};

const CONFIGS: [(&str, &str); 7] = [
    ("pedestrian", include_str!("configs/pedestrian.toml")),
    ("car", include_str!("configs/car.toml")),
    ("truck", include_str!("configs/truck.toml")),
    ("trailer", include_str!("configs/trailer.toml")),
    ("parked_car", include_str!("configs/parked_car.toml")),
    ("parked_van", include_str!("configs/parked_van.toml")),
    ("intersection", include_str!("configs/intersection.toml")),
];

/// The parent of all that move, which gives them simulation LOD.
const MOVER: &str = include_str!("configs/mover.toml");

/// One vehicle in this many is a truck with a trailer.
const TRUCK_EVERY: usize = 25;

#[derive(Clone, Copy)]
pub struct Settings {
    pub pedestrians: usize,
    pub vehicles: usize,
    pub parked: usize,
    pub lod: bool,
    pub threads: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Vehicle,
    Trailer,
    Pedestrian,
    Parked,
}

/// One entity, as the outputs see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub kind: Kind,
    pub id: u64,
    pub position: Vec2,
    pub forward: Vec2,
    /// Its length and its width; for a pedestrian, both are the diameter.
    pub size: Vec2,
    pub speed: f32,
    pub lane: Option<LaneId>,
    pub colour: [u8; 3],
}

pub struct City {
    pub simulation: Simulation,
    /// What was asked for and could not be had, and what the network says that is not used.
    pub notes: Vec<String>,
    pub viewer: Vec2,
}

/// How many points the generator finds.
fn capacity(world: &World, generator: AlongLanes) -> Result<usize> {
    let mut site = Site::in_world(world, Transform::default(), Random::new(0));
    Ok(PointQuery::new(generator).points(&mut site)?.len())
}

/// The widest of the spacings at which that many fit, or else the narrowest.
fn spread(
    world: &World,
    tags: LaneTags,
    count: usize,
    spacings: &[f32],
) -> Result<(AlongLanes, usize)> {
    let mut found = (AlongLanes::new(1.0).lanes(TagFilter::any(tags)), 0);
    for &spacing in spacings {
        found.0.spacing = spacing;
        found.1 = capacity(world, found.0)?;
        if found.1 >= count {
            break;
        }
    }
    Ok(found)
}

fn spawners(
    world: &mut World,
    settings: Settings,
    notes: &mut Vec<String>,
) -> Result<Vec<Spawner>> {
    let Settings { mut pedestrians, mut vehicles, parked, .. } = settings;
    let (sidewalks, room) = spread(world, LaneTags::PEDESTRIAN, pedestrians, &[4.0, 1.0, 0.4])?;
    if room == 0 && pedestrians > 0 {
        notes.push("the network has no sidewalks, so it runs without pedestrians".to_owned());
        pedestrians = 0;
    }
    if pedestrians > room {
        notes.push(format!("the sidewalks hold only {room} pedestrians"));
        pedestrians = room;
    }
    let (roads, room) = spread(world, LaneTags::CAR, vehicles, &[24.0, 16.0, 8.0])?;
    let graph = world.subsystem::<ZoneGraph>().expect("`new` inserts the graph");
    let road = graph.lanes().map(|it| it.1).find(|it| it.tags().contains(LaneTags::CAR));
    if road.is_none() && vehicles > 0 {
        notes.push("the network has no road for cars, so it runs without vehicles".to_owned());
        vehicles = 0;
    }
    if vehicles > room {
        notes.push(format!("the roads hold {room} vehicles; the others wait for a free entry"));
    }
    let truck_room = capacity(world, roads.lanes(TagFilter::any(LaneTags::TRUCK)))?;
    let trucks = if room > 0 && 2 * truck_room >= room { vehicles / TRUCK_EVERY } else { 0 };

    // Where no road has a place to stand, as on a single track, all wait for an entry.
    let off_the_road = road.filter(|_| room == 0).map(|it| Places(vec![it.at(0.0)]));
    let signals = graph.light_programs().len();
    let (car, van) = (
        ("car", VehicleBody { length: 4.5, width: 1.8 }),
        ("van", VehicleBody { length: 5.4, width: 2.0 }),
    );
    let types = [car, car, car, van, car, car, car];
    let spaces = ParkingSpaces::beside(graph, if parked > 0 { &types } else { &[] });
    if parked > spaces.0.len() {
        notes.push(format!("the network has only {} parking spaces", spaces.0.len()));
    }
    let parked = parked.min(spaces.0.len());
    let vans = parked * spaces.of("van").count() / spaces.0.len().max(1);
    world.insert_subsystem(spaces);

    let traffic = Spawner::new("tractors and cars", vehicles)
        .config("car", (vehicles - trucks).max(1) as f32);
    let traffic = if trucks > 0 { traffic.config("truck", trucks as f32) } else { traffic };
    let traffic = match off_the_road {
        Some(place) => traffic.generator(place, 1.0),
        None => traffic.generator(roads, 1.0),
    };
    // They act in the order of their names.
    Ok(vec![
        Spawner::new("intersections", signals)
            .config("intersection", 1.0)
            .generator(AtLights, 1.0)
            .stack(),
        Spawner::new("parked cars", parked - vans)
            .config("parked_car", 1.0)
            .generator(AtParking::of("car"), 1.0),
        Spawner::new("parked vans", vans)
            .config("parked_van", 1.0)
            .generator(AtParking::of("van"), 1.0),
        Spawner::new("pedestrians", pedestrians)
            .config("pedestrian", 1.0)
            .generator(sidewalks, 1.0)
            .stack(),
        traffic.stack(),
        Spawner::new("trailers", trucks).config("trailer", 1.0).generator(AtHitches, 1.0).stack(),
    ])
}

/// The lights that are nearest to the middle of the lanes, or else that middle.
fn centre(graph: &ZoneGraph) -> Vec2 {
    let starts = graph.lanes().map(|(_, lane)| lane.at(0.0).position.truncate().as_dvec2());
    let middle = (starts.fold(Vec2::ZERO.as_dvec2(), |a, b| a + b)
        / graph.lanes().len().max(1) as f64)
        .as_vec2();
    // One controller may serve several junctions, with nothing at their middle.
    let lit = graph.lanes().filter(|it| it.1.light().is_some()).map(|it| it.1);
    let lights = lit.map(|lane| lane.at(lane.length() / 2.0).position.truncate());
    lights.min_by_key(|it| it.distance(middle).to_bits()).unwrap_or(middle)
}

impl City {
    /// With everyone in place, and the clock at zero.
    pub fn new(graph: ZoneGraph, settings: Settings) -> Result<Self> {
        let (viewer, of_network, mut notes) = (centre(&graph), graph.notes().to_vec(), Vec::new());
        let mut world = World::builder().seed(settings.seed).build()?;
        world.insert_subsystem(graph);
        let mover = if settings.lod { MOVER } else { "abstract = true" };
        let catalog = Catalog::new().config_toml("mover", mover);
        let mut catalog =
            CONFIGS.iter().fold(catalog, |it, (name, text)| it.config_toml(name, text));
        for spawner in spawners(&mut world, settings, &mut notes)? {
            catalog = catalog.spawner(spawner.seed(settings.seed));
        }
        notes.extend(of_network);
        let builder = Simulation::builder().world(world).plugin(catalog.build()?);
        let mut simulation = builder.threads(settings.threads).timings(true).build()?;
        if let Some(viewers) = simulation.world_mut().subsystem_mut::<Viewers>() {
            viewers.set(0, Viewer::at(viewer.extend(1.7)))?;
        }
        simulation.tick(0.0)?;
        Ok(Self { simulation, notes, viewer })
    }

    pub fn graph(&self) -> &ZoneGraph {
        self.simulation.world().subsystem().expect("`new` inserts the graph")
    }

    /// Everyone who is on the network, by kind and id. No two have one id, and a vehicle or a
    /// trailer has a new one each time that it enters.
    pub fn sightings(&self) -> Vec<Sighting> {
        let world = self.simulation.world();
        let sighting =
            |kind: Kind, number: u64, at: &Transform, size, looks: &Appearance| Sighting {
                kind,
                id: 4 * number + kind as u64,
                position: at.position.truncate(),
                forward: at.forward,
                size,
                speed: 0.0,
                lane: None,
                colour: looks.colour,
            };
        let size = |body: &VehicleBody| Vec2::new(body.length, body.width);
        let mut all = Vec::new();
        for (it, at, body, looks) in
            &world.query::<(&Vehicle, &Transform, &VehicleBody, &Appearance)>()
        {
            let seen = sighting(Kind::Vehicle, it.trip(), at, size(body), looks);
            all.extend(it.place().map(|place| Sighting {
                speed: it.speed(),
                lane: Some(place.lane),
                ..seen
            }));
        }
        for (it, at, body, looks) in
            &world.query::<(&Trailer, &Transform, &VehicleBody, &Appearance)>()
        {
            let tractor = it.tractor().and_then(|tractor| world.get::<Vehicle>(tractor));
            all.extend(tractor.zip(it.place()).map(|(tractor, place)| Sighting {
                speed: tractor.speed(),
                lane: Some(place.lane),
                ..sighting(Kind::Trailer, tractor.trip(), at, size(body), looks)
            }));
        }
        let people =
            world.query::<(Entity, &LaneFollower, &Transform, &Velocity, &Radius, &Appearance)>();
        all.extend(people.iter().map(|(entity, it, at, velocity, radius, looks)| Sighting {
            speed: velocity.0.length(),
            lane: it.place().map(|place| place.lane),
            ..sighting(
                Kind::Pedestrian,
                entity.index().into(),
                at,
                Vec2::splat(2.0 * radius.0),
                looks,
            )
        }));
        let parked = world
            .query::<(Entity, &Transform, &VehicleBody, &Appearance)>()
            .filtered::<With<Parked>>();
        all.extend(parked.iter().map(|(entity, at, body, looks)| {
            sighting(Kind::Parked, entity.index().into(), at, size(body), looks)
        }));
        all.sort_unstable_by_key(|it| (it.kind, it.id));
        all
    }
}
