//! Changing what one entity has.

use crate::meta::Tag;
use crate::storage::{Bundle, EditSpec, Edits, Single, Values};
use crate::{Entity, Error, World};

impl World {
    /// Adds each part of the bundle to the entity, or overwrites the one that it has. Inserting a
    /// shared fragment switches the entity to that value.
    ///
    /// # Errors
    /// If the entity is not alive, or as [`try_spawn`](Self::try_spawn). Nothing changes then.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        // SAFETY: an edit that adds `B`.
        unsafe { self.edit_by(entity, Edits::<B>::INSERT, &mut Single::new(bundle).values()) }
    }

    /// Adds the parts of the bundle that the entity lacks, and drops the others.
    ///
    /// # Errors
    /// As [`insert`](Self::insert).
    pub fn insert_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        // SAFETY: an edit that adds `B`.
        unsafe {
            self.edit_by(entity, Edits::<B>::INSERT_IF_ABSENT, &mut Single::new(bundle).values())
        }
    }

    /// Overwrites the parts of the bundle that the entity has, and drops the others.
    ///
    /// # Errors
    /// As [`insert`](Self::insert).
    pub fn set<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        // SAFETY: an edit that adds `B`.
        unsafe { self.edit_by(entity, Edits::<B>::SET, &mut Single::new(bundle).values()) }
    }

    /// Takes the types of `B` from the entity. Those that it lacks are skipped.
    ///
    /// # Errors
    /// If the entity is not alive, or `B` names a type twice.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        // SAFETY: the edit brings no values.
        unsafe { self.edit_by(entity, Edits::<(), B>::INSERT, &mut Values::none()) }
    }

    /// Replaces the tag `From` by `To`, in one move. Does nothing if the entity lacks `From`.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn swap_tags<From: Tag, To: Tag>(&mut self, entity: Entity) -> Result<(), Error> {
        // SAFETY: the edit brings no values.
        unsafe { self.edit_by(entity, Edits::<To, From>::SWAP, &mut Values::none()) }
    }

    /// # Safety
    /// `values` has one valid bundle of the edit.
    #[inline(always)]
    unsafe fn edit_by(
        &mut self,
        entity: Entity,
        spec: &EditSpec,
        values: &mut Values<'_>,
    ) -> Result<(), Error> {
        let edit = self.edit_for(spec)?;
        // SAFETY: the caller's promise.
        unsafe { self.edit_one(entity, edit, values) }
    }
}
