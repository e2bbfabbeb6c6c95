//! Handles that exist before their entities.

use std::fmt;

use crate::processor::world_param;
use crate::requirement::{Access, Usage};
use crate::storage::{ArchetypeId, Bundle, Edits, Single};
use crate::{Entity, Error, Subsystem, TypeInfo, World};

/// What a handle names in a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// A living entity.
    Alive,
    /// An entity that waits to be built.
    Reserved,
    /// Nothing: it was destroyed or released, or never came from this world.
    Dead,
}

/// A parameter that reserves handles. Processors that take it run one after the other, so each gets
/// the same handles on any thread count. Build the entities with [`Commands::build`](crate::Commands::build).
pub struct Reserve<'w>(&'w World);

/// Stands for the supply of handles in the scheduler's graph.
#[derive(Subsystem)]
struct Handles;

world_param!([] Reserve<'_> => Reserve<'a>, "`Reserve`", false, Access::Uses(TypeInfo::of::<Handles>(), Usage::Write), Reserve);

impl Reserve<'_> {
    /// A handle that stays reserved until it is built or released.
    pub fn reserve(&mut self) -> Entity {
        self.0.storage.slots.promise()
    }
}

impl fmt::Debug for Reserve<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reserve")
    }
}

impl World {
    /// A handle that stays reserved until it is built or released.
    pub fn reserve(&mut self) -> Entity {
        self.storage.slots.reserve()
    }

    /// Whether the handle is alive, reserved or dead.
    pub fn status(&self, entity: Entity) -> Status {
        if self.contains(entity) {
            Status::Alive
        } else if self.storage.slots.is_reserved(entity) {
            Status::Reserved
        } else {
            Status::Dead
        }
    }

    /// Makes the entity of a reserved handle from a bundle.
    ///
    /// # Errors
    /// If the handle is not reserved, or as [`try_spawn`](Self::try_spawn).
    pub fn build<B: Bundle>(&mut self, reserved: Entity, bundle: B) -> Result<(), Error> {
        let mut bundle = Single::new(bundle);
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        self.check_reserved(reserved)?;
        // SAFETY: the edit is the one that inserts `B`, and the handle is reserved.
        unsafe { self.spawn_one(ArchetypeId::EMPTY, edit, &mut bundle.values(), Some(reserved)) }
            .map(drop)
    }

    /// Gives up a reserved handle, which is dead from then on.
    ///
    /// # Errors
    /// If the handle is not reserved.
    pub fn release(&mut self, reserved: Entity) -> Result<(), Error> {
        self.check_reserved(reserved)?;
        self.storage.slots.release(reserved);
        Ok(())
    }

    pub(crate) fn check_reserved(&mut self, entity: Entity) -> Result<(), Error> {
        self.storage.slots.keep_promises();
        if self.storage.slots.is_reserved(entity) {
            Ok(())
        } else {
            Err(Error::NotReserved { entity })
        }
    }
}
