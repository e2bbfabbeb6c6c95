//! What navigation refuses.

use std::fmt;

use glam::{IVec2, Vec2, Vec3};

use crate::limits::{MAP_CELLS, MAP_METRES, MAP_SIDE};

/// A map or a mesh that cannot be made or changed, or a way that does not exist.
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
    /// A start or a goal is not on the mesh, nor just beside it.
    #[error("the mesh has no ground at {point}; `nearest` finds some further off")]
    #[non_exhaustive]
    OffMesh { point: Vec3 },
    /// The start and the goal are on parts of the mesh that nothing joins.
    #[error("no way leads from {start} to {goal}")]
    #[non_exhaustive]
    UnreachableOnMesh { start: Vec3, goal: Vec3 },
    /// An area's cost is out of range.
    #[error("an area's cost must be from 0.01 to 1000, not {cost}")]
    #[non_exhaustive]
    AreaCost { cost: f32 },
    /// An [`AreaId`](crate::AreaId) is of another grid or mesh.
    #[error("there is no such area here; use an id that this grid's or mesh's `add_area` returned")]
    UnknownArea,
    /// Something is past its [limit](crate::limits).
    #[error("there would be more than the limit of {limit} {what}")]
    #[non_exhaustive]
    TooMany { what: &'static str, limit: usize },
    /// A link, a volume, a height, a level or a setting of the bake makes no sense.
    #[error("{message}")]
    #[non_exhaustive]
    Invalid { message: &'static str },
    /// A part of a level could not be turned into polygons.
    #[error("the level cannot be baked near {near}; try a slightly different `voxel`")]
    #[non_exhaustive]
    Bake { near: Vec2 },
}

impl NavError {
    pub(super) fn unless(holds: bool, message: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Invalid { message }) }
    }
}

/// As `Display`, so that `unwrap` and a failing `main` print the sentence.
impl fmt::Debug for NavError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
