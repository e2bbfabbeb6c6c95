//! A user's handle to an interned shared value.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{SharedId, Storage, Token};
use crate::Error;
use crate::meta::{SharedFragment, TypeInfo};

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
    /// The handle of a value that is a `T`.
    pub(crate) fn new(storage: &Storage, id: SharedId) -> Self {
        Self(storage.shared.token(id), PhantomData)
    }

    pub(crate) fn id_in(&self, storage: &Storage) -> Result<SharedId, Error> {
        storage.shared.redeem(&self.0, TypeInfo::of::<T>())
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
