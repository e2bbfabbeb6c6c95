//! The way to one goal from every cell, by the fast marching method.
//!
//! Unlike steps over eight neighbours, it leads at any angle, so a crowd does not gather on the
//! diagonals. A heading leans only towards cells that were settled earlier, so following the
//! headings always ends at the goal.

use std::collections::BinaryHeap;

use glam::{IVec2, Vec2};

use super::regions::beside;
use super::{NavError, NavGrid};

/// A cell beside a wall costs this much, so that routes keep some distance from corners.
const BESIDE_WALL: f64 = 1.5;

/// What a [`FlowField`] says in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flow {
    /// The way to leave the cell: of length 1, or 0 in the goal's cell.
    pub heading: Vec2,
    /// Roughly how many metres are left from the cell's middle.
    pub distance: f32,
}

/// The way to one goal from every cell that can reach it, on a grid as it was then.
#[derive(Clone, Debug)]
pub struct FlowField {
    goal: IVec2,
    revision: u64,
    /// The flow of each cell of the goal's region, by its rank there.
    flows: Vec<Flow>,
}

impl FlowField {
    /// What it says in a cell. `None` if the cell has no way to the goal, or the grid has changed.
    pub fn at(&self, grid: &NavGrid, cell: IVec2) -> Option<Flow> {
        let (slot, _) = grid.ends(cell, self.goal).ok()?;
        (grid.revision() == self.revision).then(|| self.flows[grid.region_map().rank(slot)])
    }
}

impl NavGrid {
    /// The flow field that leads to a cell.
    ///
    /// # Errors
    /// If the cell is off the map or blocked.
    pub fn flow_field(&self, goal: IVec2) -> Result<FlowField, NavError> {
        let flows = march(self, self.free_slot(goal)?, &[]);
        Ok(FlowField { goal, revision: self.revision(), flows })
    }
}

/// The cost from one cell to the goal: final once it is `settled`, and until then the least so far.
#[derive(Clone, Copy)]
struct CellCost {
    /// These are `f64`, since in a long maze an `f32` would no longer tell one cell from the next.
    settled: f64,
    tentative: f64,
}

/// A total and a slot in one number, which the heap compares without a branch. Positive floats are
/// ordered like their bits, and the bits are inverted so that the least total comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HeapEntry(u128);

impl HeapEntry {
    fn new(total: f64, slot: usize) -> Self {
        Self(!(u128::from(total.to_bits()) << 64 | slot as u128))
    }

    fn parts(self) -> (f64, usize) {
        (f64::from_bits((!self.0 >> 64) as u64), !self.0 as usize)
    }
}

/// The flows of the region of the slot `goal`, by rank. `congestion_costs` add to the cells' costs, by rank.
pub(super) fn march(grid: &NavGrid, goal: usize, congestion_costs: &[f32]) -> Vec<Flow> {
    let (regions, stride) = (grid.region_map(), grid.stride());
    let count = regions.around(goal).len();
    // One more entry stands for every wall. It is never settled, and is never queued.
    let rank = |slot: usize| regions.rank(slot).min(count);
    let ranks_beside = |slot: usize| {
        let [west, east, south, north] = beside(slot, stride);
        [rank(west), rank(east), rank(south), rank(north)]
    };
    let mut cells = vec![CellCost { settled: f64::INFINITY, tentative: f64::INFINITY }; count + 1];
    cells[count].tentative = 0.0;
    let mut flows = vec![Flow { heading: Vec2::ZERO, distance: f32::INFINITY }; count + 1];
    let cost = |slot: usize| {
        let congestion = congestion_costs
            .get(rank(slot))
            .map_or(0.0, |&congestion| f64::from(congestion.max(0.0)));
        congestion + if regions.is_in_the_open(slot) { 1.0 } else { BESIDE_WALL }
    };

    let mut heap = BinaryHeap::from([HeapEntry::new(0.0, goal)]);
    while let Some(entry) = heap.pop() {
        let (total, slot) = entry.parts();
        let here = rank(slot);
        if cells[here].settled.is_finite() {
            continue;
        }
        cells[here] = CellCost { settled: total, tentative: 0.0 };
        let around = ranks_beside(slot);
        let distances = around.map(|it| f64::from(flows[it].distance));
        let mut heading = downhill(total, around.map(|it| cells[it].settled));
        let [west, east, ..] = beside(slot, stride);
        let side = if heading.x < 0.0 { west } else { east };
        let corner = if heading.y < 0.0 { side - stride } else { side + stride };
        // Where two routes part round a pillar, their mean would lead straight at it.
        if heading.x != 0.0 && heading.y != 0.0 && !grid.open[corner] {
            let axis = if heading.x.abs() >= heading.y.abs() { Vec2::X } else { Vec2::Y };
            heading = heading.signum() * axis;
        }
        flows[here] = Flow {
            heading,
            distance: match slot == goal {
                true => 0.0,
                false => arrival(distances, grid.cell_size().into()) as f32,
            },
        };
        for (next, there) in beside(slot, stride).into_iter().zip(around) {
            if cells[there].tentative > 0.0 {
                let totals = ranks_beside(next).map(|it| cells[it].settled);
                let total = arrival(totals, cost(next));
                if total < cells[there].tentative {
                    cells[there].tentative = total;
                    heap.push(HeapEntry::new(total, next));
                }
            }
        }
    }
    flows.truncate(count);
    flows
}

/// Solves the eikonal equation in one cell.
fn arrival([west, east, south, north]: [f64; 4], cost: f64) -> f64 {
    let (x, y) = (west.min(east), south.min(north));
    let gap = (x - y).abs();
    if gap >= cost {
        x.min(y) + cost
    } else {
        (x + y + (2.0 * cost * cost - gap * gap).sqrt()) / 2.0
    }
}

fn downhill(total: f64, [west, east, south, north]: [f64; 4]) -> Vec2 {
    let slope = |before: f64, after: f64| {
        let drop = total - before.min(after);
        let drop = if drop > 0.0 { drop as f32 } else { 0.0 };
        if before < after { -drop } else { drop }
    };
    Vec2::new(slope(west, east), slope(south, north)).normalize_or_zero()
}
