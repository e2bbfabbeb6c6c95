//! Builds the simulation, fills it with agents, and reads them back.

use std::hash::Hasher;

use anyhow::{Result, ensure};
use fastrand::Rng;
use mass::prelude::*;

use crate::agent::{Destination, Dice, Gait, Heading, Position, Velocity, Visit};
use crate::ground::Map;
use crate::motion::steering::{Crowding, Temper};
use crate::motion::{DESTINATIONS, Neighbours, Routes, Vector, Walls, scatter};
use crate::processors::{Tally, arrive, depart, index, navigate, replan, sense, steer, walk};

/// The length of a frame, in seconds.
pub const FRAME: f32 = 1.0 / 30.0;

/// A stroll, a walk and a hurry, in metres per second.
const SPEEDS: [f32; 3] = [1.1, 1.4, 1.7];
/// Neighbours set out for the same place; this is the side of a neighbourhood, in cells.
const NEIGHBOURHOOD: i32 = 12;
/// The longest side of a map, in metres. Up to there an `f32` resolves 2 mm.
const MAX_EXTENT: f32 = 32_768.0;
/// Agents per square metre. An agent's work grows with the number of its neighbours.
const MAX_DENSITY: f64 = 64.0;

#[derive(Clone, Copy)]
pub struct Settings {
    pub agents: usize,
    /// The side of a cell, in metres.
    pub cell_size: f32,
    pub threads: usize,
    pub seed: u64,
}

impl Settings {
    /// The ground that can be walked on, in square metres.
    pub fn area(&self, map: &Map) -> f64 {
        map.walkable_cells().count() as f64 * f64::from(self.cell_size * self.cell_size)
    }

    fn check(&self, map: &Map) -> Result<()> {
        let extent = map.width().max(map.height()) as f32 * self.cell_size;
        ensure!(
            extent <= MAX_EXTENT,
            "the map would be {extent} m across, and the limit is {MAX_EXTENT} m; use a smaller --cell"
        );
        let area = self.area(map);
        ensure!(
            area > 0.0 || self.agents == 0,
            "the map has no walkable cell (`.`, `G` or `S`) to put agents on"
        );
        let most = (area.max(1.0) * MAX_DENSITY) as usize;
        ensure!(
            self.agents <= most,
            "{} agents do not fit on {area:.1} square metres of walkable ground: the limit is {most}; \
             use fewer --agents or a larger --cell",
            self.agents
        );
        Ok(())
    }
}

/// One agent, as the outputs see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub position: Vector,
    pub velocity: Vector,
    pub destination: u8,
}

pub struct Crowd {
    simulation: Simulation,
    /// An agent's number is its place here.
    agents: Vec<Entity>,
    goals: Vec<Vector>,
}

impl Crowd {
    pub fn new(map: &Map, settings: Settings) -> Result<Self> {
        settings.check(map)?;
        let mut simulation = Simulation::builder()
            .add::<index>()
            .add::<replan>()
            .add::<navigate>()
            .add::<arrive>()
            .add::<sense>()
            .add::<steer>()
            .add::<walk>()
            .add::<depart>()
            .threads(settings.threads)
            .timings(true)
            .build()?;

        let mut rng = Rng::with_seed(settings.seed);
        let walls = Walls::new(map, settings.cell_size);
        let routes = Routes::new(map, &walls, &mut rng);
        let goals = (0..DESTINATIONS)
            .filter_map(|destination| routes.main_goal(destination))
            .map(|cell| walls.point_in(cell, Vector::new(0.5, 0.5)))
            .collect();

        let world = simulation.world_mut();
        let places = scatter(map, &walls, settings.agents, &mut rng);
        let plans = rng.u64(..);
        let agents = world.spawn_batch(places.into_iter().map(|place| {
            let (column, row) = map.locate(walls.cell_at(place));
            let neighbourhood = (row / NEIGHBOURHOOD) << 16 | (column / NEIGHBOURHOOD);
            let destination =
                Rng::with_seed(plans ^ neighbourhood as u64).fork().u8(..DESTINATIONS);
            (
                Position(place),
                Velocity::default(),
                Heading::default(),
                Crowding::default(),
                Temper::default(),
                Visit::random(&mut rng),
                Dice(rng.fork()),
                Gait { speed: SPEEDS[usize::from(rng.u8(..SPEEDS.len() as u8))] },
                Destination { index: destination },
            )
        }));
        let width = map.width() as f32 * settings.cell_size;
        world.insert_subsystem(Neighbours::new(settings.agents, width));
        world.insert_subsystem(walls);
        world.insert_subsystem(routes);
        world.insert_subsystem(Tally::default());
        Ok(Self { simulation, agents, goals })
    }

    pub fn step(&mut self) -> Result<(), mass::Error> {
        self.simulation.tick(FRAME)
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Each destination's goal in the largest region, in metres.
    pub fn goals(&self) -> &[Vector] {
        &self.goals
    }

    /// How often an agent has reached its goal.
    pub fn arrivals(&self) -> u64 {
        let tally = self.simulation.world().subsystem::<Tally>();
        tally.expect("`new` inserts the tally").arrivals
    }

    /// Every agent, by number.
    pub fn sightings(&self) -> Vec<Sighting> {
        let query = self.simulation.world().query::<(&Position, &Velocity, &Destination)>();
        let sighting = |&agent| {
            let (position, velocity, destination) =
                query.get(agent).expect("no agent is despawned");
            Sighting { position: position.0, velocity: velocity.0, destination: destination.index }
        };
        self.agents.iter().map(sighting).collect()
    }
}

/// FNV-1a over the little-endian bytes of every x and y.
pub fn checksum(crowd: &[Sighting]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for agent in crowd {
        hasher.write(&agent.position.x.to_le_bytes());
        hasher.write(&agent.position.y.to_le_bytes());
    }
    hasher.finish()
}

/// How many agents are in a wall or off the map, judged from the map alone.
pub fn inside_walls(crowd: &[Sighting], map: &Map, cell_size: f32) -> usize {
    let cell = |metres: f32| (f64::from(metres) / f64::from(cell_size)).floor() as i32;
    let is_free = |at: Vector| at.length().is_finite() && map.is_walkable(cell(at.x), cell(at.y));
    crowd.iter().filter(|agent| !is_free(agent.position)).count()
}
