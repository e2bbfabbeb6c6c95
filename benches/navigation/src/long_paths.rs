//! Paths across a large grid, beside plain A* with the same rules.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;

use anyhow::{Result, ensure};
use harness::{Figure, Study};
use mass::prelude::*;
use mass_gameplay::glam::{IVec2, ivec2};
use mass_gameplay::prelude::*;
use mass_gameplay::{GridMap, MoveTarget, NavGoal, NavGrid, Terrain};

use crate::milliseconds;
use crate::town::Town;

pub const STUDY: Study = Study { name: "long_paths", run };

const STRAIGHT: u64 = 1 << 30;
const DIAGONAL: u64 = (SQRT_2 * STRAIGHT as f64) as u64;

/// A* over every cell, whose buffers are kept between searches.
struct Plain {
    stride: usize,
    open: Vec<bool>,
    costs: Vec<u64>,
    touched: Vec<usize>,
}

impl Plain {
    fn new(grid: &NavGrid) -> Self {
        let size = grid.size() + 2;
        let open: Vec<bool> = (0..size.element_product())
            .map(|it| grid.is_walkable(ivec2(it % size.x, it / size.x) - 1))
            .collect();
        Self {
            stride: size.x as usize,
            costs: vec![u64::MAX - 1; open.len()],
            open,
            touched: Vec::new(),
        }
    }

    /// In cells.
    fn length(&mut self, start: IVec2, goal: IVec2) -> f64 {
        self.touched.drain(..).for_each(|slot| self.costs[slot] = u64::MAX - 1);
        let slot = |cell: IVec2| (cell.y + 1) as usize * self.stride + (cell.x + 1) as usize;
        let octile = |it: IVec2| {
            it.abs().max_element() as u64 * STRAIGHT
                + it.abs().min_element() as u64 * (DIAGONAL - STRAIGHT)
        };
        let mut front = BinaryHeap::from([Reverse((0_u64, 0_u64, start.to_array()))]);
        while let Some(Reverse((whole, rest, cell))) = front.pop() {
            let (cell, cost) = (IVec2::from(cell), whole - rest);
            if cell == goal {
                return cost as f64 / STRAIGHT as f64;
            } else if cost > self.costs[slot(cell)] {
                continue;
            }
            for step in [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]]
                .map(IVec2::from)
            {
                let (next, cost) = (cell + step, cost + octile(step));
                if [step, step.with_x(0), step.with_y(0)]
                    .iter()
                    .all(|&it| self.open[slot(cell + it)])
                    && cost < self.costs[slot(next)]
                {
                    self.costs[slot(next)] = cost;
                    self.touched.push(slot(next));
                    front.push(Reverse((
                        cost + octile(goal - next),
                        octile(goal - next),
                        next.to_array(),
                    )));
                }
            }
        }
        f64::INFINITY
    }
}

/// The milliseconds in which agents plan these trips, and the cells that they then have to go.
fn planned_by_agents(grid: &NavGrid, trips: &[[IVec2; 2]]) -> Result<(f64, f64)> {
    let content = Catalog::new().config_toml("it", "navigation = true").build()?;
    let mut sim =
        Simulation::builder().plugin(content).subsystem(grid.clone()).threads(1).build()?;
    sim.tick(0.1)?;
    for [start, goal] in trips.iter().map(|it| it.map(|cell| grid.centre(cell))) {
        Spawn::of("it")
            .with(Transform::at(start.extend(0.0)))
            .with(NavGoal::to(goal))
            .one(sim.world_mut())?;
    }
    let time = milliseconds(|| Ok(sim.tick(0.1)?))?;
    Ok((
        time,
        sim.world()
            .query::<&MoveTarget>()
            .iter()
            .map(|it| f64::from(it.distance / grid.cell_size()))
            .sum(),
    ))
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (side, count) = if once { (256, 3) } else { (2048, 30) };
    let (random, mut figures) = (&mut Random::new(3), Vec::new());
    let rubble = (0..side * side)
        .map(|_| if random.chance(0.2) { Terrain::Wall } else { Terrain::Ground })
        .collect();
    let rubble = NavGrid::new(&GridMap::new(side as usize, rubble)?, 2.0)?;
    for (name, grid) in [
        ("town", Town::new(IVec2::splat(side)).grid()?),
        ("a fifth of the cells blocked at random", rubble),
    ] {
        let mut cell =
            || ivec2(random.below(side as usize) as i32, random.below(side as usize) as i32);
        let is_long =
            |&[a, b]: &[IVec2; 2]| a.chebyshev_distance(b) > side as u32 / 2 && grid.connects(a, b);
        let trips: Vec<[IVec2; 2]> =
            std::iter::repeat_with(|| [cell(), cell()]).filter(is_long).take(count).collect();
        let (mut plain, mut lengths) = (Plain::new(&grid), [0.0; 2]);
        let baseline = milliseconds(|| {
            lengths[0] = trips.iter().map(|&[a, b]| plain.length(a, b)).sum();
            Ok(())
        })?;
        let exact = milliseconds(|| {
            trips
                .iter()
                .try_for_each(|&[a, b]| Ok(grid.path(a, b).map(|it| lengths[1] += it.length())?))
        })?;
        ensure!((lengths[0] - lengths[1]).abs() < 0.01, "the lengths differ: {lengths:?}");
        let (agents, walked) = planned_by_agents(&grid, &trips)?;
        figures.extend([
            Figure::new(format!("{name}: plain A*"), baseline / count as f64, "ms"),
            Figure::new(format!("{name}: `path` / plain A*"), exact / baseline, "x").at_most(0.1),
            Figure::new(format!("{name}: an agent's search / plain A*"), agents / baseline, "x")
                .at_most(0.1),
            Figure::new(format!("{name}: an agent's way / the shortest"), walked / lengths[0], "x"),
        ]);
    }
    Ok(figures)
}
