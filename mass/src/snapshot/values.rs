//! How the crate's own value types are saved.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Entity, Scratch};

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
                IgnoredAny::deserialize(deserializer).map(|_| Self::default())
            }
        }
    )*};
}

left_out!(Transient Scratch);

/// As [`to_bits`](Entity::to_bits), or in a readable format as `Display` prints it: `7v1`.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.to_bits())
        }
    }
}

struct Handle;

impl de::Visitor<'_> for Handle {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity's handle, such as \"7v1\"")
    }

    fn visit_u64<E: de::Error>(self, bits: u64) -> Result<Entity, E> {
        Entity::from_bits(bits)
            .ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(bits), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entity, E> {
        text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Inside an untagged enum, serde calls every format readable.
        let read = if deserializer.is_human_readable() {
            deserializer.deserialize_any(Handle)
        } else {
            deserializer.deserialize_u64(Handle)
        };
        read.map(super::wire::translated)
    }
}
