//! Reading and writing one value of one entity.

use std::sync::atomic::Ordering::Relaxed;

use crate::meta::{Element, TypeInfo, kind};
use crate::storage::Location;
use crate::{Entity, World};

impl World {
    /// Whether the entity is alive and has `T`.
    #[inline]
    pub fn has<T: Element<Kind: kind::OnEntity>>(&self, entity: Entity) -> bool {
        self.storage.slots.locate(entity).is_some_and(|at| self.has_at(at, TypeInfo::of::<T>()))
    }

    /// The entity's fragment, shared value or chunk fragment.
    #[inline]
    pub fn get<T: Element<Kind: kind::Readable>>(&self, entity: Entity) -> Option<&T> {
        self.get_at(self.storage.slots.locate(entity)?)
    }

    /// The entity's `T`, to write. A shared value changes for all who share it, and keeps the
    /// identity that it was interned with.
    #[inline]
    pub fn get_mut<T: Element<Kind: kind::Writable>>(&mut self, entity: Entity) -> Option<&mut T> {
        self.get_mut_at(entity, self.storage.slots.locate(entity)?)
    }

    #[inline(always)]
    pub(crate) fn has_at(&self, location: Location, info: &TypeInfo) -> bool {
        let archetype = self.storage.archetype(self.storage.chunk(location.chunk).archetype);
        self.storage.element(info.id).is_some_and(|element| archetype.has(element))
    }

    /// `location` is where a living entity is, as in the two below.
    #[inline(always)]
    pub(super) fn get_at<T: Element<Kind: kind::Readable>>(
        &self,
        location: Location,
    ) -> Option<&T> {
        // SAFETY: a live value of that type, which nothing writes while the world is borrowed.
        self.storage
            .value_at(location, TypeInfo::of::<T>())
            .map(|place| unsafe { &*place.data.cast() })
    }

    #[inline(always)]
    pub(super) fn get_mut_at<T: Element<Kind: kind::Writable>>(
        &mut self,
        entity: Entity,
        location: Location,
    ) -> Option<&mut T> {
        // SAFETY: a live value of that type, and the world is borrowed exclusively.
        self.lend(entity, location, TypeInfo::of::<T>()).map(|value| unsafe { &mut *value.cast() })
    }

    /// Where the entity's value is, after counting it as written.
    #[inline(always)]
    pub(crate) fn lend(
        &mut self,
        entity: Entity,
        location: Location,
        info: &TypeInfo,
    ) -> Option<*mut u8> {
        let place = self.storage.value_at(location, info)?;
        if let Some(watcher) = self.listeners.watcher(info) {
            // SAFETY: the world is borrowed exclusively, and the version below is a later tick.
            unsafe { watcher.settle(self, &|| self.storage.take_ticks(1)) };
            watcher.will_write_one(entity);
        }
        // SAFETY: the version of a live value; only a tag has none.
        if let Some(version) = unsafe { place.version.as_ref() } {
            version.store(self.storage.now(), Relaxed);
        }
        Some(place.data)
    }
}
