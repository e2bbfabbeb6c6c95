//! Finds who stands near a point: everyone's position, counting-sorted into square bins.
//!
//! Bin numbers wrap around, so memory follows the number of agents and not the size of the map.
//! Distant agents may then share a bin, and readers tell them apart by distance.

use mass::prelude::*;

use super::Vector;

/// The side of a bin, and so the distance within which everyone is found, in metres.
pub const REACH: f32 = 0.8;

/// Neighbours are read this many at a time, so that the reader's loop vectorises.
pub const LANES: usize = 8;

/// Up to [`LANES`] positions. The lanes from `len` on hold leftovers.
pub struct Batch<'a> {
    pub x: &'a [f32; LANES],
    pub y: &'a [f32; LANES],
    pub len: u32,
}

#[derive(Subsystem)]
#[mass(thread_safe_read)]
pub struct Neighbours {
    bins_per_row: u32,
    mask: u32,
    /// Where each bin starts in `x` and `y`.
    starts: Vec<u32>,
    x: Vec<f32>,
    y: Vec<f32>,
    unsorted: Vec<Vector>,
    bins: Vec<u32>,
}

impl Neighbours {
    /// Sized for about `agents` on a map that is `width` metres wide.
    pub fn new(agents: usize, width: f32) -> Self {
        let bins = (agents * 2).next_power_of_two().max(64) as u32;
        // The three rows of a search must not wrap onto each other, or someone is found twice.
        let bins_per_row = ((width / REACH) as u32 + 3).min(bins / 4 - 1);
        Self {
            bins_per_row,
            mask: bins - 1,
            starts: vec![0; bins as usize + 4],
            x: Vec::new(),
            y: Vec::new(),
            unsorted: Vec::new(),
            bins: Vec::new(),
        }
    }

    pub fn rebuild(&mut self, positions: impl Iterator<Item = Vector>) {
        self.unsorted.clear();
        positions.for_each(|position| self.unsorted.push(position));
        let mut bins = std::mem::take(&mut self.bins);
        bins.clear();
        bins.extend(self.unsorted.iter().map(|&position| self.bin(position)));
        // A search reads three bins in one run, so the first two are repeated after the last.
        for index in 0..bins.len() {
            if bins[index] < 2 {
                bins.push(bins[index] + self.mask + 1);
                self.unsorted.push(self.unsorted[index]);
            }
        }

        self.starts.fill(0);
        for &bin in &bins {
            self.starts[bin as usize] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.x.resize(bins.len() + LANES, 0.0);
        self.y.resize(bins.len() + LANES, 0.0);
        for (&bin, position) in bins.iter().zip(&self.unsorted) {
            let start = &mut self.starts[bin as usize];
            *start -= 1;
            (self.x[*start as usize], self.y[*start as usize]) = (position.x, position.y);
        }
        self.bins = bins;
    }

    /// Visits everyone within [`REACH`] once, and some who are farther.
    #[inline(always)]
    pub fn around(&self, position: Vector, mut visit: impl FnMut(Batch)) {
        let top_left = self.bin(position).wrapping_sub(self.bins_per_row + 1);
        for row in 0..3 {
            let first = (top_left.wrapping_add(row * self.bins_per_row) & self.mask) as usize;
            let (mut start, end) = (self.starts[first], self.starts[first + 3]);
            // Reading one batch even from empty bins is cheaper than a mispredicted branch.
            loop {
                visit(Batch {
                    x: lanes(&self.x, start),
                    y: lanes(&self.y, start),
                    len: end - start,
                });
                start += LANES as u32;
                if start >= end {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn bin(&self, position: Vector) -> u32 {
        let bins = position * (1.0 / REACH);
        let (column, row) = (bins.x as i32 as u32, bins.y as i32 as u32);
        (row * self.bins_per_row + column) & self.mask
    }
}

#[inline(always)]
fn lanes(values: &[f32], start: u32) -> &[f32; LANES] {
    values[start as usize..].first_chunk().expect("`rebuild` pads the arrays by a whole batch")
}
