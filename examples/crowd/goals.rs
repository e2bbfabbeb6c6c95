//! Where the crowd goes. Every region has its own goal for each destination, so whichever an agent
//! picks, it can reach.

use mass::prelude::*;
use mass_gameplay::glam::{IVec2, Vec2, Vec3, ivec2};
use mass_gameplay::{NavGoal, NavGrid};

use crate::ground::Level;

pub const DESTINATIONS: u8 = 8;

/// The grounds around a goal, where agents stop, reach this share of the way across its region.
const GROUNDS: f32 = 0.08;

struct Region {
    goals: Vec<IVec2>,
    /// In cells.
    grounds: f32,
}

#[derive(Subsystem)]
pub enum Goals {
    OnMap(Box<MapGoals>),
    /// One for each destination, and the metres that the grounds round them reach.
    InLevel(Vec<Vec3>, f32),
}

impl Goals {
    /// Each is the best of a few tries: the furthest from the others.
    pub fn in_level(level: &Level, random: &mut Random) -> Self {
        let mut goals: Vec<Vec3> = Vec::new();
        for _ in 0..DESTINATIONS {
            let apart = |point: &Vec3| goals.iter().map(|it| it.distance(*point).to_bits()).min();
            let best = (0..8).map(|_| level.random_point(random)).max_by_key(apart);
            goals.extend(best);
        }
        Self::InLevel(goals, level.area.sqrt() as f32 * GROUNDS)
    }

    /// A trip from there. Each ends somewhere in the grounds, so that not all stop at their edge.
    pub fn visit(&self, destination: u8, from: Vec2, random: &mut Random) -> NavGoal {
        match self {
            Self::OnMap(goals) => goals.visit(destination, from, random),
            Self::InLevel(goals, grounds) => NavGoal::at(goals[usize::from(destination)])
                .within(2.0 + grounds * random.f32().sqrt()),
        }
    }

    /// Each destination's goal in the largest region, in metres.
    pub fn main(&self) -> Vec<Vec3> {
        match self {
            Self::OnMap(goals) => goals.main().map(|it| it.extend(0.0)).collect(),
            Self::InLevel(goals, _) => goals.clone(),
        }
    }
}

pub struct MapGoals {
    /// As it was when the goals were chosen.
    grid: NavGrid,
    /// The largest first.
    regions: Vec<Region>,
    /// For each cell, row by row.
    region_of: Vec<u32>,
}

impl MapGoals {
    pub fn new(grid: &NavGrid, random: &mut Random) -> Self {
        let mut all: Vec<Vec<IVec2>> = grid.regions().map(Iterator::collect).collect();
        all.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
        let mut region_of = vec![0; grid.size().element_product() as usize];
        let regions = (0..).zip(all).map(|(region, cells)| {
            cells.iter().for_each(|&cell| region_of[number(grid, cell)] = region);
            let grounds = (cells.len() as f32).sqrt() * GROUNDS;
            Region { goals: choose(grid, &cells, random), grounds }
        });
        Self { regions: regions.collect(), region_of, grid: grid.clone() }
    }

    fn visit(&self, destination: u8, from: Vec2, random: &mut Random) -> NavGoal {
        let region = self.region_of[number(&self.grid, self.grid.cell_at(from))];
        let Region { goals, grounds } = &self.regions[region as usize];
        let cells = 1.0 + grounds * random.f32().sqrt();
        let goal = self.grid.centre(goals[usize::from(destination)]);
        NavGoal::to(goal).within(cells * self.grid.cell_size())
    }

    fn main(&self) -> impl Iterator<Item = Vec2> {
        let largest = self.regions.first().into_iter();
        largest.flat_map(|region| &region.goals).map(|&cell| self.grid.centre(cell))
    }
}

fn number(grid: &NavGrid, cell: IVec2) -> usize {
    (cell.y * grid.size().x + cell.x) as usize
}

/// Goals for one region, in open places and away from each other: each is the best of a few tries.
fn choose(grid: &NavGrid, cells: &[IVec2], random: &mut Random) -> Vec<IVec2> {
    let mut goals: Vec<IVec2> = Vec::new();
    let stride = (cells.len().isqrt() as i32 / 50).max(1);
    for _ in 0..DESTINATIONS {
        let tries = (0..(cells.len() / 16).clamp(1, 64)).map(|_| cells[random.below(cells.len())]);
        let best = tries.max_by_key(|&cell| {
            let is_free = |offset: &IVec2| grid.is_walkable(cell + *offset);
            let room = (0..49).map(|n| (ivec2(n % 7, n / 7) - 3) * stride).filter(is_free).count();
            // Those who rest in a doorway would close it.
            let exits = IVec2::AXES.into_iter().flat_map(|it| [it, -it]).filter(is_free).count();
            let apart = goals.iter().map(|goal| goal.distance_squared(cell).isqrt() as usize);
            (room * exits.pow(2)).pow(2) * apart.min().unwrap_or(1)
        });
        goals.extend(best);
    }
    goals
}
