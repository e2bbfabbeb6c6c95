//! Sorting points by the cell that they lie in, so that the cells of a row are one contiguous range
//! of a list.
//!
//! Points that lie close enough together get a bucket for each cell of their bounding box. Otherwise
//! the rows wrap round a table of a fixed length, so memory follows the count and never the area.

use std::ops::Range;

use glam::{IVec2, Vec2};

/// Adding this to a float between 0 and itself leaves the nearest whole number in the low bits of
/// the sum. Unlike a cast, that runs in vector lanes.
const ROUNDER: f32 = (1 << 23) as f32;

/// Points beyond this cell count as in it.
const FARTHEST: f32 = ROUNDER / 2.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Buckets {
    /// The cells per metre, along each axis.
    scale: Vec2,
    /// The middle of the cell (0, 0), in cells.
    origin: Vec2,
    /// The highest cell that holds a point.
    last: Vec2,
    stride: usize,
    /// The mask of a bucket's index: all ones, unless the rows wrap.
    mask: usize,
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
        self.starts.clear();
        let Some(first) = items.first().map(&point) else { return };
        let grow = |(min, max): (Vec2, Vec2), it: Vec2| (min.min(it), max.max(it));
        let (min, max) = items.iter().map(&point).fold((first, first), grow);
        self.scale = cell.recip();
        // Far from the origin the cells would lose their precision to one stray point.
        self.origin = (min * self.scale).floor().max(Vec2::splat(-1e6));
        self.last = Vec2::splat(FARTHEST);
        self.last = self.cell(max).as_vec2();

        let (width, height) = (self.last.x as u64 + 1, self.last.y as u64 + 1);
        let wrapped = (2 * items.len()).next_power_of_two().max(1024);
        let buckets = if width * height <= 2 * wrapped as u64 {
            (self.stride, self.mask) = (width as usize, usize::MAX);
            (width * height) as usize
        } else {
            // Steps of the golden ratio keep any number of consecutive rows far apart.
            (self.stride, self.mask) = ((wrapped as f64 * 0.618_034) as usize | 1, wrapped - 1);
            wrapped
        };

        let mut keys = std::mem::take(&mut self.keys);
        keys.clear();
        keys.extend(items.iter().map(|item| self.bucket(self.cell(point(item))) as u32));
        // Room for the most that this count can need, so that a drifting crowd does not allocate.
        self.starts.reserve(2 * wrapped + 2);
        // A counting sort. Each bucket is counted two entries further on, so the running sum leaves
        // its start one entry further on. Filling advances that to its end, which is the next
        // bucket's start.
        self.starts.resize(buckets + 2, 0);
        keys.iter().for_each(|&key| self.starts[key as usize + 2] += 1);
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        for (item, &key) in items.iter().zip(&keys) {
            let next = &mut self.starts[key as usize + 1];
            place(*next as usize, item);
            *next += 1;
        }
        self.starts.pop();
        self.keys = keys;
    }

    /// The nearest cell of the bounding box.
    #[inline(always)]
    pub fn cell(&self, point: Vec2) -> IVec2 {
        let whole = |cells: f32, last: f32| {
            let cells = if cells > 0.0 { cells } else { 0.0 };
            ((if cells < last { cells } else { last } + ROUNDER).to_bits() - ROUNDER.to_bits())
                as i32
        };
        let cells = point * self.scale - self.origin;
        IVec2::new(whole(cells.x, self.last.x), whole(cells.y, self.last.y))
    }

    #[inline(always)]
    fn bucket(&self, cell: IVec2) -> usize {
        (cell.y as usize).wrapping_mul(self.stride).wrapping_add(cell.x as usize) & self.mask
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// Where the rows of a box start and end in the sorted list, if it has three that do not wrap.
    #[inline(always)]
    pub fn three_rows(&self, low: IVec2, high: IVec2) -> Option<[[u32; 2]; 3]> {
        if high.y - low.y != 2 || self.mask != usize::MAX {
            return None;
        }
        let (first, width) = (self.bucket(low), (high.x - low.x + 1) as usize);
        let row = |at: usize| [self.starts[at], self.starts[at + width]];
        Some([row(first), row(first + self.stride), row(first + 2 * self.stride)])
    }

    /// The parts of the sorted list that hold a row's cells from `first` to the column `last`. Where
    /// rows wrap, they also hold points of other cells, and the second part may not be empty.
    #[inline(always)]
    pub fn row(&self, first: IVec2, last: i32) -> [Range<usize>; 2] {
        let buckets = self.starts.len() - 1;
        let start = self.bucket(first);
        let end = start + ((last - first.x + 1) as usize).min(buckets);
        let at = |bucket: usize| self.starts[bucket] as usize;
        [at(start)..at(end.min(buckets)), 0..if end > buckets { at(end - buckets) } else { 0 }]
    }
}
