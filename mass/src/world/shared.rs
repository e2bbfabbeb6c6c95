//! Handles to shared values.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::OrRaise;
use crate::meta::{Element, SharedFragment, TypeInfo, kind};
use crate::storage::{Bundle, Form, Part, SharedId, Storage, Token};
use crate::{Entity, Error, World};

/// A handle to an interned shared value, which it keeps alive. In a bundle it stands for the value,
/// and saves hashing the key.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(SharedFragment)]
/// struct Team {
///     #[mass(key)]
///     id: u8,
///     #[mass(skip)]
///     score: u32,
/// }
///
/// let mut world = World::new();
/// let red = world.share(Team { id: 1, score: 0 });
/// let player = world.spawn(red.clone());
/// world.shared_mut(&red)?.score += 3;
/// assert_eq!(world.get::<Team>(player).unwrap().score, 3);
/// assert_eq!(world.members(&red)?, [player]);
/// # Ok::<(), mass::Error>(())
/// ```
#[repr(transparent)]
pub struct Shared<T>(Arc<Token>, PhantomData<fn(T) -> T>);

impl<T: SharedFragment> Shared<T> {
    pub(crate) fn id_in(&self, storage: &Storage) -> Result<SharedId, Error> {
        storage
            .shared
            .redeem(&self.0)
            .ok_or_else(|| Error::ForeignShared { name: TypeInfo::of::<T>().name() })
    }
}

// SAFETY: the one part is the token, which is all of the handle.
#[diagnostic::do_not_recommend]
unsafe impl<T: SharedFragment> Bundle for Shared<T> {
    fn __parts(offset: usize, visit: &mut impl FnMut(Part)) {
        visit(Part { info: TypeInfo::of::<T>(), offset, form: Form::Handle });
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T: SharedFragment> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shared<{}>", TypeInfo::of::<T>().name())
    }
}

impl World {
    /// The handle of the value whose key equals that of `value`, which is interned if there is none.
    ///
    /// # Panics
    /// If `T` is limited to other contexts.
    #[track_caller]
    pub fn share<T: SharedFragment>(&mut self, value: T) -> Shared<T> {
        let info = TypeInfo::of::<T>();
        self.meet(info).or_raise();
        let element = self.storage.register(info);
        let Storage { shared, graveyard, .. } = &mut self.storage;
        // SAFETY: a `T`, which is only read for its key and then handed over.
        let id = unsafe {
            let id = shared.place_for(element, info, (&raw const value).cast());
            let value = ManuallyDrop::new(value);
            shared.fill(id, (&raw const value).cast(), graveyard);
            id
        };
        let handle = Shared(shared.token(id), PhantomData);
        graveyard.bury();
        handle
    }

    /// The handle of the entity's shared value.
    pub fn shared_of<T: SharedFragment>(&self, entity: Entity) -> Option<Shared<T>> {
        let chunk = self.storage.chunk(self.storage.slots.locate(entity)?.chunk);
        let id = self.storage.shared_in(chunk, self.storage.element(TypeInfo::of::<T>().id)?)?;
        Some(Shared(self.storage.shared.token(id), PhantomData))
    }

    /// The distinct values of `T` that an entity or a handle holds.
    pub fn shared_values<T: SharedFragment>(&self) -> Vec<Shared<T>> {
        let (shared, element) =
            (&self.storage.shared, self.storage.element(TypeInfo::of::<T>().id));
        let held = |&id: &SharedId| {
            shared.has_token(id) || self.storage.chunks_sharing(id).next().is_some()
        };
        let ids = element.into_iter().flat_map(|element| shared.all_of(element));
        ids.filter(held).map(|id| Shared(shared.token(id), PhantomData)).collect()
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
        let value = self.storage.shared.get(handle.id_in(&self.storage)?);
        // SAFETY: a handle is only made for a filled `T`, which nothing writes under `&World`.
        Ok(unsafe { &*value.data().cast() })
    }

    /// The value behind a handle, to edit it once for all who share it.
    ///
    /// # Errors
    /// If the handle comes from another world.
    pub fn shared_mut<T: SharedFragment + Element<Kind: kind::Writable>>(
        &mut self,
        handle: &Shared<T>,
    ) -> Result<&mut T, Error> {
        let value = self.storage.shared.get(handle.id_in(&self.storage)?);
        value.version().store(self.storage.now(), Relaxed);
        // SAFETY: a handle is only made for a filled `T`, and the world is borrowed exclusively.
        Ok(unsafe { &mut *value.data().cast() })
    }
}
