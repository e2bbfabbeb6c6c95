//! A frame that the host steps through.

use std::fmt;
use std::sync::Mutex;

use crate::unwind::{FirstPanic, lock};
use crate::{Error, Phase, Simulation, World};

/// A frame in progress. Dropping it ends the frame without the phases that have not run.
///
/// ```
/// use mass::prelude::*;
///
/// let mut sim = Simulation::builder().build()?;
/// let mut physics_steps = 0;
///
/// let mut frame = sim.begin_frame(1.0 / 60.0)?;
/// frame.run(Phase::StartPhysics)?;
/// frame.run_beside(Phase::DuringPhysics, || physics_steps += 1)?;
/// frame.finish()?;
/// assert_eq!((physics_steps, sim.world().time().frame()), (1, 1));
/// # Ok::<(), mass::Error>(())
/// ```
#[must_use = "no phase runs until `run` or `finish` is called"]
pub struct Frame<'s> {
    simulation: &'s mut Simulation,
    /// How many phases have run.
    done: usize,
}

impl<'s> Frame<'s> {
    pub(super) fn new(simulation: &'s mut Simulation) -> Self {
        Self { simulation, done: 0 }
    }

    /// The world, between two phases.
    pub fn world(&self) -> &World {
        &self.simulation.world
    }

    /// The world, to change between two phases.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.simulation.world
    }

    fn check(&self, phase: Phase) -> Result<(), Error> {
        if (phase as usize) < self.done {
            return Err(Error::PhasePassed { phase });
        }
        self.simulation.world.subsystems.check_thread()
    }

    /// Runs phases until `count` have run.
    fn run_until(&mut self, count: usize) {
        let Simulation { world, schedule, .. } = &mut *self.simulation;
        schedule.start_up(world);
        while self.done < count {
            self.done += 1;
            schedule.run_phase(world, Phase::ALL[self.done - 1]);
        }
    }

    /// Runs the phase, after any earlier ones that have not run.
    ///
    /// # Errors
    /// If the phase has run already, or with the faults so far, as [`Simulation::tick`].
    pub fn run(&mut self, phase: Phase) -> Result<(), Error> {
        self.check(phase)?;
        self.run_until(phase as usize + 1);
        self.simulation.schedule.conclude(&mut self.simulation.world)
    }

    /// As [`run`](Self::run), while another of the simulation's threads runs `host`, such as a
    /// physics step. If none is free, `host` runs after the phase.
    ///
    /// # Errors
    /// Only if the phase cannot run, and then neither does `host`. Other faults are kept for the
    /// next call, so that the result of `host` is not lost.
    pub fn run_beside<R: Send>(
        &mut self,
        phase: Phase,
        host: impl FnOnce() -> R + Send,
    ) -> Result<R, Error> {
        self.check(phase)?;
        self.run_until(phase as usize);
        let (host, result) = (Mutex::new(Some(host)), Mutex::new(None));
        let run_host = || {
            let host = lock(&host).take();
            if let Some(value) = host.map(|host| host()) {
                *lock(&result) = Some(value);
            }
        };
        self.simulation.workers.clone().share(&|_| run_host(), |job| {
            job.request_dedicated_helper();
            self.run_until(phase as usize + 1);
            run_host();
        });
        let result = lock(&result).take();
        Ok(result.expect("one of the two threads has run it"))
    }

    /// Runs the remaining phases, and ends the frame.
    ///
    /// # Errors
    /// As [`Simulation::tick`].
    pub fn finish(mut self) -> Result<(), Error> {
        self.simulation.world.subsystems.check_thread()?;
        self.run_until(Phase::ALL.len());
        self.simulation.schedule.conclude(&mut self.simulation.world)
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        panic.catch(|| self.simulation.world.end_frame());
        panic.resume_unless_unwinding();
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("next", &Phase::ALL.get(self.done)).finish_non_exhaustive()
    }
}
