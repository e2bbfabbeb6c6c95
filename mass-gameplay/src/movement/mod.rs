//! Agents that walk: their fragments, the order of the work on them, and the walls that hold them.

mod fragments;
mod groups;
mod integrate;
mod pace;
mod steer;
mod walls;

pub use fragments::{Force, MoveAction, MoveTarget, PreferredSpeed, Radius, Velocity};
pub use groups::{Avoidance, Movement, Navigation, Steering};
pub use integrate::{MovementParams, MovementTrait};
pub(crate) use pace::Pace;
pub use steer::SteeringTrait;
pub(crate) use walls::paint_walls;
pub use walls::{WallEdge, WallEdges, Walls};
