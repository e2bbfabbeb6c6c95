//! Finding entities by place: those in a circle or a box, or the nearest ones.
//!
//! The [`SpatialTrait`] gives an entity the tag [`InSpatialHash`]. Once a frame, in the group
//! [`Spatial`], the subsystem [`SpatialHash`] is filled with the positions of all such entities.
//! Any later processor may ask it, a `parallel` one too, and gets a [`Nearby`] for each match.
//!
//! ```toml
//! spatial = true
//! ```
//!
//! [`SpatialHash`] has an example. The manual's page is `docs/topics/gameplay/movement.md`.

mod buckets;
mod cells;
mod hash;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use buckets::Buckets;
pub(crate) use cells::Cells;
pub use hash::{Nearby, SpatialFloor, SpatialHash};

use crate::{ActorReading, Catalog, EntityTrait, Navigation, Spawning, TemplateBuilder, Transform};

/// Fills the [`SpatialHash`], before anything moves.
#[derive(ProcessorGroup)]
#[mass(after = (Spawning, ActorReading), before = Navigation)]
pub struct Spatial;

/// The entity is in the [`SpatialHash`].
#[derive(Tag)]
pub struct InSpatialHash;

/// The trait `spatial`: the entity can be found through the [`SpatialHash`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpatialTrait {}

impl EntityTrait for SpatialTrait {
    const NAME: &str = "spatial";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>().tag::<InSpatialHash>().plugin(SpatialPlugin);
    }
}

struct SpatialPlugin;

impl Plugin for SpatialPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.subsystem(SpatialHash::default()).require::<fill_spatial_hash>()
    }
}

#[processor(manual, group = Spatial)]
fn fill_spatial_hash(
    all: Query<(Entity, &Transform), With<InSpatialHash>>,
    hash: &mut SpatialHash,
) {
    hash.fill_places(all.iter().map(|(entity, transform)| (entity, transform.position)));
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog.entity_trait::<SpatialTrait>()
}
