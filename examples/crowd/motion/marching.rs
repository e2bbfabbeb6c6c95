//! The fast marching method: the cost of reaching the nearest goal from every cell, at any angle.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Vector;
use crate::ground::Map;

/// Calls `settle` once for every cell that can reach a goal, cheapest first, with the direction
/// in which to leave it: of length 1, or 0 at a goal. `cost` is that of crossing a cell, at least 1.
///
/// A direction leans only towards cells that were settled earlier, so following them always ends
/// at a goal.
pub fn march(map: &Map, goals: &[u32], cost: &[f32], mut settle: impl FnMut(usize, Vector)) {
    // A rim of walls gives every cell four neighbours at fixed offsets.
    let stride = map.width() + 2;
    let pad = |cell: usize| cell + cell / map.width() * 2 + stride + 1;
    let beside = |at: usize| [at - 1, at + 1, at - stride, at + stride];
    // Doubles, since in a long maze a float would no longer tell one cell from the next.
    let mut settled = vec![f64::INFINITY; stride * (map.height() + 2)];
    // The best total so far; 0 for walls and settled cells, which take no more offers.
    let mut offered = vec![0.0; settled.len()];
    for cell in map.walkable_cells() {
        offered[pad(cell)] = f64::INFINITY;
    }
    // Positive floats are ordered like their bits.
    let mut front: BinaryHeap<_> = goals.iter().map(|&goal| Reverse((0, goal))).collect();
    while let Some(Reverse((bits, cell))) = front.pop() {
        let (cell, total) = (cell as usize, f64::from_bits(bits));
        let at = pad(cell);
        if settled[at].is_finite() {
            continue;
        }
        (settled[at], offered[at]) = (total, 0.0);
        let around = |at| beside(at).map(|at| settled[at]);
        settle(cell, downhill(total, around(at)));
        let width = map.width() as isize;
        for (at, offset) in beside(at).into_iter().zip([-1, 1, -width, width]) {
            if offered[at] > 0.0 {
                let next = cell.wrapping_add_signed(offset);
                let total = arrival(around(at), f64::from(cost[next]));
                if total < offered[at] {
                    offered[at] = total;
                    front.push(Reverse((total.to_bits(), next as u32)));
                }
            }
        }
    }
}

/// Solves the eikonal equation in one cell.
fn arrival([west, east, north, south]: [f64; 4], cost: f64) -> f64 {
    let (x, y) = (west.min(east), north.min(south));
    let gap = (x - y).abs();
    if gap >= cost {
        x.min(y) + cost
    } else {
        (x + y + (2.0 * cost * cost - gap * gap).sqrt()) / 2.0
    }
}

fn downhill(total: f64, [west, east, north, south]: [f64; 4]) -> Vector {
    let slope = |before: f64, after: f64| {
        let drop = (total - before.min(after)).max(0.0) as f32;
        if before < after { -drop } else { drop }
    };
    let slope = Vector::new(slope(west, east), slope(north, south));
    slope * (1.0 / slope.length().max(f32::MIN_POSITIVE))
}
