//! Running one processor without a simulation.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::observer::InstalledObservers;
use super::{Definition, Processor, Runner};
use crate::unwind::{FirstPanic, lock};
use crate::{Error, World};

/// The runners that `run` has made, so that their state lasts from call to call.
#[derive(Default)]
pub(super) struct KeptRunners(pub Mutex<Vec<Runner>>);

impl World {
    /// Runs one processor as a frame of its own, and flushes; for tests and tools.
    ///
    /// Its `Local`s, `Changed` filters and signals carry on from the last call. Its phase, order,
    /// flags and run condition are for a simulation, and do not apply. A `parallel` one uses the
    /// simulation's threads, or without one the current rayon pool.
    ///
    /// # Errors
    /// As [`Simulation::tick`](crate::Simulation::tick).
    pub fn run<P: Processor>(&mut self, dt: f32) -> Result<(), Error> {
        self.run_definition(P::__DEFINITION, dt)
    }

    fn run_definition(&mut self, definition: &'static Definition, dt: f32) -> Result<(), Error> {
        let kept = {
            let mut kept = lock(&self.extension_or(|_| KeptRunners::default()).0);
            let at =
                kept.iter().position(|runner| runner.definition.label.id == definition.label.id);
            at.map(|at| kept.swap_remove(at))
        };
        let mut runner = kept.map_or_else(|| Runner::new(definition), Ok)?;
        let mut panic = FirstPanic::default();
        let begun = runner.attach(self).and_then(|()| self.begin_frame(dt));
        if begun.is_ok() {
            panic.catch(|| self.run_and_flush(&mut runner));
            panic.catch(|| self.end_frame());
        }
        lock(&self.extension_or(|_| KeptRunners::default()).0).push(runner);
        panic.resume();
        begun.and_then(|()| self.faults().take())
    }

    /// The runner is attached. After a panic it has no commands left.
    pub(crate) fn run_and_flush(&mut self, runner: &mut Runner) {
        let (workers, tick) = (self.workers.clone(), self.storage.take_ticks(1));
        let mut panic = FirstPanic::default();
        panic.catch(|| runner.run_alone(self, &workers, tick));
        if panic.happened() {
            panic.merge(runner.commands.discard());
        }
        panic.resume();
        self.apply_buffer(&mut runner.commands);
        self.maintain();
    }
}

impl World {
    /// Visits the observers, and the processors that [`run`](Self::run) has run, each with its switch.
    pub(crate) fn each_runner(
        &self,
        visit: &mut dyn FnMut(&mut Runner, &mut bool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for (_, observer) in self.extension::<InstalledObservers>().into_iter().flat_map(|it| &it.0)
        {
            let mut enabled = observer.enabled.load(Relaxed);
            visit(&mut lock(&observer.runner), &mut enabled)?;
            observer.enabled.store(enabled, Relaxed);
        }
        let Some(kept) = self.extension::<KeptRunners>() else { return Ok(()) };
        lock(&kept.0).iter_mut().try_for_each(|runner| visit(runner, &mut true))
    }
}
