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
//! The example `wander` is a whole program. The manual's page is
//! `docs/topics/gameplay/movement.md`.

mod bodies;
mod chunk;
mod drawing;
mod forces;
mod lane_edges;
mod layout;
mod pair;
mod response;
mod search;
mod settings;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

pub use lane_edges::LaneEdges;
pub use settings::{AvoidanceLayers, AvoidanceTrait};

use crate::setters::setters;
use crate::{Catalog, Draw, EntityTrait, Radius, TemplateBuilder, Transform, Velocity};

struct AvoidancePlugin;

impl Plugin for AvoidancePlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder =
            builder.subsystem(bodies::Bodies::default()).subsystem(forces::ChunkLists::default());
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
