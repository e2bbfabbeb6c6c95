//! Where the crowd walks: a map of cells, from a file or the built-in town, or a 3D level.

mod level;
mod map;
mod town;

pub use level::Level;
pub use map::{Map, Terrain};
pub use town::town;

pub enum Ground {
    Map(Map),
    Level(Level),
}
