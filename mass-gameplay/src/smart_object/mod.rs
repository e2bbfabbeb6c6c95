//! Smart objects: things with slots that agents search for, claim, use and release.
//!
//! The [`SmartObjectTrait`] gives an entity, such as a bench, its [`Slot`]s and says what can be done
//! at them. The [`SmartObjectUserTrait`] lets an agent claim one. The subsystem [`SmartObjects`] does
//! the searching and knows who holds what. A slot has one holder at a time, and is freed when the
//! holder or the object is destroyed.
//!
//! ```toml
//! smart_object = { activities = ["sit"], use_time = 20 }
//! ```
//!
//! In a [state tree](crate::state_tree), the tasks [`FindSmartObject`], [`ClaimSmartObject`] and
//! [`UseSmartObject`] do all of it, and the signals [`SlotUsed`] and [`SlotLost`] tell how it ended.
//! The example `park` is a whole program. The manual's page is
//! `docs/topics/gameplay/smart-objects.md`.

// Who holds which slot is written down in one place, `SmartObjects`, and observers keep that in
// step with the entities. So two agents cannot hold one slot, and no claim outlives either side.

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
