//! What navigation refuses.

use std::fmt;

use glam::IVec2;

use crate::limits::{MAP_CELLS, MAP_METRES, MAP_SIDE};

/// A map that cannot be made, or a way that does not exist.
#[derive(Clone, Copy, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum NavError {
    /// A map is empty or too large.
    #[error(
        "{width} x {height} cells are more than the limit of {MAP_CELLS}, or not 1 to {MAP_SIDE} a side"
    )]
    #[non_exhaustive]
    MapSize { width: usize, height: usize },
    /// A map's last row is not whole.
    #[error("{cells} cells do not fill rows of {width}")]
    #[non_exhaustive]
    RaggedMap { width: usize, cells: usize },
    /// A cell is too small, or not a number.
    #[error("a cell must be at least 0.01 m wide, not {metres}")]
    #[non_exhaustive]
    CellSize { metres: f32 },
    /// A map reaches past [`MAP_METRES`] from the world's origin.
    #[error("the map would reach {metres} m from the origin, and the limit is {MAP_METRES} m")]
    #[non_exhaustive]
    Extent { metres: f32 },
    /// A cell is not on the map.
    #[error("the cell {cell} is off the map")]
    #[non_exhaustive]
    OffMap { cell: IVec2 },
    /// A start or a goal is in a wall.
    #[error("the cell {cell} is blocked")]
    #[non_exhaustive]
    Blocked { cell: IVec2 },
    /// Walls part the start from the goal.
    #[error("no way leads from the cell {start} to the cell {goal}")]
    #[non_exhaustive]
    Unreachable { start: IVec2, goal: IVec2 },
}

/// As `Display`, so that `unwrap` and a failing `main` print the sentence.
impl fmt::Debug for NavError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
