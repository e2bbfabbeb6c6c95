//! A grid over the world with contents of your own, such as scent, danger or ownership.
//!
//! Implement [`CellContents`] for what a cell holds. The subsystem [`WorldGrid`] has no edge, and
//! stores only the cells that differ from the default.
//!
//! An entity that reads the grid in every frame can keep a copy of the cells round it. Give
//! [`GridCacheTrait`] of your type to the [`Catalog`](crate::Catalog), and list it in the entity's
//! config. Its [`GridCache`] is then up to date after the group [`GridCaching`].
//!
//! The manual has an example in `docs/topics/gameplay/world-grid.md`.

mod cache;
mod cells;
mod dirty;

pub use cache::{GridCache, GridCacheTrait, GridCaching};
pub use cells::{CellContents, WorldGrid};
