//! The structure of a storage as plain data. These types are part of the format of snapshots.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Tick;
use crate::Entity;

#[derive(Serialize, Deserialize)]
pub(crate) struct SlotsImage {
    pub context: u8,
    pub first_index: u32,
    /// By slot: the serial of its entity, or of its next one.
    pub serials: Vec<u32>,
    /// The last is used first. A slot that is not free, reserved or in a chunk has retired.
    pub free: Vec<u32>,
    pub reserved: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ArchetypeImage {
    pub family: usize,
    /// Positions among the image's types.
    pub types: Vec<usize>,
    pub partitions: Vec<PartitionImage>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PartitionImage {
    /// For each shared fragment among the archetype's types, a position among its values.
    #[serde(with = "list")]
    pub shared: SmallVec<[usize; 2]>,
    /// Its place in the queue for the next tidy-up.
    pub untidy: Option<usize>,
    #[serde(with = "list")]
    pub chunks: SmallVec<[ChunkImage; 1]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ChunkImage {
    #[serde(with = "list")]
    pub entities: SmallVec<[Entity; 12]>,
    /// When each of the archetype's types was last written.
    #[serde(with = "list")]
    pub versions: SmallVec<[Tick; 4]>,
    /// Its place among the partition's chunks that have room.
    pub open: Option<u32>,
}

/// A short list is written as a `Vec` is, whose reader does not believe a file's word for its length.
mod list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(
        list: &[T],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        list.serialize(serializer)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, L: From<Vec<T>>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<L, D::Error> {
        Vec::deserialize(deserializer).map(L::from)
    }
}
