//! The built-in tasks, conditions and evaluators that belong to no other system.

mod follow_route;
mod legs;
mod move_to;
mod values;
mod waiting;

pub use follow_route::{FollowRoute, NextStop};
pub(crate) use legs::{Legs, LegsData};
pub use move_to::{Destination, MoveTo};
pub use values::{Chance, DistanceFrom, ValueIn};
pub use waiting::{Stand, Wait};
