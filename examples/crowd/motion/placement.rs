//! Where agents start: spread evenly over the walkable cells, each in a slot of its own.

use fastrand::Rng;

use super::{Vector, Walls};
use crate::ground::Map;

/// The distance that starting places keep where there is room, in metres.
const GAP: f32 = 0.6;

/// `count` places to stand, in the order of their cells. Unless `count` is 0, the map has a walkable cell.
pub fn scatter(map: &Map, walls: &Walls, count: usize, rng: &mut Rng) -> Vec<Vector> {
    let cells = map.walkable_cells().count();
    let side = count.div_ceil(cells.max(1)).saturating_sub(1).isqrt() + 1;
    let play = (1.0 - GAP * side as f32 / walls.cell_size()).max(0.1);
    let mut slots_left = (cells * side * side) as u64;
    let mut places = Vec::with_capacity(count);
    for cell in map.walkable_cells() {
        for slot in 0..side * side {
            if rng.u64(..slots_left) < (count - places.len()) as u64 {
                let share = [slot % side, slot / side]
                    .map(|slot| (slot as f32 + 0.5 + (rng.f32() - 0.5) * play) / side as f32);
                places.push(walls.point_in(cell, Vector::new(share[0], share[1])));
            }
            slots_left -= 1;
        }
    }
    places
}
