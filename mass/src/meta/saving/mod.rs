//! How the values of a type are copied, cloned or encoded, for snapshots and for replication.

mod codec;
mod deserializer;
mod entity;
mod json;
mod serialisers;
mod survey;
mod wire;

pub(crate) use codec::{Decoder, parse, unreadable};
pub(crate) use deserializer::{Seed, Slot};
pub use serialisers::{DeclaredType, Serialisers, SerialisersFallback, SerialisersOf};
pub use wire::{Wire, decode, encode, encoded_layout};

use super::TypeInfo;

/// How a snapshot is written. Loading tells the two apart by itself.
///
/// - A file holds at most 4 GiB, compressed or not, and a binary file can inflate to 1,000 times
///   its size. Saving a value nested 128 or more levels deep is an error, as is checkpointing one
///   whose type lacks `Clone`. A checksum allows a few times that depth.
/// - Neither format can tell `Some(None)` or `Some(())` from `None`, so saving one is an error. A
///   checksum tells them apart.
/// - JSON cannot hold NaN, an infinity, or a map with compound keys; saving one is an error. A JSON
///   file has no integrity check, so any valid edit by hand will load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnapshotFormat {
    /// Compact, with a checksum.
    Binary,
    /// For people and for other tools. It cannot hold NaN, an infinity, or a map with compound keys.
    Json,
}

impl TypeInfo {
    /// Its name in a snapshot, then its aliases.
    pub(crate) fn saved_names(&self) -> impl Iterator<Item = String> {
        let (own, saving) = (self.name(), self.declaration.saving);
        let arguments = own.find('<').map_or(String::new(), |at| own[at..].to_owned());
        let first = saving.name.unwrap_or(self.declaration.name);
        let given = std::iter::once(first).chain(saving.aliases.iter().copied());
        given.map(move |name| format!("{name}{arguments}"))
    }
}
