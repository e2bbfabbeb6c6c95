//! A host that keeps its own loop and its own threads, and steps a simulation between its input,
//! its physics and its drawing.

use std::sync::Arc;

use anyhow::{Context, Result};
use mass::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const STEP: f32 = 1.0 / 64.0;

/// In metres.
#[derive(Fragment)]
struct Height(f32);

/// In metres a second.
#[derive(Fragment)]
struct Lift(f32);

/// From the host's input: the part of their lift that the balloons use.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Burner(f32);

/// From the host's physics, in metres.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Ceiling(f32);

#[processor(parallel, phase = DuringPhysics)]
fn rise(height: &mut Height, lift: &Lift, burner: &Burner, time: &Time) {
    height.0 += lift.0 * burner.0 * time.dt();
}

#[processor(parallel, phase = PostPhysics)]
fn bump(height: &mut Height, ceiling: &Ceiling) {
    height.0 = height.0.min(ceiling.0);
}

/// The host's own world: a roof whose panels sink.
struct Roof(Vec<f32>);

impl Roof {
    /// Gives the height of the lowest panel.
    fn step(&mut self, pool: &ThreadPool) -> f32 {
        pool.install(|| self.0.par_iter_mut().for_each(|panel| *panel -= STEP));
        self.0.iter().copied().fold(f32::INFINITY, f32::min)
    }
}

/// Runs for two seconds, and gives `draw` the world after each frame.
fn run(workers: usize, mut draw: impl FnMut(&World)) -> Result<()> {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(workers).build()?);
    let mut roof = Roof(vec![9.0, 5.0, 7.0]);
    let mut sim = Simulation::builder()
        .thread_pool(pool.clone()) // Mass starts no threads of its own.
        .subsystem(Burner(0.0))
        .subsystem(Ceiling(f32::INFINITY))
        .add::<rise>()
        .add::<bump>()
        .build()?;
    sim.world_mut().extend((0..20_000).map(|i| (Height(0.0), Lift((1 + i % 4) as f32))))?;

    for number in 0..128 {
        let key_is_down = number >= 64; // A game asks its window.
        sim.world_mut().subsystem_mut::<Burner>().context("no burner")?.0 = key_is_down.into();

        let mut frame = sim.begin_frame(STEP)?;
        frame.run(Phase::StartPhysics)?;
        let lowest = frame.run_beside(Phase::DuringPhysics, || roof.step(&pool))?;
        frame.world_mut().subsystem_mut::<Ceiling>().context("no ceiling")?.0 = lowest;
        frame.finish()?;

        draw(sim.world());
    }
    Ok(())
}

fn main() -> Result<()> {
    run(2, |world| {
        let frames = world.time().frame();
        if frames.is_multiple_of(16) {
            let top = world.query::<&Height>().iter().map(|it| it.0).fold(0.0, f32::max);
            println!("after {frames} frames the highest balloon is at {top} m");
        }
    })
}

#[test]
fn input_and_physics_count_in_their_own_frame_on_any_pool() -> Result<()> {
    for workers in [1, 3] {
        let mut last = Vec::new();
        run(workers, |world| last = world.query::<&Height>().iter().map(|it| it.0).collect())?;
        // One second of lift, under a roof that has sunk from 5 m to 3 m.
        assert_eq!(last, [1.0, 2.0, 3.0, 3.0].repeat(5000));
    }
    Ok(())
}
