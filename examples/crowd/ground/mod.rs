//! Where the crowd walks: the grid of cells, and the two places a grid comes from.

mod map;
mod moving_ai;
mod regions;
mod town;

pub use map::{Map, Terrain};
pub use moving_ai::read;
pub use regions::Regions;
pub use town::town;
