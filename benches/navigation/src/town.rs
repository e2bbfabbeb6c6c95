//! A generated town with a river and bridges, as a grid and as a mesh, and the same crowd on both.

use anyhow::{Result, ensure};
use harness::{Figure, Study, median};
use mass::prelude::*;
use mass_gameplay::glam::{IVec2, Vec2, Vec3, ivec2};
use mass_gameplay::{BakeSettings, GridMap, LevelGeometry, NavGrid, NavMesh, Terrain};

use crate::crowd::{Crowd, Setting};
use crate::milliseconds;

pub const STUDY: Study = Study { name: "town", run };

/// The side of a cell, in metres.
pub const CELL: f32 = 2.0;

/// The cells from one street to the next.
const BLOCK: i32 = 16;

/// The rows of the river, within its row of blocks, and how high a bridge rises above the quays.
const RIVER: std::ops::Range<i32> = 6..15;
const BRIDGE_HEIGHT: f32 = 3.0;

pub struct Town {
    size: IVec2,
    /// The first cell of each building, and the one past its last.
    buildings: Vec<[IVec2; 2]>,
    /// The first row of the blocks that the river runs through.
    river: i32,
}

impl Town {
    pub fn new(size: IVec2) -> Self {
        let (random, river) = (&mut Random::new(1), size.y / BLOCK / 2 * BLOCK);
        let blocks =
            (0..size.y / BLOCK).flat_map(|y| (0..size.x / BLOCK).map(move |x| ivec2(x, y) * BLOCK));
        let buildings = blocks.filter(|block| block.y != river).filter_map(|block| {
            let mut offset =
                |least: i32| ivec2(least + random.below(4) as i32, least + random.below(4) as i32);
            let corners = [block + offset(4), block + offset(BLOCK - 3)];
            random.chance(0.9).then_some(corners)
        });
        Self { size, buildings: buildings.collect(), river }
    }

    fn is_bridge(column: i32) -> bool {
        column % (2 * BLOCK) < 4
    }

    pub fn grid(&self) -> Result<NavGrid> {
        let terrain = |cell: IVec2| match RIVER.contains(&(cell.y - self.river))
            && !Self::is_bridge(cell.x)
        {
            true => Terrain::Wall,
            false => Terrain::Ground,
        };
        let mut cells: Vec<Terrain> = (0..self.size.y)
            .flat_map(|y| (0..self.size.x).map(move |x| terrain(ivec2(x, y))))
            .collect();
        for &[low, high] in &self.buildings {
            (low.y..high.y).for_each(|y| {
                cells[(y * self.size.x + low.x) as usize..][..(high.x - low.x) as usize]
                    .fill(Terrain::Wall)
            });
        }
        Ok(NavGrid::new(&GridMap::new(self.size.x as usize, cells)?, CELL)?)
    }

    pub fn mesh(&self) -> Result<NavMesh> {
        let mut level = LevelGeometry::default();
        let mut quad = |[a, b, c, d]: [Vec3; 4]| _ = level.add([[a, b, c], [a, c, d]]);
        let corners = |low: Vec2, high: Vec2| {
            [low, low.with_x(high.x), high, low.with_y(high.y)].map(|it| it * CELL)
        };
        let (size, [south, north]) =
            (self.size.as_vec2(), [RIVER.start, RIVER.end].map(|it| (self.river + it) as f32));
        quad(corners(Vec2::ZERO, size.with_y(south)).map(|it| it.extend(0.0)));
        quad(corners(Vec2::new(0.0, north), size).map(|it| it.extend(0.0)));
        for x in (0..self.size.x).step_by(2 * BLOCK as usize).map(|x| x as f32) {
            let middle = (south + north) / 2.0;
            for (from, to, [near, far]) in
                [(south, middle, [0.0, BRIDGE_HEIGHT]), (middle, north, [BRIDGE_HEIGHT, 0.0])]
            {
                let [a, b, c, d] = corners(Vec2::new(x, from), Vec2::new(x + 4.0, to));
                quad([a.extend(near), b.extend(near), c.extend(far), d.extend(far)]);
            }
        }
        for &[low, high] in &self.buildings {
            // Low and with a roof that faces down, so that neither the roof nor the inside can be walked on.
            let outline = corners(low.as_vec2(), high.as_vec2());
            let [a, b, c, d] = outline.map(|it| it.extend(1.5));
            quad([d, c, b, a]);
            for (from, to) in (0..4).map(|nth| (outline[nth], outline[(nth + 1) % 4])) {
                quad([from.extend(0.0), to.extend(0.0), to.extend(1.5), from.extend(1.5)]);
            }
        }
        Ok(NavMesh::bake(&level, BakeSettings::default().voxel(0.3))?)
    }
}

