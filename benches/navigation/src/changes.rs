//! What a change of the ground adds to the frames after it, and the first frame on a large map.

use anyhow::{Context, Result, ensure};
use harness::{Figure, Study, median};
use mass::prelude::*;
use mass_gameplay::glam::{IVec2, Vec2, ivec2};
use mass_gameplay::{NavGrid, NavMesh, NavVolume, VolumeId};

use crate::crowd::{Crowd, Setting};
use crate::milliseconds;
use crate::town::{CELL, Town, trips};

pub const STUDY: Study = Study { name: "changes", run };

const BUDGET: u32 = 15_000;

/// Blocks the cells from `low` to `high`, or frees them again.
fn toggle(world: &mut World, [low, high]: [IVec2; 2], volume: &mut Option<VolumeId>) -> Result<()> {
    if let Some(grid) = world.subsystem_mut::<NavGrid>() {
        let is_free = grid.is_walkable(low);
        let mut cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| ivec2(x, y)));
        return Ok(cells.try_for_each(|cell| grid.set_walkable(cell, !is_free))?);
    }
    let mesh = world.subsystem_mut::<NavMesh>().context("there is no ground")?;
    let [low, high]: [Vec2; 2] = [low, high + 1].map(|it| it.as_vec2() * CELL);
    match volume.take() {
        Some(volume) => _ = mesh.remove_volume(volume),
        None => {
            *volume = Some(mesh.add_volume(NavVolume::blocked(
                [low, low.with_x(high.x), high, low.with_y(high.y)],
                -1.0..=5.0,
            ))?)
        }
    }
    Ok(())
}

/// The longest frame after blocking or freeing the cells, over a steady one. It is the median of several
/// tries, so that a frame which the machine has interrupted does not count.
fn spike(crowd: &mut Crowd, cells: [IVec2; 2], tries: usize) -> Result<f64> {
    let (mut ratios, mut volume) = (Vec::new(), None);
    for _ in 0..tries {
        let (steady, mut longest) = (crowd.median_frame(15)?, 0.0_f64);
        for _ in ["block", "free"] {
            let changing = milliseconds(|| toggle(crowd.0.world_mut(), cells, &mut volume))?;
            let mut frames = crowd.frames(if tries > 1 { 120 } else { 10 })?;
            frames[0] += changing;
            longest = frames.into_iter().fold(longest, f64::max);
        }
        ratios.push(longest / steady);
    }
    Ok(median(&mut ratios))
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (side, agents, tries) = if once { (64, 200, 1) } else { (256, 3000, 3) };
    let (town, mut figures) = (Town::new(IVec2::splat(side)), Vec::new());
    let (grid, mesh) = (town.grid()?, town.mesh()?);
    let flat = trips(&grid, agents, 40);
    let lifted: Vec<_> =
        flat.iter().map(|it| it.map(|point| mesh.nearest(point, 5.0).unwrap_or(point))).collect();
    let (corner, bridge) =
        ([IVec2::ZERO; 2], [ivec2(side / 2, side / 2 + 10), ivec2(side / 2 + 3, side / 2 + 10)]);
    for (ground, method) in
        ["grid", "mesh"].into_iter().flat_map(|it| [(it, "path"), (it, "flow_field")])
    {
        for budget in [Some(BUDGET), None] {
            let (builder, setting) =
                (Simulation::builder(), Setting { method, threads: 2, budget });
            let mut crowd = match ground {
                "grid" => Crowd::new(builder.subsystem(grid.clone()), &flat, &setting)?,
                _ => Crowd::new(builder.subsystem(mesh.clone()), &lifted, &setting)?,
            };
            let mut waited = 0;
            while crowd.walking() < agents * 97 / 100 {
                crowd.frames(1)?;
                waited += 1;
                ensure!(waited < 2000, "the crowd does not walk");
            }
            let name = format!(
                "{ground}, {method}, {}",
                if budget.is_some() { "with a budget" } else { "without" }
            );
            figures.push(Figure::new(format!("{name}: until 97% walk"), waited.into(), "frames"));
            crowd.frames(60)?;
            figures.push(Figure::new(
                format!("{name}: a steady frame"),
                crowd.median_frame(15)?,
                "ms",
            ));
            for (what, cells) in [("a far corner", corner), ("the middle bridge", bridge)] {
                let figure = Figure::new(
                    format!("{name}: longest after {what} / steady"),
                    spike(&mut crowd, cells, tries)?,
                    "x",
                );
                figures.push(if budget.is_some() { figure.at_most(5.0) } else { figure });
            }
        }
    }

    let grid = Town::new(IVec2::splat(8 * side)).grid()?;
    let (trips, setting) = (
        trips(&grid, agents, 8),
        Setting { method: "flow_field", threads: 2, budget: Some(BUDGET) },
    );
    let frames = Crowd::new(Simulation::builder().subsystem(grid), &trips, &setting)?.frames(30)?;
    figures.push(Figure::new(
        format!("{} cells a side, with a budget: the first frame", 8 * side),
        frames[0],
        "ms",
    ));
    figures.push(Figure::new(
        "the longest of the next 29",
        frames[1..].iter().copied().fold(0.0, f64::max),
        "ms",
    ));
    Ok(figures)
}
