//! Agents that walk: their fragments, the order of the work on them, and the walls that hold them.

mod drawing;
mod fragments;
mod integrate;
mod steer;
mod walls;

pub use fragments::{Force, MoveAction, MoveTarget, PreferredSpeed, Radius, Velocity};
pub use integrate::{MovementParams, MovementTrait};
pub use steer::SteeringTrait;
pub use walls::{WallEdge, WallEdges, Walls};

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<MovementTrait>()
        .entity_trait::<SteeringTrait>()
        .painter(mass::DebugLayer::Scenery, walls::paint_walls)
        .painter(mass::DebugLayer::Overlay, drawing::paint)
}
