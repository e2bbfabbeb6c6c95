//! A map laid out in metres, whose cells can be blocked and freed.
//!
//! Cells are stored with a border of walls, so that each has its neighbours at fixed offsets. A
//! *slot* is a position in that storage.

use std::sync::OnceLock;

use glam::{DVec2, IVec2, Vec2};
use mass::{Random, Subsystem};
use serde::{Deserialize, Serialize};

use super::regions::Regions;
use super::{GridMap, NavError, Terrain};
use crate::limits::MAP_METRES;

/// Where agents can walk. Columns run along x and rows along y, and all beyond the edge is wall.
///
/// The host inserts it. Agents are re-routed in their first tick after a change.
///
/// ```
/// use mass_gameplay::Terrain::{Ground, Wall};
/// use mass_gameplay::{GridMap, NavGrid, glam::ivec2};
///
/// let map = GridMap::new(3, vec![Ground, Wall, Ground, Ground, Ground, Ground])?;
/// let grid = NavGrid::new(&map, 2.0)?;
/// assert_eq!(grid.path(ivec2(0, 0), ivec2(2, 0))?.cells().len(), 5);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Clone, Debug, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct NavGrid {
    size: IVec2,
    corner: Vec2,
    cell_size: f32,
    pub(super) open: Vec<bool>,
    /// A hash of all the above. Unlike a counter, it also tells a grid from one that replaces it.
    revision: u64,
    regions: OnceLock<Regions>,
}

fn mix(state: u64, word: u64) -> u64 {
    Random::new(Random::new(state).u64() ^ word).u64()
}

impl NavGrid {
    /// The map with cells of that many metres, and the outer corner of cell (0, 0) at the origin.
    ///
    /// # Errors
    /// If a cell is under 0.01 m, or the map reaches past [`MAP_METRES`].
    pub fn new(map: &GridMap, cell_size: f32) -> Result<Self, NavError> {
        Self::with_corner(map, cell_size, Vec2::ZERO)
    }

