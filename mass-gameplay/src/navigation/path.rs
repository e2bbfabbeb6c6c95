//! Shortest paths by A*, over eight neighbours and with no corner cut.
//!
//! Costs are integers, so equal ways tie exactly and every platform picks the same one.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;

use glam::IVec2;

use super::{NavError, NavGrid};

const STRAIGHT: u64 = 1 << 36;
const DIAGONAL: u64 = (SQRT_2 * STRAIGHT as f64) as u64;
const STEPS: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]];

/// A shortest way from one cell to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GridPath(Vec<IVec2>);

impl GridPath {
    /// Every cell, with the start and the goal.
    pub fn cells(&self) -> &[IVec2] {
        &self.0
    }

    /// In cells, of which a diagonal step is the root of 2.
    pub fn length(&self) -> f64 {
        self.0.windows(2).map(|step| step[0].as_dvec2().distance(step[1].as_dvec2())).sum()
    }
}

/// The buffers of A*. They are kept from search to search, so that a short one on a large map
/// clears and allocates little.
#[derive(Default)]
struct Search {
    /// For each slot, the least cost so far, or `u64::MAX`, and the step that led there.
    costs: Vec<u64>,
    steps: Vec<u8>,
    touched: Vec<u32>,
    /// The open list. Each entry has the estimate of the whole path, that of its rest, and the
    /// slot.
    front: BinaryHeap<Reverse<(u64, u64, u32)>>,
}

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

impl NavGrid {
    /// A shortest path between two cells.
    ///
    /// # Errors
    /// If one is off the map or blocked, or no way joins them.
    pub fn path(&self, start: IVec2, goal: IVec2) -> Result<GridPath, NavError> {
        let (from, to) = self.ends(start, goal)?;
        Ok(SEARCH.with_borrow_mut(|search| search.run(self, from, to)))
    }
}

fn octile(offset: IVec2) -> u64 {
    let (long, short) = (offset.abs().max_element() as u64, offset.abs().min_element() as u64);
    (long - short) * STRAIGHT + short * DIAGONAL
}

impl Search {
    /// Finds a shortest path between two slots, which must be in one region.
    fn run(&mut self, grid: &NavGrid, from: usize, to: usize) -> GridPath {
        self.touched.drain(..).for_each(|slot| self.costs[slot as usize] = u64::MAX);
        self.costs.resize(grid.open.len(), u64::MAX);
        self.steps.resize(grid.open.len(), 0);
        self.front.clear();

        let goal = grid.cell_of(to);
        let moved = |slot: usize, x: i32, y: i32| {
            slot.wrapping_add_signed(x as isize + y as isize * grid.stride() as isize)
        };
        self.relax(from, 0, 0, 0);
        while let Some(Reverse((whole, rest, slot))) = self.front.pop() {
            let (slot, cost) = (slot as usize, whole - rest);
            if slot == to {
                break;
            }
            if cost > self.costs[slot] {
                continue;
            }
            let ahead = goal - grid.cell_of(slot);
            for (nth, [x, y]) in (0..).zip(STEPS) {
                if [(x, y), (x, 0), (0, y)].iter().all(|&(x, y)| grid.open[moved(slot, x, y)]) {
                    let step = IVec2::new(x, y);
                    self.relax(moved(slot, x, y), cost + octile(step), octile(ahead - step), nth);
                }
            }
        }

        let back = |&slot: &usize| {
            let [x, y] = STEPS[usize::from(self.steps[slot])];
            (slot != from).then(|| moved(slot, -x, -y))
        };
        let slots = std::iter::successors(Some(to), back);
        let mut cells: Vec<_> = slots.map(|slot| grid.cell_of(slot)).collect();
        cells.reverse();
        GridPath(cells)
    }

    fn relax(&mut self, slot: usize, cost: u64, rest: u64, step: u8) {
        if cost < self.costs[slot] {
            if std::mem::replace(&mut self.costs[slot], cost) == u64::MAX {
                self.touched.push(slot as u32);
            }
            self.steps[slot] = step;
            self.front.push(Reverse((cost + rest, rest, slot as u32)));
        }
    }
}
