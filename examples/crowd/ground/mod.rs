//! Where the crowd walks: the grid of cells, and the two places a grid comes from.

mod map;
mod regions;
mod town;

pub use map::{Map, Terrain};
pub use regions::Regions;
pub use town::town;
