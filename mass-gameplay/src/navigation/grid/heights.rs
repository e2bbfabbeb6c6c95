//! The heights of a grid's cells, and the ground between them.

use std::sync::Arc;

use glam::{IVec2, Vec2};

use super::{Cell, NavError, NavGrid};
use crate::limits::MAP_METRES;

pub(super) fn check(height: f32) -> Result<(), NavError> {
    NavError::unless(height.abs() <= MAP_METRES, "a cell's height must be within 32,768 m of zero")
}

impl NavGrid {
    /// Sets the z at the middle of a cell. From the first call on, agents follow the ground, and the
    /// other cells are at 0. Routes ignore heights, so block the cells that are too steep.
    ///
    /// # Errors
    /// If the cell is off the map, or the height is not within [`MAP_METRES`] of zero.
    pub fn set_height(&mut self, cell: IVec2, height: f32) -> Result<(), NavError> {
        let index = self.frame.index(cell).ok_or(NavError::OffMap { cell })?;
        check(height)?;
        let heights = Arc::make_mut(&mut self.heights);
        heights.resize(self.cells.len(), 0.0);
        heights[index] = height;
        Ok(())
    }

    /// The z of the ground at a point, blended between the middles of the free cells round it. `None`
    /// in a blocked cell, off the map, and on a grid without heights.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> Option<f32> {
        let medium = self.get(self.cell_at(point)).medium();
        if self.heights.is_empty() || medium == Cell::WALL {
            return None;
        }
        let at = self.frame.in_cells(point) - 0.5;
        let (low, share) = (at.floor().as_ivec2(), (at - at.floor()).as_vec2());
        let (mut sum, mut weights) = (0.0, 0.0);
        for corner in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            if let Some(index) =
                self.frame.index(low + corner).filter(|&it| self.cells[it].medium() == medium)
            {
                let weight = (1.0 - (corner.as_vec2() - share).abs()).element_product();
                (sum, weights) = (sum + weight * self.heights[index], weights + weight);
            }
        }
        Some(sum / weights)
    }

    pub(in crate::navigation) fn has_heights(&self) -> bool {
        !self.heights.is_empty()
    }

    /// A copy for planning, which has no use for the heights.
    pub(in crate::navigation) fn without_heights(&self) -> Self {
        Self { heights: Arc::default(), ..self.clone() }
    }
}
