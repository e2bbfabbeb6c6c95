//! What snapshots need of processors: the state that they keep from run to run.

use super::Definition;
use crate::meta::Serialisers;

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
