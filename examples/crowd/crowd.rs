//! Builds the simulation, fills it with agents, and reads them back.

use std::hash::Hasher;

use anyhow::{Context, Result, ensure};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AvoidanceTrait, MovementTrait, NavBudget, NavGoal, NavGrid, NavMesh, NavMethod, NavStatus,
    NavigationTrait, ScenarioRow, SteeringTrait, Velocity,
};

use crate::agent::{Destination, Tally, Visitor};
use crate::goals::{DESTINATIONS, Goals, MapGoals};
use crate::ground::{Ground, Map, Terrain};
use crate::routes::Route;
use crate::starts::{self, Start};

/// The length of a frame, in seconds.
pub const FRAME: f32 = 1.0 / 30.0;

/// Of an agent, in metres.
const RADIUS: f32 = 0.2;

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

/// Where the agents go.
pub enum Trips {
    /// From one goal to the next, for as long as the run lasts.
    Wandering,
    /// Each walks the row of its number, and then stays.
    Scenario(Vec<ScenarioRow>),
    Routes(Vec<Route>),
}

impl Trips {
    pub fn rows(&self) -> Option<usize> {
        match self {
            Self::Wandering => None,
            Self::Scenario(rows) => Some(rows.len()),
            Self::Routes(rows) => Some(rows.len()),
        }
    }
}

impl Settings {
    /// The ground that the agents can be on, in square metres.
    pub fn area(&self, ground: &Ground, trips: &Trips) -> f64 {
        match ground {
            Ground::Map(map) => {
                map.free_cells(trips.rows().is_some()) as f64
                    * f64::from(self.cell_size * self.cell_size)
            }
            Ground::Level(level) => level.area,
        }
    }

    fn check(&self, ground: &Ground, trips: &Trips) -> Result<()> {
        let (area, agents) = (self.area(ground, trips), self.agents);
        ensure!(
            area > 0.0 || agents == 0,
            "the map has no walkable cell (`.`, `G` or `S`) to put agents on"
        );
        let most = (area.max(1.0) * MAX_DENSITY) as usize;
        let or_else = if matches!(ground, Ground::Map(_)) { " or a larger --cell" } else { "" };
        ensure!(
            agents <= most,
            "{agents} agents do not fit on {area:.1} square metres of walkable ground: the limit is {most}; \
             use fewer --agents{or_else}"
        );
        let (rows, file) = (
            trips.rows().unwrap_or(agents),
            if matches!(trips, Trips::Routes(_)) { "file of routes" } else { "scenario" },
        );
        ensure!(agents <= rows, "--agents is {agents}, but the {file} has only {rows} rows");
        Ok(())
    }
}

/// One agent, as the outputs see it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sighting {
    pub position: Vec2,
    pub height: f32,
    pub velocity: Vec2,
    pub destination: u8,
    /// Whether it started in the water.
    pub swims: bool,
}

pub struct Crowd {
    simulation: Simulation,
    /// An agent's number is its place here.
    agents: Vec<Entity>,
    swimmers: Vec<bool>,
    goals: Vec<Vec3>,
}

/// Agents shrink with very small cells, so that they still fit through a gap of one.
pub fn radius(cell_size: f32) -> f32 {
    (cell_size / 4.0).min(RADIUS)
}

fn walker(radius: f32, trips: &Trips) -> EntityConfig {
    let has_own_trip = trips.rows().is_some();
    // With steps this short, not even the straight line between two frames clips a corner.
    let top = (1.4 * radius / FRAME).min(2.2);
    let speed = Draw::Between(top.min(1.1), top.min(1.7));
    let (radius, arrival_radius) = (Draw::Exactly(radius), radius);
    let (mut steering, mut avoidance) = (SteeringTrait::default(), AvoidanceTrait::default());
    if matches!(trips, Trips::Routes(_)) {
        // Among rooms and stairs, those who turn sooner and swerve less walk shorter ways.
        (steering, avoidance) = (steering.response_time(0.3), avoidance.keep_right(0.5));
    }
    EntityConfig::new("walker")
        .with(MovementTrait::default().radius(radius).speed(speed).max_speed(top))
        .with(steering.arrival_radius(arrival_radius))
        .with(avoidance)
        .with(NavigationTrait::default().method(if has_own_trip {
            NavMethod::Path
        } else {
            NavMethod::CrowdFlow
        }))
        .with(Visitor { restless: !has_own_trip, stands_firm: matches!(trips, Trips::Routes(_)) })
}

/// One batch for each destination. The handles come back in the order of `starts`.
fn spawn(world: &mut World, starts: &[Start]) -> Result<Vec<Entity>> {
    let mut agents = vec![None; starts.len()];
    for destination in 0..DESTINATIONS {
        let batch: Vec<_> =
            starts.iter().enumerate().filter(|(_, it)| it.destination == destination).collect();
        let places: Vec<_> = batch.iter().map(|(_, it)| Transform::at(it.place)).collect();
        let spawned = Spawn::of("walker").with(Destination(destination)).at(world, &places)?;
        for ((number, start), agent) in batch.into_iter().zip(spawned) {
            world.insert(agent, start.goal)?;
            agents[number] = Some(agent);
        }
    }
    Ok(agents.into_iter().flatten().collect())
}

