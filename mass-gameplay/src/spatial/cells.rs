//! Numbering the cells that some points lie in, so that the cells of a row follow each other.
//!
//! Points that lie close enough together get a bucket for each cell of their bounding box. Otherwise
//! the rows wrap round a table of a fixed length, so memory follows the count and never the area.
//!
//! Avoidance and the spatial hash sort their entities by these numbers anew in each frame, into rows that
//! load straight into vector registers. Avoidance has cells for each size of body, so a tank does not
//! widen the search of those on foot.

use std::ops::Range;

use glam::{IVec2, Vec2};

/// Adding this to a float between 0 and itself leaves the nearest whole number in the low bits of
/// the sum. Unlike a cast, that runs in vector lanes.
const ROUNDER: f32 = (1 << 23) as f32;

/// Points beyond this cell count as in it.
const FARTHEST: f32 = ROUNDER / 2.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cells {
    /// The cells per metre, along each axis.
    scale: Vec2,
    /// The middle of the cell (0, 0), in cells.
    origin: Vec2,
    /// The highest cell that holds a point.
    last: Vec2,
    stride: u32,
    /// The mask of a bucket's index: all ones, unless the rows wrap.
    mask: u32,
    buckets: usize,
}

impl Cells {
    /// Cells of that size, for `count` points between two finite corners.
    pub fn new(cell: Vec2, [min, max]: [Vec2; 2], count: usize) -> Self {
        let scale = cell.recip();
        // Far from the origin the cells would lose their precision to one stray point.
        let origin = (min * scale).floor().max(Vec2::splat(-1e6));
        let unbounded = Self { scale, origin, last: Vec2::splat(FARTHEST), ..Self::default() };
        let last = unbounded.cell(max).as_vec2();
        let (width, height, most) =
            (last.x as u64 + 1, last.y as u64 + 1, Self::most_buckets(count));
        let (stride, mask, buckets) = if width * height <= most as u64 {
            (width as u32, u32::MAX, (width * height) as usize)
        } else {
            // Steps of the golden ratio keep any number of consecutive rows far apart.
            let wrapped = most / 2;
            ((wrapped as f64 * 0.618_034) as u32 | 1, wrapped as u32 - 1, wrapped)
        };
        Self { scale, origin, last, stride, mask, buckets }
    }

    /// Reserve this many, so that a drifting crowd does not allocate.
    pub fn most_buckets(count: usize) -> usize {
        2 * (2 * count).next_power_of_two().max(1024)
    }

    pub fn buckets(&self) -> usize {
        self.buckets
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
    pub fn bucket(&self, cell: IVec2) -> u32 {
        (cell.y as u32).wrapping_mul(self.stride).wrapping_add(cell.x as u32) & self.mask
    }

    /// The parts of a sorted list that hold a row's cells from `first` to the column `last`, given where
    /// each bucket starts and the last one ends. Where rows wrap, they also hold points of other cells,
    /// and the second part may not be empty.
    #[inline(always)]
    pub fn row(&self, starts: &[u32], first: IVec2, last: i32) -> [Range<usize>; 2] {
        let start = self.bucket(first) as usize;
        let end = start + ((last - first.x + 1) as usize).min(self.buckets);
        let at = |bucket: usize| starts[bucket] as usize;
        let wrapped = if end > self.buckets { at(0)..at(end - self.buckets) } else { 0..0 };
        [at(start)..at(end.min(self.buckets)), wrapped]
    }
}
