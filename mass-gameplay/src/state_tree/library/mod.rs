//! The built-in tasks, conditions and evaluators that belong to no other system.

mod despawn;
mod drive_to;
mod follow_route;
mod locomotion;
mod move_to;
mod values;
mod waiting;

pub use despawn::Despawn;
pub use drive_to::DriveTo;
pub use follow_route::{FollowRoute, NextStop};
pub use locomotion::{Locomotion, LocomotionData};
pub use move_to::{Destination, DestinationParams, MoveTo};
pub use values::{Chance, DistanceFrom, ValueIn};
pub use waiting::{Halt, Stand, Wait};
