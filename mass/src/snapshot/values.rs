//! The values that snapshots leave out.

use std::ops::{Deref, DerefMut};

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Scratch;

/// A value that snapshots and checkpoints leave out, for a `Local` or a field that is only a cache.
/// It comes back as its default, and so does a clone of it.
#[derive(Debug, Default)]
pub struct Transient<T>(pub T);

impl<T> Deref for Transient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Transient<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

macro_rules! left_out {
    ($($name:ident)*) => {$(
        impl<T: Default> Clone for $name<T> {
            fn clone(&self) -> Self {
                Self::default()
            }
        }

        impl<T> Serialize for $name<T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bool(false)
            }
        }

        impl<'de, T: Default> Deserialize<'de> for $name<T> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                // Asking for an ignored value would have the load report it as lost.
                deserializer.deserialize_any(IgnoredAny).map(|_| Self::default())
            }
        }
    )*};
}

left_out!(Transient Scratch);
