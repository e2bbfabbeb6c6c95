//! Where a later state of a grid differs from an earlier one, and bringing the earlier up to date.

use std::collections::BTreeMap;

use glam::IVec2;

use super::{Cell, NavGrid, cells_between};
use crate::navigation::link::link_changes;
use crate::navigation::revision::Change;

/// Changed cells are reported as one box for each square of this side.
const BLOCK: i32 = 16;

impl NavGrid {
    /// The boxes in which the later grid differs; `None` if it is another grid altogether.
    pub(in crate::navigation) fn changes_to(&self, later: &Self) -> Option<Vec<Change>> {
        if self.frame != later.frame || !later.areas.extends(&self.areas) {
            return None;
        }
        let (mut blocks, width) = (BTreeMap::<[i32; 2], Change>::new(), self.frame.size.x as usize);
        for y in (0..self.row_hashes.len()).filter(|&y| self.row_hashes[y] != later.row_hashes[y]) {
            let [old, new] = [self, later].map(|it| &it.cells[y * width..][..width]);
            for x in (0..width).filter(|&x| old[x] != new[x]) {
                let (cell, opens) = (IVec2::new(x as i32, y as i32), new[x].medium() != Cell::WALL);
                let change =
                    Change { low: self.corner_of(cell), high: self.corner_of(cell + 1), opens };
                let block = blocks.entry((cell / BLOCK).to_array()).or_insert(change);
                *block = block.union(change);
            }
        }
        Some(blocks.into_values().chain(link_changes(&self.links, &later.links)).collect())
    }

    /// The cells of the map within a change.
    pub(in crate::navigation) fn cells_in(
        &self,
        change: &Change,
    ) -> impl Iterator<Item = IVec2> + use<> {
        let [low, high] = self.corners_of(change);
        cells_between(low, high)
    }

    fn corners_of(&self, change: &Change) -> [IVec2; 2] {
        let inner = change.grown(-0.5 * self.cell_size());
        [self.cell_at(inner.low).max(IVec2::ZERO), self.cell_at(inner.high).min(self.size() - 1)]
    }

    /// Makes it like the later grid, from which it differs by these changes.
    pub(in crate::navigation) fn catch_up(&mut self, later: &Self, changes: &[Change]) {
        self.copy_areas_and_links(later);
        for change in changes {
            let [low, high] = self.corners_of(change);
            if cells_between(low, high).filter(|&cell| self.write(cell, later.get(cell))).count()
                > 0
            {
                self.refresh(low, high);
            }
        }
    }
}
