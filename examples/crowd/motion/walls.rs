//! Keeps agents out of walls.
//!
//! An agent is a small square, and the whole box that it sweeps in one step is free of walls. So
//! the line between two positions never crosses a wall or a corner, and the margin dwarfs any
//! rounding in `position / cell`, here or in a program that reads the trace.

use mass::prelude::*;

use super::Vector;
use crate::ground::Map;

/// The most that an agent keeps from a wall, in metres.
const MARGIN: f32 = 0.2;

const WEST: u8 = 1;
const EAST: u8 = 2;
const NORTH: u8 = 4;
const SOUTH: u8 = 8;
const NORTH_WEST: u8 = 16;
const NORTH_EAST: u8 = 32;
const SOUTH_WEST: u8 = 64;
const SOUTH_EAST: u8 = 128;

const LEFT: u8 = NORTH_WEST | WEST | SOUTH_WEST;
const RIGHT: u8 = NORTH_EAST | EAST | SOUTH_EAST;
const TOP: u8 = NORTH_WEST | NORTH | NORTH_EAST;
const BOTTOM: u8 = SOUTH_WEST | SOUTH | SOUTH_EAST;

const AROUND: [(u8, i32, i32); 8] = [
    (WEST, -1, 0),
    (EAST, 1, 0),
    (NORTH, 0, -1),
    (SOUTH, 0, 1),
    (NORTH_WEST, -1, -1),
    (NORTH_EAST, 1, -1),
    (SOUTH_WEST, -1, 1),
    (SOUTH_EAST, 1, 1),
];

/// A map laid out in metres.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
pub struct Walls {
    /// For each cell, which of the eight around it are walls.
    around: Vec<u8>,
    width: usize,
    cell_size: f32,
    cells_per_metre: f32,
    margin: f32,
}

impl Walls {
    pub fn new(map: &Map, cell_size: f32) -> Self {
        let around = (0..map.cell_count()).map(|cell| {
            let (column, row) = map.locate(cell);
            let walls = AROUND
                .iter()
                .filter(|(_, right, down)| !map.is_walkable(column + right, row + down));
            walls.map(|(side, ..)| side).sum()
        });
        Self {
            around: around.collect(),
            width: map.width(),
            cell_size,
            cells_per_metre: 1.0 / cell_size,
            margin: MARGIN.min(cell_size / 4.0),
        }
    }

    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    #[inline]
    pub fn cell_at(&self, position: Vector) -> usize {
        let (column, row) = self.locate(position);
        row as usize * self.width + column as usize
    }

    pub fn touches(&self, cell: usize) -> bool {
        self.around[cell] != 0
    }

    /// A place to stand in a walkable cell; `share` runs from 0 to 1 across it.
    pub fn point_in(&self, cell: usize, share: Vector) -> Vector {
        let (column, row) = ((cell % self.width) as u32, (cell / self.width) as u32);
        let (low, high) = self.clear_box(column, row);
        if self.touches(cell) {
            let along = |low: f32, high: f32, share: f32| (low + (high - low) * share).min(high);
            Vector::new(along(low.x, high.x, share.x), along(low.y, high.y, share.y))
        } else {
            (Vector::new(column as f32, row as f32) + share) * self.cell_size
        }
    }

    /// Where an agent ends up that tries to move by `step`: along a wall, or around a corner.
    #[inline]
    pub fn slide(&self, from: Vector, step: Vector) -> Vector {
        // Half a cell and the margin stay within the eight cells around.
        let longest = self.cell_size / 2.0;
        let limit = |length: f32| length.max(-longest).min(longest);
        let step = Vector::new(limit(step.x), limit(step.y));
        match self.around[self.cell_at(from)] {
            0 => from + step,
            walls => self.slide_beside(walls, from, step),
        }
    }

    fn slide_beside(&self, walls: u8, from: Vector, step: Vector) -> Vector {
        let (column, row) = self.locate(from);
        let (low, high) = self.clear_box(column, row);
        let when = |condition: bool, cells: u8| if condition { cells } else { 0 };
        // The columns and rows around that an agent at this x or y overlaps.
        let columns = |x: f32| when(x < low.x, LEFT) | when(x > high.x, RIGHT) | NORTH | SOUTH;
        let rows = |y: f32| when(y < low.y, TOP) | when(y > high.y, BOTTOM) | WEST | EAST;
        let mut to = from + step;

        // A lone corner turns the step aside, or an agent would hang on a doorpost.
        let is_corner = |hit: u8| hit != 0 && hit & (WEST | EAST | NORTH | SOUTH) == 0;
        if is_corner(walls & columns(to.x) & rows(from.y)) {
            to.y = from.y + step.x.abs().copysign(low.y - from.y);
        } else if is_corner(walls & columns(from.x) & rows(to.y)) {
            to.x = from.x + step.y.abs().copysign(low.x - from.x);
        }

        let level = walls & rows(from.y);
        if level & LEFT != 0 {
            to.x = to.x.max(low.x);
        }
        if level & RIGHT != 0 {
            to.x = to.x.min(high.x);
        }
        let swept = walls & (columns(from.x) | columns(to.x));
        if swept & TOP != 0 {
            to.y = to.y.max(low.y);
        }
        if swept & BOTTOM != 0 {
            to.y = to.y.min(high.y);
        }
        to
    }

    #[inline]
    fn locate(&self, position: Vector) -> (u32, u32) {
        let cells = position * self.cells_per_metre;
        (cells.x as u32, cells.y as u32)
    }

    /// The corners of the part of a cell where an agent overlaps no other cell.
    fn clear_box(&self, column: u32, row: u32) -> (Vector, Vector) {
        let corner =
            |column: u32, row: u32| Vector::new(column as f32, row as f32) * self.cell_size;
        let margin = Vector::new(self.margin, self.margin);
        (corner(column, row) + margin, corner(column + 1, row + 1) - margin)
    }
}
