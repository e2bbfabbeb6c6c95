//! Traffic lights, and who may cross a junction.
//!
//! Vehicles and people on foot claim their way across a junction before they enter it, so they never
//! touch. That needs no setting up. The lights do: they stay off until an [`Intersection`] runs their
//! [`LightProgram`](crate::LightProgram). Spawn one entity with the [`IntersectionTrait`] at each
//! point of the generator [`AtLights`].
//!
//! ```toml
//! intersection = true
//! ```
//!
//! The lights switch in the group [`LightSwitching`], and the subsystem [`TrafficLights`] has what
//! each one shows. The manual has an example in `docs/topics/gameplay/traffic.md`.

// Vehicles and people on foot follow one rule. Nobody enters a chain of conflict areas, which
// has no room to wait between them, without claiming all of it at once, and nobody gets a claim
// that conflicts with one that is held. So no two can touch, and whoever holds a claim waits for
// no other.

mod claims;
mod drawing;
mod intersection;
mod lights;
mod reason;

use mass::{Plugin, SimulationBuilder};

pub(crate) use claims::{Bid, Claim, RightOfWay};
pub use intersection::{AtLights, Intersection, IntersectionTrait, LightSwitching};
pub(crate) use lights::Lamp;
pub use lights::TrafficLights;
pub use reason::WaitReason;

use crate::{Catalog, DynamicTags};

/// The subsystems that everything on lanes needs.
pub(crate) struct RightOfWayPlugin;

impl Plugin for RightOfWayPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(RightOfWay::default()).subsystem(TrafficLights::default());
        builder.require::<intersection::check_lights>().prepare(|world| {
            if world.subsystem::<DynamicTags>().is_none() {
                world.insert_subsystem(DynamicTags::default());
            }
        })
    }
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<IntersectionTrait>()
        .generator::<AtLights>("at_lights")
        .painter(mass::DebugLayer::Overlay, drawing::paint_lights)
}
