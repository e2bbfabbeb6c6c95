//! The grid itself. It has no edge, and stores only the cells that hold something.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};
use mass::Subsystem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::dirty::DirtyCaches;
use crate::Error;

/// What a cell of a [`WorldGrid`] holds. An empty cell holds the default.
pub trait CellContents:
    Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// The name of its [`GridCacheTrait`](super::GridCacheTrait) trait in a config.
    const NAME: &'static str;
}

/// Square cells over the ground, 2 m wide by default. Cell (0, 0) starts at the origin.
#[derive(Subsystem, Clone, Debug, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(bound = "", try_from = "Saved<T>", into = "Saved<T>")]
pub struct WorldGrid<T: CellContents> {
    cell_size: f32,
    cells: BTreeMap<[i32; 2], T>,
    empty: T,
    pub(super) dirty: DirtyCaches,
}

/// The nine cells round one, row by row.
pub(super) fn block(middle: IVec2) -> [IVec2; 9] {
    std::array::from_fn(|nth| middle.wrapping_add(IVec2::new(nth as i32 % 3, nth as i32 / 3) - 1))
}

impl<T: CellContents> Default for WorldGrid<T> {
    fn default() -> Self {
        Self {
            cell_size: 2.0,
            cells: BTreeMap::new(),
            empty: T::default(),
            dirty: DirtyCaches::ALL,
        }
    }
}

impl<T: CellContents> WorldGrid<T> {
    /// An empty grid with cells of that many metres.
    ///
    /// # Errors
    /// Unless that is finite and more than zero.
    pub fn new(cell_size: f32) -> Result<Self, Error> {
        if cell_size.is_finite() && cell_size > 0.0 {
            Ok(Self { cell_size, ..Self::default() })
        } else {
            Err(Error::CellSize { metres: cell_size })
        }
    }

    /// The side of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The cell under a point.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        (point / self.cell_size).floor().as_ivec2()
    }

    /// What a cell holds.
    pub fn get(&self, cell: IVec2) -> &T {
        self.cells.get(&cell.to_array()).unwrap_or(&self.empty)
    }

    /// Replaces what a cell holds.
    pub fn set(&mut self, cell: IVec2, contents: T) {
        self.update(cell, |it| *it = contents);
    }

    /// Changes what a cell holds, in place.
    pub fn update(&mut self, cell: IVec2, change: impl FnOnce(&mut T)) {
        self.dirty.add(block(cell));
        let contents = self.cells.entry(cell.to_array()).or_default();
        change(contents);
        if *contents == self.empty {
            self.cells.remove(&cell.to_array());
        }
    }

    /// Empties every cell.
    pub fn clear(&mut self) {
        self.cells.clear();
        self.dirty = DirtyCaches::ALL;
    }

    /// The cells that are not empty, by x and then by y.
    pub fn iter(&self) -> impl Iterator<Item = (IVec2, &T)> {
        self.cells.iter().map(|(&cell, contents)| (cell.into(), contents))
    }
}

/// The grid in a snapshot. Its cells are a list, since JSON has no compound keys.
#[derive(Serialize, Deserialize)]
struct Saved<T> {
    cell_size: f32,
    cells: Vec<([i32; 2], T)>,
}

impl<T: CellContents> From<WorldGrid<T>> for Saved<T> {
    fn from(grid: WorldGrid<T>) -> Self {
        Self { cell_size: grid.cell_size, cells: grid.cells.into_iter().collect() }
    }
}

impl<T: CellContents> TryFrom<Saved<T>> for WorldGrid<T> {
    type Error = Error;

    fn try_from(saved: Saved<T>) -> Result<Self, Error> {
        Ok(Self { cells: saved.cells.into_iter().collect(), ..Self::new(saved.cell_size)? })
    }
}
