//! Sorting points by the cell that they lie in, so that the cells of a row are one contiguous range
//! of a list.

use std::ops::Range;

use glam::{IVec2, Vec2};

use super::Cells;

#[derive(Clone, Debug, Default)]
pub(crate) struct Buckets {
    cells: Cells,
    /// Where each bucket starts in the sorted list, and where the last one ends.
    starts: Vec<u32>,
    keys: Vec<u32>,
}

impl Buckets {
    /// Calls `place` with each item and its position in the sorted list. Items of one bucket keep
    /// their order. Every point must be finite.
    pub fn sort<T>(
        &mut self,
        cell: Vec2,
        items: &[T],
        point: impl Fn(&T) -> Vec2,
        mut place: impl FnMut(usize, &T),
    ) {
        let Self { cells, starts, keys } = self;
        starts.clear();
        let Some(first) = items.first().map(&point) else { return };
        let grow = |[min, max]: [Vec2; 2], it: Vec2| [min.min(it), max.max(it)];
        *cells = Cells::new(cell, items.iter().map(&point).fold([first; 2], grow), items.len());
        keys.clear();
        keys.extend(items.iter().map(|item| cells.bucket(cells.cell(point(item)))));
        starts.reserve(Cells::most_buckets(items.len()) + 2);
        // A counting sort. Each bucket is counted two entries further on, so the running sum leaves
        // its start one entry further on. Filling advances that to its end, which is the next
        // bucket's start.
        starts.resize(cells.buckets() + 2, 0);
        keys.iter().for_each(|&key| starts[key as usize + 2] += 1);
        let mut sum = 0;
        for start in &mut *starts {
            sum += *start;
            *start = sum;
        }
        for (item, &key) in items.iter().zip(&*keys) {
            let next = &mut starts[key as usize + 1];
            place(*next as usize, item);
            *next += 1;
        }
        starts.pop();
    }

    /// See [`Cells::cell`].
    #[inline(always)]
    pub fn cell(&self, point: Vec2) -> IVec2 {
        self.cells.cell(point)
    }

    /// See [`Cells::row`].
    #[inline(always)]
    pub fn row(&self, first: IVec2, last: i32) -> [Range<usize>; 2] {
        self.cells.row(&self.starts, first, last)
    }
}
