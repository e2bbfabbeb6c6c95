//! The calls on shared values and their handles.

use crate::error::OrRaise;
use crate::meta::{Element, SharedFragment, TypeInfo, kind};
use crate::storage::SharedId;
use crate::{Entity, Error, Shared, World};

impl World {
    /// The handle of the value whose key equals that of `value`, which is interned if there is none.
    ///
    /// # Panics
    /// If `T` is limited to other contexts.
    #[track_caller]
    pub fn share<T: SharedFragment>(&mut self, value: T) -> Shared<T> {
        self.register_type(TypeInfo::of::<T>()).or_raise();
        let id = self.storage.intern(value);
        let handle = Shared::new(&self.storage, id);
        self.storage.dropped.drop_all();
        handle
    }

    /// The handle of the entity's shared value.
    pub fn shared_of<T: SharedFragment>(&self, entity: Entity) -> Option<Shared<T>> {
        let chunk = self.storage.chunk(self.storage.slots.locate(entity)?.chunk);
        let id = self.storage.shared_in(chunk, self.storage.element(TypeInfo::of::<T>().id)?)?;
        Some(Shared::new(&self.storage, id))
    }

    /// The distinct values of `T` that an entity or a handle holds.
    pub fn shared_values<T: SharedFragment>(&self) -> Vec<Shared<T>> {
        let (shared, element) =
            (&self.storage.shared, self.storage.element(TypeInfo::of::<T>().id));
        let held = |&id: &SharedId| {
            shared.has_token(id) || self.storage.chunks_sharing(id).next().is_some()
        };
        let ids = element.into_iter().flat_map(|element| shared.all_of(element));
        ids.filter(held).map(|id| Shared::new(&self.storage, id)).collect()
    }

    /// The entities that share the value.
    ///
    /// # Errors
    /// If the handle comes from another world.
    pub fn members<T: SharedFragment>(&self, handle: &Shared<T>) -> Result<Vec<Entity>, Error> {
        let chunks = self.storage.chunks_sharing(handle.id_in(&self.storage)?);
        Ok(chunks.flat_map(|chunk| chunk.entities()).copied().collect())
    }

    /// The value behind a handle.
    ///
    /// # Errors
    /// If the handle comes from another world.
    pub fn shared<T: SharedFragment>(&self, handle: &Shared<T>) -> Result<&T, Error> {
        Ok(&self.reader().shared(handle.id_in(&self.storage)?).typed()[0])
    }

    /// The value behind a handle, to edit it once for all who share it.
    ///
    /// # Errors
    /// If the handle comes from another world.
    pub fn shared_mut<T: SharedFragment + Element<Kind: kind::Writable>>(
        &mut self,
        handle: &Shared<T>,
    ) -> Result<&mut T, Error> {
        let id = handle.id_in(&self.storage)?;
        Ok(self.storage.shared_mut(id).downcast().expect("the handle has the value's type"))
    }
}
