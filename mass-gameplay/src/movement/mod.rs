//! Agents that walk: their fragments, the order of the work on them, and the walls that hold them.

mod fragments;
mod groups;
mod walls;

pub use fragments::{Force, MoveAction, MoveTarget, PreferredSpeed, Radius, Velocity};
pub use groups::{Avoidance, Movement, Navigation, Steering};
pub use walls::{WallEdge, WallEdges, Walls};
