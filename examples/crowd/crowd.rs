//! Builds the simulation, fills it with agents, and reads them back.

use std::hash::Hasher;

use anyhow::{Context, Result, ensure};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AvoidanceTrait, MovementTrait, NavGoal, NavMethod, NavStatus, NavigationTrait, ScenarioRow,
    SteeringTrait, Velocity,
};

use crate::agent::{Destination, Tally, Visitor};
use crate::goals::{DESTINATIONS, Goals};
use crate::ground::Map;
use crate::starts::{self, Start};

/// The length of a frame, in seconds.
pub const FRAME: f32 = 1.0 / 30.0;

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
        map.walkable_cells() as f64 * f64::from(self.cell_size * self.cell_size)
    }

    fn check(&self, map: &Map) -> Result<()> {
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
    pub position: Vec2,
    pub velocity: Vec2,
    pub destination: u8,
}

pub struct Crowd {
    simulation: Simulation,
    /// An agent's number is its place here.
    agents: Vec<Entity>,
    goals: Vec<Vec2>,
}

/// Agents shrink with very small cells, so that they still fit through a gap of one.
pub fn radius(cell_size: f32) -> f32 {
    (cell_size / 4.0).min(0.2)
}

fn walker(cell_size: f32, in_scenario: bool) -> EntityConfig {
    let radius = radius(cell_size);
    // With steps this short, not even the straight line between two frames clips a corner.
    let top = (1.4 * radius / FRAME).min(2.2);
    let speed = Draw::Between(top.min(1.1), top.min(1.7));
    let (radius, arrival_radius) = (Draw::Exactly(radius), radius);
    EntityConfig::new("walker")
        .with(MovementTrait::default().radius(radius).speed(speed).max_speed(top))
        .with(SteeringTrait::default().arrival_radius(arrival_radius))
        .with(AvoidanceTrait::default())
        .with(NavigationTrait::default().method(if in_scenario {
            NavMethod::Path
        } else {
            NavMethod::CrowdFlow
        }))
        .with(Visitor { restless: !in_scenario })
}

/// One batch for each destination. The handles come back in the order of `starts`.
fn spawn(world: &mut World, starts: &[Start]) -> Result<Vec<Entity>> {
    let mut agents = vec![None; starts.len()];
    for destination in 0..DESTINATIONS {
        let batch: Vec<_> =
            starts.iter().enumerate().filter(|(_, it)| it.destination == destination).collect();
        let places: Vec<_> =
            batch.iter().map(|(_, it)| Transform::at(it.place.extend(0.0))).collect();
        let spawned = Spawn::of("walker").with(Destination(destination)).at(world, &places)?;
        for ((number, start), agent) in batch.into_iter().zip(spawned) {
            world.insert(agent, start.goal)?;
            agents[number] = Some(agent);
        }
    }
    Ok(agents.into_iter().flatten().collect())
}

impl Crowd {
    /// With `trips`, each agent walks the one of its number, and then stays.
    pub fn new(map: &Map, trips: Option<&[ScenarioRow]>, settings: Settings) -> Result<Self> {
        let grid = map.grid(settings.cell_size).context("use a smaller --cell")?;
        settings.check(map)?;
        let config = walker(settings.cell_size, trips.is_some());
        let mut builder = Simulation::builder()
            .world(World::builder().seed(settings.seed).build()?)
            .plugin(Catalog::new().config(config).build()?)
            .subsystem(Tally::default())
            .threads(settings.threads)
            .timings(true);

        let (starts, goals) = if let Some(trips) = trips {
            let (agents, rows) = (settings.agents, trips.len());
            ensure!(agents <= rows, "--agents is {agents}, but the scenario has only {rows} rows");
            (starts::of_scenario(&grid, &trips[..agents]), Vec::new())
        } else {
            let mut random = Random::new(settings.seed);
            let goals = Goals::new(&grid, &mut random);
            let starts = starts::scattered(&grid, &goals, settings.agents, &mut random);
            let marked = goals.main().collect();
            builder = builder.subsystem(goals);
            (starts, marked)
        };
        let mut simulation = builder.subsystem(grid).build()?;
        let agents = spawn(simulation.world_mut(), &starts)?;
        Ok(Self { simulation, agents, goals })
    }

    pub fn step(&mut self) -> Result<(), mass::Error> {
        self.simulation.tick(FRAME)
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Each destination's goal in the largest region, in metres.
    pub fn goals(&self) -> &[Vec2] {
        &self.goals
    }

    /// How often an agent has reached its goal.
    pub fn arrivals(&self) -> u64 {
        let tally = self.simulation.world().subsystem::<Tally>();
        tally.expect("`new` inserts the tally").arrivals
    }

    /// How many agents have no way to their goal.
    pub fn unreachable(&self) -> usize {
        let goals = self.simulation.world().query::<&NavGoal>();
        goals.iter().filter(|goal| goal.status() == NavStatus::Unreachable).count()
    }

    /// Every agent, by number.
    pub fn sightings(&self) -> Vec<Sighting> {
        let query = self.simulation.world().query::<(&Transform, &Velocity, &Destination)>();
        let sighting = |&agent| {
            let (at, &Velocity(velocity), &Destination(destination)) =
                query.get(agent).expect("no agent is despawned");
            Sighting { position: at.position.truncate(), velocity, destination }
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
    let is_free = |at: Vec2| at.length().is_finite() && map.is_walkable(cell(at.x), cell(at.y));
    crowd.iter().filter(|agent| !is_free(agent.position)).count()
}
