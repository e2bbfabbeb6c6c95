//! Where agents start, and where they go first.

use std::collections::BTreeMap;

use mass::Random;
use mass_gameplay::glam::{IVec2, Vec2, ivec2, vec2};
use mass_gameplay::{NavGoal, NavGrid, ScenarioRow};

use crate::goals::{DESTINATIONS, Goals};

/// The distance that starting places keep where there is room, in metres.
const GAP: f32 = 0.6;
/// Neighbours set out for the same place; this is the side of a neighbourhood, in cells.
const NEIGHBOURHOOD: i32 = 12;

pub struct Start {
    pub place: Vec2,
    pub destination: u8,
    pub goal: NavGoal,
}

/// The slots along a side of a cell that holds that many agents.
fn side_for(agents: usize) -> usize {
    agents.saturating_sub(1).isqrt() + 1
}

/// A point in one of a cell's slots, `shift` slots off its middle, and clear of any wall.
fn in_slot(grid: &NavGrid, cell: IVec2, slot: usize, side: usize, shift: Vec2) -> Vec2 {
    let share = (vec2((slot % side) as f32, (slot / side) as f32) + 0.5 + shift) / side as f32;
    let by_a_wall = (0..9).any(|n| !grid.is_walkable(cell + ivec2(n % 3, n / 3) - 1));
    let margin = if by_a_wall { crate::crowd::radius(grid.cell_size()) } else { 0.0 };
    grid.centre(cell) + (share - 0.5) * (grid.cell_size() - 2.0 * margin)
}

/// Spread evenly over the walkable cells, of which there is one unless `count` is 0.
pub fn scattered(grid: &NavGrid, goals: &Goals, count: usize, random: &mut Random) -> Vec<Start> {
    let cells: Vec<_> = grid.cells().filter(|&cell| grid.is_walkable(cell)).collect();
    let side = side_for(count.div_ceil(cells.len().max(1)));
    let play = (1.0 - GAP * side as f32 / grid.cell_size()).max(0.1);
    let (mut slots_left, plans) = (cells.len() * side * side, random.u64());
    let mut starts = Vec::with_capacity(count);
    for cell in cells {
        let neighbourhood = (cell / NEIGHBOURHOOD).dot(ivec2(1, 1 << 16));
        let destination =
            Random::new(plans ^ neighbourhood as u64).below(DESTINATIONS.into()) as u8;
        for slot in 0..side * side {
            if random.below(slots_left) < count - starts.len() {
                let shift = (vec2(random.f32(), random.f32()) - 0.5) * play;
                let place = in_slot(grid, cell, slot, side, shift);
                let goal = goals.visit(destination, place, random);
                starts.push(Start { place, destination, goal });
            }
            slots_left -= 1;
        }
    }
    starts
}

/// One for each row. Those who share a start get a slot each in its cell.
pub fn of_scenario(grid: &NavGrid, rows: &[ScenarioRow]) -> Vec<Start> {
    let mut sharing = BTreeMap::<_, (usize, usize)>::new();
    rows.iter().for_each(|row| sharing.entry(row.start.to_array()).or_default().0 += 1);
    let start = |(row, destination): (&ScenarioRow, _)| {
        let (all, placed) = sharing.entry(row.start.to_array()).or_default();
        let place = in_slot(grid, row.start, *placed, side_for(*all), Vec2::ZERO);
        *placed += 1;
        let goal = NavGoal::to(grid.centre(row.goal)).within(0.4 * grid.cell_size());
        Start { place, destination, goal }
    };
    rows.iter().zip((0..DESTINATIONS).cycle()).map(start).collect()
}
