//! How a handle is saved.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Entity;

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

pub(super) const HANDLE: &str = "an entity's handle, such as \"7v1\"";

struct Handle;

impl de::Visitor<'_> for Handle {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HANDLE)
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
