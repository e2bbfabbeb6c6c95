//! How one agent moves, as plain functions and the subsystems that they read.
//!
//! Only arithmetic and `sqrt` are used, which give the same bits on every processor.

mod marching;
mod neighbours;
mod placement;
mod routes;
pub mod steering;
mod vector;
mod walls;

pub use neighbours::Neighbours;
#[cfg(test)]
pub use neighbours::REACH;
pub use placement::scatter;
pub use routes::{DESTINATIONS, Routes};
pub use vector::Vector;
pub use walls::Walls;
