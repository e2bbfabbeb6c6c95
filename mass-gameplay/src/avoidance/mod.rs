//! Keeping agents off each other, off obstacles and off walls, by adding to their force.
//!
//! An agent with the [`AvoidanceTrait`] keeps a gap to its neighbours, dodges those that it would
//! hit, and slows down in a crowd. It also avoids each [`Obstacle`], which the [`ObstacleTrait`]
//! makes, the [`Walls`](crate::Walls), and its [`LaneEdges`] if it follows a lane.
//!
//! This happens in the group [`Avoidance`](crate::Avoidance), between steering and
//! [`movement`](crate::movement). It is local: finding the way round a wall takes
//! [`navigation`](crate::navigation).
//!
//! ```toml
//! movement = true
//! steering = true
//! avoidance.personal_space = 0.2
//! ```
//!
//! The example `wander` is a whole program. The manual's page is `docs/movement.md`.

mod batch;
mod bodies;
mod drawing;
mod forces;
mod lane_edges;
mod pair;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

pub use lane_edges::LaneEdges;

use crate::setters::setters;
use crate::{
    Catalog, Draw, EntityTrait, Radius, SteeringTrait, TemplateBuilder, Transform, Velocity,
};

/// The trait `avoidance`: the agent avoids others, and they avoid it. It is also the shared fragment.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct AvoidanceTrait {
    /// The gap between two rims at which separation begins, in metres.
    pub personal_space: f32,
    /// The push between two that touch, in metres a second squared.
    pub separation: f32,
    /// The share that an agent takes on of the braking that would avert a predicted collision.
    pub anticipation: f32,
    /// How much those ahead slow an agent down; 0 for not at all.
    pub caution: f32,
    /// How strongly it passes others on the right; below 0, on the left.
    pub keep_right: f32,
}

setters!(AvoidanceTrait {
    personal_space: f32,
    separation: f32,
    anticipation: f32,
    caution: f32,
    keep_right: f32,
});

impl Default for AvoidanceTrait {
    fn default() -> Self {
        Self {
            personal_space: 0.12,
            separation: 8.0,
            anticipation: 1.0,
            caution: 0.44,
            keep_right: 1.0,
        }
    }
}

impl EntityTrait for AvoidanceTrait {
    const NAME: &str = "avoidance";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let in_sight = format!("must be at most {}, as far as agents look", pair::SIGHT);
        template
            .check()
            .positive("personal_space", self.personal_space)
            .that(self.personal_space <= pair::SIGHT, "personal_space", in_sight)
            .non_negative("separation", self.separation)
            .non_negative("anticipation", self.anticipation)
            .non_negative("caution", self.caution);
        template.require::<SteeringTrait>().add(*self).plugin(AvoidancePlugin);
    }
}

struct AvoidancePlugin;

impl Plugin for AvoidancePlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(bodies::Bodies::default());
        builder.require::<forces::gather_bodies>().require::<forces::avoid>()
    }
}

/// Agents avoid this entity, by its [`Transform`], its [`Radius`] and any [`Velocity`].
#[derive(Tag)]
pub struct Obstacle;

/// The trait `obstacle`: a disc that agents avoid, which stays put or is moved by the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ObstacleTrait {
    /// The [`Radius`], unless it is the default or another trait sets it.
    pub radius: Option<Draw<f32>>,
}

setters!(ObstacleTrait { radius: impl Into<Draw<f32>> => Some });

impl EntityTrait for ObstacleTrait {
    const NAME: &str = "obstacle";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.tag::<Obstacle>().ensure::<Transform>().ensure::<Velocity>();
        if let Some(radius) = &self.radius {
            template.check().positive("radius", radius);
            template.draw(radius, Radius);
        } else {
            template.ensure::<Radius>();
        }
    }
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog.entity_trait::<AvoidanceTrait>().entity_trait::<ObstacleTrait>()
}
