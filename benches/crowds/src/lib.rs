//! A frame of a walking crowd in Mass, beside one in dodgy_2d.

mod crowd;
mod orca;
mod scene;

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::{Figure, Study, anonymous_bytes, median};

pub use crowd::Crowd;
use orca::Orca;

pub const STUDY: Study = Study { name: "crowds", run };

const DT: f32 = 1.0 / 30.0;
const THREADS: usize = 2;

/// Frames in a turn. Far chunks tick twice a second, so a turn holds the same work every time.
const FRAMES: u32 = 15;

fn run(once: bool) -> Result<Vec<Figure>> {
    let (count, million) = (100_000, 1_000_000);
    let (warm_up, turns) = if once { (1, 1) } else { (4, 20) };

    let before = anonymous_bytes()?;
    let mut far = Crowd::with_lod(million)?;
    (0..FRAMES).try_for_each(|_| far.tick())?;
    let bytes = (anonymous_bytes()? - before) / million as f64;

    let (mut near, mut orca) = (Crowd::new(count)?, Orca::new(count)?);
    let (mut all, mut tank) = (Crowd::new(million)?, Crowd::with_tank(count)?);
    let mut times: [Vec<f64>; 5] = Default::default();
    let mut overlaps = [0; 2];
    for turn in 0..warm_up + turns {
        let taken = [
            milliseconds(|| {
                orca.tick();
                Ok(())
            })?,
            milliseconds(|| near.tick())?,
            milliseconds(|| far.tick())?,
            milliseconds(|| all.tick())?,
            milliseconds(|| tank.tick())?,
        ];
        if turn >= warm_up {
            times.iter_mut().zip(taken).for_each(|(times, taken)| times.push(taken));
            overlaps[0] += scene::overlapping(&orca.positions());
            overlaps[1] += scene::overlapping(&near.positions());
        }
    }

    let [baseline, near_ms, far_ms, all_ms, tank_ms] = times.map(|mut times| median(&mut times));
    let percent = |overlaps: usize| 100.0 * overlaps as f64 / (count * turns) as f64;
    let seconds = (warm_up + turns) as f32 * FRAMES as f32 * DT;
    let speed = progress(&near.positions(), count) / seconds;
    ensure!(speed > 0.3, "the crowd came on by only {speed} m/s");
    Ok(vec![
        Figure::new("dodgy_2d, 100,000", baseline, "ms"),
        Figure::new("mass, 100,000", near_ms, "ms"),
        Figure::new("mass, 100,000 / dodgy_2d", near_ms / baseline, "x").at_most(1.0 / 5.0),
        Figure::new("mass, 100,000 and a tank / without", tank_ms / near_ms, "x"),
        Figure::new("mass, 1,000,000", all_ms, "ms"),
        Figure::new("mass, an agent of 1,000,000 / of 100,000", all_ms / near_ms / 10.0, "x")
            .at_most(1.3),
        Figure::new("dodgy_2d, overlapping", percent(overlaps[0]), "%"),
        Figure::new("mass, overlapping", percent(overlaps[1]), "%"),
        Figure::new("mass, towards the goals", speed.into(), "m/s"),
        Figure::new("mass, 1,000,000 with LOD", far_ms, "ms"),
        Figure::new("mass, 1,000,000 with LOD / dodgy_2d", far_ms / baseline, "x").at_most(1.5),
        Figure::new("mass, 1,000,000 with LOD, resident", bytes, "bytes").at_most(400.0),
    ])
}

/// The mean time of a frame in one turn.
fn milliseconds(mut frame: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..FRAMES).try_for_each(|_| frame())?;
    Ok(start.elapsed().as_secs_f64() * 1e3 / f64::from(FRAMES))
}

/// The mean metres by which people have come nearer to their goals. Without LOD, rows keep their order.
fn progress(positions: &[mass_gameplay::glam::Vec2], count: usize) -> f32 {
    let pairs = scene::people(count).into_iter().zip(positions);
    let gains = pairs.map(|(it, &at)| f64::from(it.start.distance(it.goal) - at.distance(it.goal)));
    (gains.sum::<f64>() / count as f64) as f32
}
