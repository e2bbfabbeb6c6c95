//! 100,000 agents that never stop walking and avoid each other, with or without replication.

use anyhow::Result;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Navigation};
use serde::{Deserialize, Serialize};

const AGENTS: u32 = 100_000;
const ROW: u32 = 317;
const SPACING: f32 = 1.4;

/// Of the square, in metres.
pub(crate) const SIDE: f32 = ROW as f32 * SPACING;

/// The entities of a client.
pub(crate) const BUBBLE: usize = 500;

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub(crate) struct Trips(u32);

const WALKER: &str = "movement = true\nsteering = true\navoidance = true\nassorted.Trips = 0\n";

const REPLICATED: &str = "replication = { send = ['Trips'], intervals = [0.1, 0.1, 0.1] }
    replication_lod.max_counts = { high = 50, medium = 150, low = 300 }";

/// The next goal comes before the agent slows down for this one.
#[processor(manual, parallel, group = Navigation, flags = Server)]
fn stroll(target: &mut MoveTarget, trips: &mut Trips, at: &Transform, mut random: Random) {
    if target.distance < 2.0 {
        let step = Vec2::new(random.range(-40.0..40.0), random.range(-40.0..40.0));
        let goal = (at.position.truncate() + step).clamp(Vec2::ZERO, Vec2::splat(SIDE));
        *target = MoveTarget::to(goal);
        trips.0 += 1;
    }
}

fn builder(mode: NetMode, replicated: bool) -> Result<SimulationBuilder> {
    let config = [WALKER, if replicated { REPLICATED } else { "" }].concat();
    let content = Catalog::new().fragment::<Trips>().config_toml("walker", &config).build()?;
    Ok(Simulation::builder().mode(mode).plugin(content).add::<stroll>())
}

pub(crate) fn server(replicated: bool) -> Result<Simulation> {
    let mut sim = builder(NetMode::Server, replicated)?.threads(2).build()?;
    let place = |i| Vec3::new((i % ROW) as f32, (i / ROW) as f32, 0.0) * SPACING;
    let mut places: Vec<_> = (0..AGENTS).map(|i| Transform::at(place(i))).collect();
    // In a crowd that has walked for a while, neighbours are not next to each other in memory.
    let mut random = Random::new(1);
    (1..places.len()).for_each(|at| places.swap(at, random.below(at + 1)));
    Spawn::of("walker").seed(1).at(sim.world_mut(), &places)?;
    Ok(sim)
}

pub(crate) fn client() -> Result<Simulation> {
    Ok(builder(NetMode::Client, true)?.threads(1).build()?)
}
