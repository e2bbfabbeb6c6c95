//! The way to each destination from every cell: one flow field per destination.
//!
//! Every region has its own goal for each destination, all in the one field. So whichever
//! destination an agent picks, the field leads it to a goal that it can reach.

use fastrand::Rng;
use mass::prelude::*;

use super::marching::march;
use super::{Vector, Walls};
use crate::ground::{Map, Regions};

pub const DESTINATIONS: u8 = 8;

/// The grounds around a goal, where agents stop, are this fraction of its region.
const GROUNDS: usize = 64;

/// The share of the old costs that a new plan keeps, so that streams do not swing to and fro.
const MEMORY: f32 = 0.85;
/// What one agent per square metre adds to the cost of a cell, and what it adds on top for each
/// metre per second that it is slower than [`FLOWING`] in the field's direction.
const DENSITY_COST: f32 = 0.5;
const OBSTRUCTION_COST: f32 = 1.5;
const FLOWING: f32 = 1.2;

/// What one cell of a field says.
#[derive(Clone, Copy, Default)]
pub struct Signpost {
    direction: [i8; 2],
    /// 0 outside the goal's grounds, rising to 255 at the goal.
    pub depth: u8,
}

impl Signpost {
    /// Of length 1, or 0 at the goal.
    #[inline]
    pub fn heading(self) -> Vector {
        let [x, y] = self.direction.map(f32::from);
        Vector::new(x, y) * (1.0 / 127.0)
    }

    fn point(&mut self, heading: Vector) {
        self.direction = [heading.x, heading.y].map(|part| (part * 127.0) as i8);
    }
}

struct Field {
    /// One for each region, the largest region first.
    goals: Vec<u32>,
    signposts: Vec<Signpost>,
    cost: Vec<f32>,
}

#[derive(Subsystem)]
#[mass(thread_safe_read)]
pub struct Routes {
    map: Map,
    fields: Vec<Field>,
}

impl Routes {
    pub fn new(map: &Map, walls: &Walls, rng: &mut Rng) -> Self {
        let regions = Regions::of(map);
        let mut regions: Vec<&[u32]> = regions.iter().collect();
        regions.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
        let mut region_of = vec![0_u32; map.cell_count()];
        let mut goals = vec![Vec::new(); DESTINATIONS.into()];
        for (region, cells) in regions.iter().enumerate() {
            for &cell in *cells {
                region_of[cell as usize] = region as u32;
            }
            for (goals, goal) in goals.iter_mut().zip(choose_goals(map, cells, rng)) {
                goals.push(goal);
            }
        }
        let cost: Vec<f32> = (0..map.cell_count()).map(|cell| ground_cost(walls, cell)).collect();
        let fields = goals.into_iter().map(|goals| {
            let mut signposts = vec![Signpost::default(); map.cell_count()];
            let mut nearer = vec![0; regions.len()];
            march(map, &goals, &cost, |cell, heading| {
                let region = region_of[cell] as usize;
                let grounds = regions[region].len().div_ceil(GROUNDS);
                signposts[cell].point(heading);
                signposts[cell].depth =
                    (grounds.saturating_sub(nearer[region]) * 255 / grounds) as u8;
                nearer[region] += 1;
            });
            Field { goals, signposts, cost: cost.clone() }
        });
        Self { fields: fields.collect(), map: map.clone() }
    }

    #[inline]
    pub fn signpost(&self, destination: u8, cell: usize) -> Signpost {
        self.fields[usize::from(destination)].signposts[cell]
    }

    /// The destination's cell in the largest region.
    pub fn main_goal(&self, destination: u8) -> Option<usize> {
        let goal = self.fields[usize::from(destination)].goals.first()?;
        Some(*goal as usize)
    }

    pub fn cell_count(&self) -> usize {
        self.map.cell_count()
    }

    /// Bends one field around the crowd, given as positions and velocities. People who walk the
    /// same way cost little, and those who stand or come the other way cost much.
    pub fn replan(
        &mut self,
        destination: u8,
        walls: &Walls,
        crowd: impl Iterator<Item = (Vector, Vector)>,
    ) {
        let Field { goals, signposts, cost } = &mut self.fields[usize::from(destination)];
        for (cell, cost) in cost.iter_mut().enumerate() {
            *cost = *cost * MEMORY + ground_cost(walls, cell) * (1.0 - MEMORY);
        }
        let weight = (1.0 - MEMORY) / (walls.cell_size() * walls.cell_size()).max(1.0);
        crowd.for_each(|(position, velocity)| {
            let cell = walls.cell_at(position);
            let against = (FLOWING - velocity.dot(signposts[cell].heading())).max(0.0);
            cost[cell] += weight * (DENSITY_COST + OBSTRUCTION_COST * against);
        });
        march(&self.map, goals, cost, |cell, heading| signposts[cell].point(heading));
    }
}

/// Cells beside a wall cost more, so that routes give corners some room.
fn ground_cost(walls: &Walls, cell: usize) -> f32 {
    if walls.touches(cell) { 1.5 } else { 1.0 }
}

/// Goals for one region, in open places and away from each other: each is the best of a few tries.
fn choose_goals(map: &Map, cells: &[u32], rng: &mut Rng) -> Vec<u32> {
    let mut goals: Vec<u32> = Vec::new();
    let stride = (cells.len().isqrt() as i32 / 50).max(1);
    for _ in 0..DESTINATIONS {
        let tries = (0..(cells.len() / 16).clamp(1, 64))
            .map(|_| cells[rng.u32(..cells.len() as u32) as usize]);
        let best = tries.max_by_key(|&cell| {
            let (column, row) = map.locate(cell as usize);
            let room = (0..49).filter(|n| {
                map.is_walkable(column + (n % 7 - 3) * stride, row + (n / 7 - 3) * stride)
            });
            let apart = goals.iter().map(|&goal| {
                let (x, y) = map.locate(goal as usize);
                ((x - column).pow(2) + (y - row).pow(2)).isqrt() as usize
            });
            // Those who rest in a doorway would close it.
            let exits = map.exits(cell as usize).into_iter().flatten().count();
            (room.count() * exits.pow(2)).pow(2) * apart.min().unwrap_or(1)
        });
        goals.extend(best);
    }
    goals
}
