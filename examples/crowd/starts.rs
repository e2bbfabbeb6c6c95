//! Where agents start, and where they go first.

use std::collections::{BTreeMap, BTreeSet};

use mass::Random;
use mass_gameplay::glam::{IVec2, Vec2, Vec3, ivec2, vec2};
use mass_gameplay::{NavGoal, NavGrid, ScenarioRow};

use crate::goals::{DESTINATIONS, Goals};
use crate::ground::Level;
use crate::routes::Route;

/// The distance that starting places keep where there is room, in metres.
const GAP: f32 = 0.6;
/// Neighbours set out for the same place; this is the side of a neighbourhood, in cells.
const NEIGHBOURHOOD: i32 = 12;

pub struct Start {
    pub place: Vec3,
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
                starts.push(Start { place: place.extend(0.0), destination, goal });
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
        // An agent that starts in a wall is put beside it, but its trip is impossible all the same.
        let is_possible = grid.is_walkable(row.start) || grid.is_water(row.start);
        let goal = grid.centre(if is_possible { row.goal } else { IVec2::NEG_ONE });
        Start {
            place: place.extend(0.0),
            destination,
            goal: NavGoal::to(goal).within(0.4 * grid.cell_size()),
        }
    };
    rows.iter().zip((0..DESTINATIONS).cycle()).map(start).collect()
}

/// One for each row.
pub fn of_routes(rows: &[Route]) -> Vec<Start> {
    let start = |(row, destination): (&Route, _)| Start {
        place: row.start,
        destination,
        goal: NavGoal::at(row.goal).within(0.4),
    };
    rows.iter().zip((0..DESTINATIONS).cycle()).map(start).collect()
}

/// Spread over the largest part of a level, each in a box of its own as long as there is room.
pub fn in_level(level: &Level, goals: &Goals, count: usize, random: &mut Random) -> Vec<Start> {
    let mut taken = BTreeSet::<[i32; 3]>::new();
    let start = |_| {
        let mut tries = (0..4).map(|_| level.random_point(random));
        let free = tries.find(|&point| {
            taken.insert((point / Vec3::new(GAP, GAP, 2.0)).floor().as_ivec3().to_array())
        });
        let (place, destination) = (
            free.unwrap_or_else(|| level.random_point(random)),
            random.below(DESTINATIONS.into()) as u8,
        );
        Start { place, destination, goal: goals.visit(destination, place.truncate(), random) }
    };
    (0..count).map(start).collect()
}
