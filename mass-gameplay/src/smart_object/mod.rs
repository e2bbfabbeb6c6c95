//! Smart objects: things with slots that agents search for, claim, use and release.
//!
//! Who holds which slot is written down in one place, [`SmartObjects`], and observers keep that in
//! step with the entities. So two agents cannot hold one slot, and no claim outlives either side.

mod definition;
mod generator;
mod registry;
mod saved;
mod tasks;
mod upkeep;

pub use definition::{Slot, SmartObjectTrait, SmartObjectUserTrait, UserFilter};
pub use generator::AtSmartObjects;
pub use registry::{ClaimError, SlotId, SlotStatus, SmartObjects};
pub use tasks::{ClaimSmartObject, FindSmartObject, FoundSlot, SlotUsed, UseSmartObject};
pub use upkeep::SlotLost;

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<SmartObjectTrait>()
        .entity_trait::<SmartObjectUserTrait>()
        .generator::<AtSmartObjects>("at_smart_objects")
        .task::<FindSmartObject>()
        .task::<ClaimSmartObject>()
        .task::<UseSmartObject>()
        .signal::<SlotLost>()
        .signal::<SlotUsed>()
}
