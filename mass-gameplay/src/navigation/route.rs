//! Agents that each follow a shortest path of their own.

use glam::{IVec2, Vec2};
use mass::{Commands, Fragment, processor};
use serde::{Deserialize, Serialize};

use super::NavGrid;
use super::trip::{Leg, Travellers, Trip};
use crate::Navigation;

/// How many cells along its path an agent looks, to cut the path's zigzags or to find it again.
const LOOK_AHEAD: usize = 8;

#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(align(16))]
pub(super) struct NavRoute {
    /// Each cell of the path, with the metres from it to the last.
    cells: Box<[(IVec2, f32)]>,
    /// The position in `cells` of the cell that the agent heads for.
    next: usize,
    /// The revision of the grid that the path was planned on.
    revision: u64,
}

impl NavRoute {
    pub(super) fn cells_ahead(&self) -> impl Iterator<Item = IVec2> {
        self.cells.iter().skip(self.next).map(|&(cell, _)| cell)
    }

    fn point(&self, nth: usize, grid: &NavGrid, trip: &Trip) -> Vec2 {
        if nth + 1 == self.cells.len() { trip.goal } else { grid.centre(self.cells[nth].0) }
    }

    /// The furthest cell up to `next` that the agent still sees, unless the path is out of date.
    fn resume(&self, grid: &NavGrid, trip: &Trip) -> Option<usize> {
        if self.revision != grid.revision() || self.cells.last()?.0 != trip.goal_cell {
            return None;
        }
        let mut back = (0..=self.next.min(self.cells.len() - 1)).rev().take(LOOK_AHEAD + 1);
        back.find(|&nth| {
            trip.cell.chebyshev_distance(self.cells[nth].0) as usize <= 2 * LOOK_AHEAD
                && grid.line_of_sight(trip.position, self.point(nth, grid, trip))
        })
    }

    fn plan(grid: &NavGrid, trip: &Trip) -> Option<Self> {
        let path = grid.path(trip.cell, trip.goal_cell).ok()?;
        let mut cells: Vec<_> = path.cells().iter().map(|&cell| (cell, 0.0)).collect();
        for nth in (1..cells.len()).rev() {
            let step = (cells[nth].0 - cells[nth - 1].0).as_vec2().length();
            cells[nth - 1].1 = cells[nth].1 + step * grid.cell_size();
        }
        Some(Self { cells: cells.into(), next: 0, revision: grid.revision() })
    }

    fn follow(&mut self, grid: &NavGrid, trip: &Trip) -> Option<Leg> {
        match self.resume(grid, trip) {
            Some(next) => self.next = next,
            None => *self = Self::plan(grid, trip)?,
        }
        while self.next + 1 < self.cells.len() {
            let away = trip.cell.chebyshev_distance(self.cells[self.next].0) as usize;
            let further = self.point(self.next + 1, grid, trip);
            // A path cuts no corner, so from anywhere in one of its cells the next is in sight.
            if away > 0
                && (away >= LOOK_AHEAD || !grid.has_room(trip.position, further, trip.radius))
            {
                break;
            }
            self.next += 1;
        }
        Some(Leg { point: self.point(self.next, grid, trip), beyond: self.cells[self.next].1 })
    }
}

#[processor(manual, parallel, group = Navigation)]
pub(super) fn follow_paths(
    travellers: Travellers,
    routes: &mut [NavRoute],
    grid: Option<&NavGrid>,
    commands: &mut Commands,
) {
    let Some(grid) = grid else { return };
    travellers.guide(grid, commands, |row, trip| routes[row].follow(grid, trip));
}
