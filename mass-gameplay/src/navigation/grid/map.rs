//! The ground as a file describes it: cells, with no size in metres.

use glam::IVec2;

use crate::NavError;
use crate::limits::{MAP_CELLS, MAP_SIDE};

/// What covers a cell of a [`GridMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terrain {
    /// `.` or `G`, which is walkable.
    Ground,
    /// `S`, which is walkable.
    Swamp,
    /// `@` or `O`.
    Wall,
    /// `T`.
    Tree,
    /// `W`, which can be crossed only from water.
    Water,
}

impl Terrain {
    /// Whether an agent can stand on it.
    pub fn is_walkable(self) -> bool {
        matches!(self, Self::Ground | Self::Swamp)
    }
}

/// A rectangle of cells. A cell is named by its column and its row, both from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GridMap {
    width: usize,
    cells: Vec<Terrain>,
}

pub(in crate::navigation) fn check_size(width: usize, height: usize) -> Result<(), NavError> {
    let sides = 1..=MAP_SIDE;
    let fits = sides.contains(&width) && sides.contains(&height) && width * height <= MAP_CELLS;
    if fits { Ok(()) } else { Err(NavError::MapSize { width, height }) }
}

impl GridMap {
    /// A map of these cells, row by row.
    ///
    /// # Errors
    /// If they do not fill whole rows, or are none or past a [limit](crate::limits).
    pub fn new(width: usize, cells: Vec<Terrain>) -> Result<Self, NavError> {
        if !cells.len().is_multiple_of(width) {
            return Err(NavError::RaggedMap { width, cells: cells.len() });
        }
        check_size(width, cells.len() / width.max(1))?;
        Ok(Self { width, cells })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    /// All cells, row by row.
    pub fn cells(&self) -> &[Terrain] {
        &self.cells
    }

    /// What covers a cell; `None` off the map.
    pub fn terrain(&self, cell: IVec2) -> Option<Terrain> {
        let (column, row) = (usize::try_from(cell.x).ok()?, usize::try_from(cell.y).ok()?);
        (column < self.width && row < self.height()).then(|| self.cells[row * self.width + column])
    }
}
