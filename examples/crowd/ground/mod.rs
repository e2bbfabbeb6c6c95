//! Where the crowd walks: the grid of cells, and the two places a grid comes from.

mod map;
mod town;

pub use map::{Map, Terrain};
pub use town::town;