    /// As [`new`](Self::new), with that corner somewhere else.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_corner(map: &GridMap, cell_size: f32, corner: Vec2) -> Result<Self, NavError> {
        if cell_size.is_nan() || cell_size < 0.01 {
            return Err(NavError::CellSize { metres: cell_size });
        }
        let size = IVec2::new(map.width() as i32, map.height() as i32);
        let ends = [corner, corner + size.as_vec2() * cell_size].map(|it| it.abs().to_array());
        if let Some(&metres) =
            ends.as_flattened().iter().find(|it| it.is_nan() || **it > MAP_METRES)
        {
            return Err(NavError::Extent { metres });
        }
        let open = vec![false; (size + 2).element_product() as usize];
        let layout = [corner.x, corner.y, cell_size, size.x as f32, size.y as f32];
        let revision = layout.map(|it| u64::from(it.to_bits())).into_iter().fold(0, mix);
        let mut grid = Self { size, corner, cell_size, open, revision, regions: OnceLock::new() };
        for (cell, terrain) in grid.cells().zip(map.cells()) {
            grid.set_walkable(cell, terrain.is_walkable())?;
        }
        Ok(grid)
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// The side of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.y).flat_map(move |row| (0..size.x).map(move |column| IVec2::new(column, row)))
    }

    /// The cell under a point. For a point off the map or not finite, it is a cell off the map.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        let at = self.in_cells(point);
        let along = |at: f64, size: i32| if at >= 0.0 { (at as i32).min(size) } else { -1 };
        IVec2::new(along(at.x, self.size.x), along(at.y, self.size.y))
    }

    /// The middle of a cell, in metres.
    #[inline]
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        self.corner + (cell.as_vec2() + 0.5) * self.cell_size
    }

    /// Whether the cell is on the map and free.
    #[inline]
    pub fn is_walkable(&self, cell: IVec2) -> bool {
        self.free_slot(cell).is_ok()
    }

    /// Blocks or frees a cell, whatever the map had there.
    ///
    /// # Errors
    /// If it is off the map.
    pub fn set_walkable(&mut self, cell: IVec2, walkable: bool) -> Result<(), NavError> {
        let slot = self.slot(cell)?;
        if std::mem::replace(&mut self.open[slot], walkable) != walkable {
            self.revision ^= Random::new(slot as u64).u64();
            self.regions.take();
        }
        Ok(())
    }

    /// Whether some way leads from one cell to the other. Cells that touch only at a corner are
    /// not joined.
    pub fn connects(&self, start: IVec2, goal: IVec2) -> bool {
        self.ends(start, goal).is_ok()
    }

    /// The cells of each part of the map that is cut off from the rest.
    pub fn regions(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = IVec2>> {
        self.region_map().iter().map(|slots| slots.iter().map(|&slot| self.cell_of(slot as usize)))
    }

    /// The slots of a start and a goal that are joined.
    #[inline]
    pub(super) fn ends(&self, start: IVec2, goal: IVec2) -> Result<(usize, usize), NavError> {
        let (from, to) = (self.free_slot(start)?, self.free_slot(goal)?);
        let joined = self.region_map().joins(from, to);
        if joined { Ok((from, to)) } else { Err(NavError::Unreachable { start, goal }) }
    }

    #[inline]
    pub(super) fn region_map(&self) -> &Regions {
        self.regions.get_or_init(|| Regions::of(&self.open, self.stride()))
    }

    /// A hash of the grid. Two grids that differ have different ones, but for a chance of one in
    /// 2^64.
    #[inline]
    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    #[inline]
    pub(super) fn in_cells(&self, point: Vec2) -> DVec2 {
        (point.as_dvec2() - self.corner.as_dvec2()) / f64::from(self.cell_size)
    }

    /// The corner of a cell that has the least x and y, in metres.
    pub(super) fn corner_of(&self, cell: IVec2) -> Vec2 {
        self.corner + cell.as_vec2() * self.cell_size
    }

    #[inline]
    pub(super) fn stride(&self) -> usize {
        self.size.x as usize + 2
    }

    #[inline]
    pub(super) fn slot(&self, cell: IVec2) -> Result<usize, NavError> {
        if cell.as_uvec2().cmplt(self.size.as_uvec2()).all() {
            Ok((cell.y as usize + 1) * self.stride() + cell.x as usize + 1)
        } else {
            Err(NavError::OffMap { cell })
        }
    }

    #[inline]
    pub(super) fn free_slot(&self, cell: IVec2) -> Result<usize, NavError> {
        let slot = self.slot(cell)?;
        if self.open[slot] { Ok(slot) } else { Err(NavError::Blocked { cell }) }
    }

    pub(super) fn cell_of(&self, slot: usize) -> IVec2 {
        IVec2::new((slot % self.stride()) as i32, (slot / self.stride()) as i32) - 1
    }
}

/// The grid in a snapshot, with `.` for a free cell and `@` for a blocked one.
#[derive(Serialize, Deserialize)]
struct Saved {
    corner: Vec2,
    cell_size: f32,
    width: usize,
    cells: String,
}

impl From<NavGrid> for Saved {
    fn from(grid: NavGrid) -> Self {
        let cells = grid.cells().map(|cell| if grid.is_walkable(cell) { '.' } else { '@' });
        let NavGrid { corner, cell_size, size, .. } = grid;
        Self { corner, cell_size, width: size.x as usize, cells: cells.collect() }
    }
}

impl TryFrom<Saved> for NavGrid {
    type Error = NavError;

    fn try_from(saved: Saved) -> Result<Self, NavError> {
        let terrain = |symbol| if symbol == '.' { Terrain::Ground } else { Terrain::Wall };
        let map = GridMap::new(saved.width, saved.cells.chars().map(terrain).collect())?;
        Self::with_corner(&map, saved.cell_size, saved.corner)
    }
}
