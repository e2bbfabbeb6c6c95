//! A grid over the world with contents of your own, and each entity's copy of the cells round it.

mod cache;
mod cells;
mod touched;

pub use cache::{GridCache, GridCacheTrait, GridCaching};
pub use cells::{CellContents, WorldGrid};
