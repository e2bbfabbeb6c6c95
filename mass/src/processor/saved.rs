//! What snapshots need of processors: the state that they keep from run to run.

use super::{Definition, Runner};
use crate::meta::Serialisers;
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
    /// Visits the observers, and the processors that [`run`](Self::run) has run.
    pub(crate) fn each_runner(
        &self,
        visit: &mut dyn FnMut(&mut Runner) -> Result<(), Error>,
    ) -> Result<(), Error> {
        use crate::unwind::lock;
        if let Some(installed) = self.extension::<super::observer::InstalledObservers>() {
            installed.0.iter().try_for_each(|(_, observer)| visit(&mut lock(&observer.runner)))?;
        }
        self.extension::<super::run::KeptRunners>()
            .map_or(Ok(()), |kept| lock(&kept.0).iter_mut().try_for_each(visit))
    }
}
