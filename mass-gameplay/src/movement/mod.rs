//! Agents that walk: their targets, the forces on them, and the walls that hold them.
//!
//! A frame of walking passes through the [`groups`](crate::groups) in order:
//!
//! 1. You, a task or [`navigation`](crate::navigation) write the agent's [`MoveTarget`].
//! 2. The [`SteeringTrait`] sets its [`Force`] from that target and its [`PreferredSpeed`].
//! 3. [`avoidance`](crate::avoidance), and any processor of your own, adds to the force.
//! 4. The [`MovementTrait`] turns the force into [`Velocity`], and moves and turns the
//!    [`Transform`](crate::Transform).
//!
//! The subsystem [`Walls`] is a hard limit on that move. It holds blocked cells and loose
//! [`WallEdge`]s, and each agent's [`WallEdges`] lists the edges that are nearest to it.
//!
//! ```toml
//! movement = { radius = 0.25, speed = { between = [1.2, 1.5] } }
//! steering = true
//! ```
//!
//! The example `wander` is a whole program. The manual's page is
//! `docs/topics/gameplay/movement.md`.

mod drawing;
mod fragments;
mod motion;
mod steer;
mod walls;

pub use fragments::{Force, Halted, MoveAction, MoveTarget, PreferredSpeed, Radius, Velocity};
pub(crate) use motion::integrate;
pub use motion::{MovementParams, MovementTrait};
pub(crate) use steer::CLOSING_TIME;
pub use steer::SteeringTrait;
pub(crate) use walls::WallCell;
pub use walls::{WallEdge, WallEdges, Walls};

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<MovementTrait>()
        .entity_trait::<SteeringTrait>()
        .painter(mass::DebugLayer::Scenery, walls::paint_walls)
        .painter(mass::DebugLayer::Overlay, drawing::paint)
}
