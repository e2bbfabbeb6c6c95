//! Straight lines across the grid.

use glam::{IVec2, Vec2};

use super::{Cell, GridLayout, GridView, NavGrid};

impl GridLayout {
    /// Whether every cell under the line is free. They are all at most one cell off the map.
    #[inline]
    fn is_line_free(&self, from: Vec2, to: Vec2, is_free: impl Fn(IVec2) -> bool) -> bool {
        let (mut cell, end) = (self.cell_at(from), self.cell_at(to));
        if !is_free(cell) || !is_free(end) {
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
            } else if is_free(cell + along_x) && is_free(cell + along_y) {
                step
            } else {
                return false;
            };
            if !is_free(cell) {
                return false;
            }
        }
        true
    }
}

impl NavGrid {
    /// Whether every cell under the line between two points is free, or every one is water. A line
    /// through the very corner of a wall is not.
    pub fn line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        let medium = self.get(self.cell_at(from)).medium();
        medium != Cell::WALL
            && self.frame.is_line_free(from, to, |cell| self.get(cell).medium() == medium)
    }
}

impl GridView<'_> {
    pub fn is_in_sight(self, from: Vec2, to: Vec2) -> bool {
        self.layer.frame.is_line_free(from, to, |cell| self.layer.open.get(cell))
    }

    /// Whether a body of that radius touches no wall there, as far as a corridor one cell wide allows.
    pub fn can_stand(self, point: Vec2, radius: f32) -> bool {
        let aside = self.beyond_cell(radius);
        let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(Vec2::from);
        corners.into_iter().all(|it| self.is_open(self.cell_at(point + it * aside)))
    }

    /// The metres of a radius that the class's cells do not allow for.
    fn beyond_cell(self, radius: f32) -> f32 {
        let metres = radius - 0.5 * f32::from(self.class().size) * self.cell_size();
        metres.min(0.4 * self.cell_size()).max(0.0)
    }

    /// Whether a body of that radius can walk the line, and meets no other cost on it. No more room is
    /// asked than a corridor one cell wide can give.
    pub fn has_room(self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let aside = (to - from).normalize_or_zero().perp() * self.beyond_cell(radius);
        let is_even = |cell| self.weight(cell) == self.weight(self.cell_at(from));
        self.is_in_sight(from + aside, to + aside)
            && self.is_in_sight(from - aside, to - aside)
            && (!self.weights().differ()
                || self
                    .layer
                    .frame
                    .is_line_free(from, to, |cell| self.layer.open.get(cell) && is_even(cell)))
    }
}