impl Crowd {
    pub fn new(ground: &Ground, trips: &Trips, settings: Settings) -> Result<Self> {
        let (Settings { agents, cell_size, .. }, random) =
            (settings, &mut Random::new(settings.seed));
        let builder = Simulation::builder().world(World::builder().seed(settings.seed).build()?);
        let (builder, radius, cells, (starts, goals)) = match ground {
            Ground::Map(map) => {
                let grid = map.grid(cell_size).context("use a smaller --cell")?;
                settings.check(ground, trips)?;
                let starts = match trips {
                    Trips::Scenario(rows) => (starts::of_scenario(&grid, &rows[..agents]), None),
                    Trips::Routes(rows) => (starts::of_routes(&rows[..agents]), None),
                    Trips::Wandering => {
                        let goals = Goals::OnMap(MapGoals::new(&grid, random).into());
                        (starts::scattered(&grid, &goals, agents, random), Some(goals))
                    }
                };
                (builder.subsystem(grid), radius(cell_size), map.width() * map.height(), starts)
            }
            Ground::Level(level) => {
                settings.check(ground, trips)?;
                let starts = if let Trips::Routes(rows) = trips {
                    (starts::of_routes(&rows[..agents]), None)
                } else {
                    let goals = Goals::in_level(level, random);
                    (starts::in_level(level, &goals, agents, random), Some(goals))
                };
                (builder.subsystem(level.mesh.clone()), RADIUS, 0, starts)
            }
        };
        // Planning may take about as long as the walking, and on a large map still ends within seconds.
        let budget = NavBudget::per_frame(agents.max(cells / 8).max(20_000) as u32);
        let config = walker(radius, trips);
        let builder = builder.plugin(Catalog::new().config(config).build()?).subsystem(budget);
        let builder = builder.subsystem(Tally::default()).threads(settings.threads).timings(true);
        let marked = goals.as_ref().map_or_else(Vec::new, Goals::main);
        let mut simulation =
            goals.into_iter().fold(builder, SimulationBuilder::subsystem).build()?;
        let agents = spawn(simulation.world_mut(), &starts)?;
        let grid = simulation.world().subsystem::<NavGrid>();
        let swims = |start: &Start| {
            grid.is_some_and(|grid| grid.is_water(grid.cell_at(start.place.truncate())))
        };
        Ok(Self { swimmers: starts.iter().map(swims).collect(), simulation, agents, goals: marked })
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
    pub fn goals(&self) -> &[Vec3] {
        &self.goals
    }

    /// How often an agent has reached its goal.
    pub fn arrivals(&self) -> u64 {
        let tally = self.simulation.world().subsystem::<Tally>();
        tally.expect("`new` inserts the tally").arrivals
    }

    /// How many agents' trips have that status.
    pub fn count(&self, status: NavStatus) -> usize {
        let goals = self.simulation.world().query::<&NavGoal>();
        goals.iter().filter(|goal| goal.status() == status).count()
    }

    /// Every agent, by number.
    pub fn sightings(&self) -> Vec<Sighting> {
        let query = self.simulation.world().query::<(&Transform, &Velocity, &Destination)>();
        let sighting = |(&agent, &swims)| {
            let (at, &Velocity(velocity), &Destination(destination)) =
                query.get(agent).expect("no agent is despawned");
            Sighting {
                position: at.position.truncate(),
                height: at.position.z,
                velocity,
                destination,
                swims,
            }
        };
        self.agents.iter().zip(&self.swimmers).map(sighting).collect()
    }
}

/// FNV-1a over the little-endian bytes of every x and y, and z if there are heights.
pub fn checksum(crowd: &[Sighting], has_heights: bool) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for agent in crowd {
        hasher.write(&agent.position.x.to_le_bytes());
        hasher.write(&agent.position.y.to_le_bytes());
        if has_heights {
            hasher.write(&agent.height.to_le_bytes());
        }
    }
    hasher.finish()
}

/// How many agents are in a wall or off the map, judged from the map alone. Water is a wall to those who
/// started on land, and land to those who started in the water.
pub fn inside_walls(crowd: &[Sighting], map: &Map, cell_size: f32) -> usize {
    let cell = |metres: f32| (f64::from(metres) / f64::from(cell_size)).floor() as i32;
    let is_free = |&Sighting { position: at, swims, .. }: &Sighting| {
        let terrain = map.terrain(cell(at.x), cell(at.y)).filter(|_| at.length().is_finite());
        terrain.is_some_and(|it| if swims { it == Terrain::Water } else { it.is_walkable() })
    };
    crowd.iter().filter(|agent| !is_free(agent)).count()
}

/// How many agents are not on the mesh.
pub fn off_the_mesh(crowd: &[Sighting], mesh: &NavMesh) -> usize {
    crowd.iter().filter(|it| mesh.nearest(it.position.extend(it.height), 0.3).is_none()).count()
}