/// So many trips, row by row across the grid and in runs that share one of `goals` goals.
pub fn trips(grid: &NavGrid, count: usize, goals: usize) -> Vec<[Vec3; 2]> {
    let (random, cells) =
        (&mut Random::new(2), grid.cells().filter(|&it| grid.is_walkable(it)).collect::<Vec<_>>());
    let goals: Vec<Vec3> =
        (0..goals).map(|_| grid.centre(cells[random.below(cells.len())]).extend(0.0)).collect();
    let mut trips: Vec<(usize, Vec3)> = (0..count)
        .map(|nth| {
            let (cell, shift) =
                (cells[nth * cells.len() / count], Vec2::new(random.f32(), random.f32()) - 0.5);
            (random.below(goals.len()), (grid.centre(cell) + shift * (CELL - 0.8)).extend(0.0))
        })
        .collect();
    trips.sort_by_key(|it| it.0);
    trips.into_iter().map(|(goal, start)| [start, goals[goal]]).collect()
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (size, agents, turns) =
        if once { (ivec2(64, 64), 1000, 1) } else { (ivec2(400, 256), 100_000, 7) };
    let (town, mut mesh) = (Town::new(size), None);
    let baking = milliseconds(|| town.mesh().map(|it| mesh = Some(it)))?;
    let (grid, Some(mesh)) = (town.grid()?, mesh) else { unreachable!("the bake has succeeded") };
    let mut figures = vec![
        Figure::new("bake", baking, "ms"),
        Figure::new("polygons", mesh.polygons().count() as f64, ""),
    ];
    let lift = |point: Vec3| mesh.nearest(point, 5.0).unwrap_or(point);
    let flat = trips(&grid, agents, 8);
    let lifted: Vec<[Vec3; 2]> = flat.iter().map(|it| it.map(lift)).collect();
    for method in ["flow_field", "path"] {
        let setting = Setting { method, threads: 1, budget: None };
        let mut crowds = [
            Crowd::new(Simulation::builder().subsystem(grid.clone()), &flat, &setting)?,
            Crowd::new(Simulation::builder().subsystem(mesh.clone()), &lifted, &setting)?,
        ];
        let mut times = [Vec::new(), Vec::new()];
        for turn in 0..=turns {
            for (crowd, times) in crowds.iter_mut().zip(&mut times) {
                // The mean, since an agent on the mesh does more in some frames than in others.
                let mean = crowd.frames(15)?.iter().sum::<f64>() / 15.0;
                times.extend((turn > 0).then_some(mean));
            }
        }
        ensure!(crowds.iter().all(|it| it.walking() > agents * 9 / 10), "the crowd does not walk");
        let [on_grid, on_mesh] = times.map(|mut it| median(&mut it));
        figures.push(Figure::new(format!("{method}: a frame on the grid"), on_grid, "ms"));
        figures.push(Figure::new(format!("{method}: a frame on the mesh"), on_mesh, "ms"));
        figures.push(
            Figure::new(format!("{method}: mesh / grid"), on_mesh / on_grid, "x").at_most(1.5),
        );
    }
    Ok(figures)
}
