//! Straight lines across the grid.

use glam::{IVec2, Vec2};

use super::NavGrid;

impl NavGrid {
    /// Whether every cell under the line between two points is free. A line through the very
    /// corner of a wall is not.
    pub fn line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        let (mut cell, end) = (self.cell_at(from), self.cell_at(to));
        if !self.is_walkable(cell) || !self.is_walkable(end) {
            return false;
        }
        let start = self.in_cells(from);
        let span = (self.in_cells(to) - start).abs();
        let step = (end - cell).signum();
        let (along_x, along_y) = (IVec2::new(step.x, 0), IVec2::new(0, step.y));
        while cell != end {
            let border = (cell + step.max(IVec2::ZERO)).as_dvec2();
            let gap = (border - start).abs();
            // The shares of the line up to the next column and the next row, cross-multiplied.
            let (to_column, to_row) = (gap.x * span.y, gap.y * span.x);
            cell += if cell.y == end.y || (cell.x != end.x && to_column < to_row) {
                along_x
            } else if cell.x == end.x || to_row < to_column {
                along_y
            } else if self.is_walkable(cell + along_x) && self.is_walkable(cell + along_y) {
                step
            } else {
                return false;
            };
            if !self.is_walkable(cell) {
                return false;
            }
        }
        true
    }

    /// Whether a body of that radius can walk the line. No more is asked than a corridor one cell
    /// wide can give.
    pub(super) fn has_room(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let aside = (to - from).normalize_or_zero().perp() * radius.min(0.4 * self.cell_size());
        self.line_of_sight(from + aside, to + aside) && self.line_of_sight(from - aside, to - aside)
    }
}
