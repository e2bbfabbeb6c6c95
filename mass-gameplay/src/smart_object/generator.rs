//! The generator that gives the places of free slots.

use serde::Deserialize;

use super::{SlotId, SlotStatus, SmartObjects};
use crate::setters::setters;
use crate::{Checks, Error, Generator, Points, Site};

/// The generator `at_smart_objects`: the place and the heading of each free slot. It needs a site in a
/// world, as a spawner has.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct AtSmartObjects {
    /// Only the slots with this activity.
    pub activity: Option<String>,
}

setters!(AtSmartObjects { activity: &str => Some });

impl Generator for AtSmartObjects {
    fn check(&self, checks: &mut Checks<'_>) {
        self.activity.iter().for_each(|it| _ = checks.seeks("activity", "activity", it));
    }

    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let Some(all) = site.world()?.subsystem::<SmartObjects>() else { return Ok(()) };
        let offers = |slot: SlotId, activity: &str| {
            all.definition(slot.object).is_some_and(|it| it.offers(slot.index, activity))
        };
        let wanted = all.slots().filter(|&slot| {
            all.status(slot) == Some(SlotStatus::Free)
                && self.activity.as_ref().is_none_or(|activity| offers(slot, activity))
        });
        points.extend(wanted.filter_map(|slot| all.place(slot)))
    }
}
