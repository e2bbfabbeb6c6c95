//! Reading and writing one value of one entity.

use crate::meta::{Element, TypeInfo, kind};
use crate::storage::Location;
use crate::{Entity, World};

impl World {
    /// Whether the entity is alive and has `T`.
    #[inline]
    pub fn has<T: Element<Kind: kind::OnEntity>>(&self, entity: Entity) -> bool {
        self.storage
            .slots
            .locate(entity)
            .is_some_and(|at| self.storage.has_at(at, TypeInfo::of::<T>()))
    }

    /// The entity's fragment, shared value or chunk fragment.
    #[inline]
    pub fn get<T: Element<Kind: kind::Readable>>(&self, entity: Entity) -> Option<&T> {
        self.reader().value(self.storage.slots.locate(entity)?, TypeInfo::of::<T>())?.downcast()
    }

    /// The entity's `T`, to write. A shared value changes for all who share it, and keeps the
    /// identity that it was interned with.
    #[inline]
    pub fn get_mut<T: Element<Kind: kind::Writable>>(&mut self, entity: Entity) -> Option<&mut T> {
        self.get_mut_at(entity, self.storage.slots.locate(entity)?)
    }

    /// `location` is where the living entity is.
    #[inline(always)]
    pub(super) fn get_mut_at<T: Element<Kind: kind::Writable>>(
        &mut self,
        entity: Entity,
        location: Location,
    ) -> Option<&mut T> {
        self.value_mut(entity, location, TypeInfo::of::<T>())?.downcast()
    }
}
