//! What snapshots need of processors: the state that they keep from run to run.

use std::sync::atomic::Ordering::Relaxed;

use super::observer::InstalledObservers;
use super::run::KeptRunners;
use super::{Definition, Runner};
use crate::meta::Serialisers;
use crate::unwind::lock;
use crate::{Error, World};

impl Definition {
    /// How its `Local` of the type that `bare` names can be saved.
    pub(crate) fn local_serialisers(&self, bare: Serialisers) -> Serialisers {
        let mut found = bare;
        let mut visit = |it: Serialisers| found = if it.id() == bare.id() { it } else { found };
        (self.options.locals)(&mut visit);
        (self.locals)(&mut visit);
        found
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
