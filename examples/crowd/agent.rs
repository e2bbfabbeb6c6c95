//! What an agent is made of.

use fastrand::Rng;
use mass::prelude::*;

use crate::motion::Vector;

/// Metres from the map's top left corner.
#[derive(Fragment)]
pub struct Position(pub Vector);

/// Metres per second.
#[derive(Fragment, Default)]
pub struct Velocity(pub Vector);

/// The way that the agent wants to go: of length 1, or 0 to stand.
#[derive(Fragment, Default)]
pub struct Heading(pub Vector);

/// How the agent's present trip ends.
#[derive(Fragment)]
pub struct Visit {
    /// How far into the goal's grounds it walks, so that visitors do not all stop at the edge.
    pub depth: u8,
    /// How long it has yet to stay there, in seconds.
    pub stay: f32,
}

impl Visit {
    pub fn random(rng: &mut Rng) -> Self {
        Self { depth: rng.u8(1..), stay: 2.0 + 4.0 * rng.f32() }
    }
}

/// The agent's own random numbers, which therefore do not depend on who runs first.
#[derive(Fragment)]
pub struct Dice(pub Rng);

/// The agent has reached its goal.
#[derive(Tag)]
pub struct Resting;

/// Stored once for all who walk alike.
#[derive(SharedFragment)]
#[mass(const)]
pub struct Gait {
    /// Metres per second.
    #[mass(key)]
    pub speed: f32,
}

/// Agents with one destination share chunks, so a chunk reads a single flow field.
#[derive(SharedFragment)]
#[mass(const)]
pub struct Destination {
    #[mass(key)]
    pub index: u8,
}
