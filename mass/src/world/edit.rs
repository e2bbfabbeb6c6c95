//! Changing what one entity has.

use crate::meta::Tag;
use crate::storage::{Batch, Bundle, EditSpec, Edits, Single};
use crate::{Entity, Error, World};

impl World {
    /// Adds each part of the bundle to the entity, or overwrites the one that it has. Inserting a
    /// shared fragment switches the entity to that value.
    ///
    /// # Errors
    /// If the entity is not alive, or as [`try_spawn`](Self::try_spawn). Nothing changes then.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        self.edit_with(entity, Edits::<B>::INSERT, &mut Single::new(bundle))
    }

    /// Adds the parts of the bundle that the entity lacks, and drops the others.
    ///
    /// # Errors
    /// As [`insert`](Self::insert).
    pub fn insert_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        self.edit_with(entity, Edits::<B>::INSERT_IF_ABSENT, &mut Single::new(bundle))
    }

    /// Overwrites the parts of the bundle that the entity has, and drops the others.
    ///
    /// # Errors
    /// As [`insert`](Self::insert).
    pub fn set<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        self.edit_with(entity, Edits::<B>::SET, &mut Single::new(bundle))
    }

    /// Takes the types of `B` from the entity. Those that it lacks are skipped.
    ///
    /// # Errors
    /// If the entity is not alive, or `B` names a type twice.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        let edit = self.edit_for(Edits::<(), B>::INSERT)?;
        self.edit_entity(entity, Batch::without_values(edit))
    }

    /// Replaces the tag `From` by `To`, in one move. Does nothing if the entity lacks `From`.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn swap_tags<From: Tag, To: Tag>(&mut self, entity: Entity) -> Result<(), Error> {
        let edit = self.edit_for(Edits::<To, From>::SWAP)?;
        self.edit_entity(entity, Batch::without_values(edit))
    }

    #[inline(always)]
    fn edit_with<B: Bundle>(
        &mut self,
        entity: Entity,
        spec: &EditSpec,
        bundle: &mut Single<B>,
    ) -> Result<(), Error> {
        let edit = self.edit_for(spec)?;
        self.edit_entity(entity, Batch::one(edit, bundle))
    }

    /// Applies a batch of one as a direct call.
    #[inline(always)]
    pub(crate) fn edit_entity(
        &mut self,
        entity: Entity,
        mut batch: Batch<'_>,
    ) -> Result<(), Error> {
        #[inline(never)]
        fn general(world: &mut World, entity: Entity, mut batch: Batch<'_>) -> Result<(), Error> {
            world.edit_one(entity, &mut batch, None)?;
            world.finish_change();
            Ok(())
        }
        if self.try_edit_plain(entity, &mut batch) { Ok(()) } else { general(self, entity, batch) }
    }
}
