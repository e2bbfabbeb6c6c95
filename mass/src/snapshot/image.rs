//! Everything that decides how a run goes on, as plain data. These types are the file format.
//!
//! Ticks count from the world's last load, so that rolling back again and again never inflates them.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::change::Latecomers;
use crate::meta::AnyVec;
use crate::relation::LinkNodes;
use crate::storage::{ArchetypeImage, KeyBytes, SharedId, SlotsImage, Tick};
use crate::{Entity, SnapshotFormat, TypeInfo};

#[derive(Serialize, Deserialize)]
pub(super) struct Image {
    /// The version of the format. JSON has no header to hold it.
    pub mass_snapshot: u32,
    pub context: Option<String>,
    pub seed: u64,
    /// The last `dt`, the seconds elapsed, and the frames ended.
    pub time: (f32, f64, u64),
    pub tick: Tick,
    pub skipped_commands: u64,
    pub slots: SlotsImage,
    /// The first has no name.
    pub families: Vec<FamilyImage>,
    /// In the order of iteration. The first is the empty one of the first family.
    pub archetypes: Vec<ArchetypeImage>,
    pub types: Vec<TypeImage>,
    pub subsystems: Vec<TypeImage>,
    pub signals: Vec<SignalImage>,
    pub relations: Vec<RelationImage>,
    pub processors: Vec<ProcessorImage>,
    /// How many start-up processors have run; only in the image of a simulation.
    pub started: Option<usize>,
    /// Whether it is a checkpoint. That never leaves the process, so the slow checks of a file are spared.
    #[serde(skip)]
    pub is_checkpoint: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FamilyImage {
    pub name: Option<String>,
    pub chunk_bytes: usize,
    /// The toggles that new entities of its first archetype start with, as positions among the types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub toggles: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TypeImage {
    pub name: String,
    pub kind: String,
    /// In the order of iteration: one a row, one a chunk, or one for each distinct shared value.
    pub values: Stored,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<SharedImage>,
    /// For a toggle, the entities that have it, in the order of iteration.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<Entity>,
    /// For a toggle, the entities whose flip in place has not reached the observers and groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flipped: Vec<Entity>,
    /// For a tracked fragment, two for each value: when it was added, and when it last changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ticks: Vec<Tick>,
    /// For each primary index of a fragment, who repeats a key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub latecomers: Vec<Latecomers>,
    /// Within one program, the type itself.
    #[serde(skip)]
    pub info: Option<&'static TypeInfo>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SharedImage {
    pub version: Tick,
    /// The key that it was interned with, if a write has changed the value's own since.
    pub key: Option<Vec<u8>>,
    /// In a checkpoint instead: the key that it was interned with, and its id.
    #[serde(skip)]
    pub interned: Option<(KeyBytes, SharedId)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SignalImage {
    /// The values of those that were sent, then of the delayed ones.
    pub signals: TypeImage,
    pub targets: Vec<Option<Entity>>,
    /// When each delayed one is due, in order.
    pub due: Vec<f64>,
    /// How many were sent before the last frame ended.
    pub old: usize,
    /// And before the frame before it did.
    #[serde(default)]
    pub older: usize,
    /// How many every receiver has read. They are there for receivers that are yet to come.
    #[serde(default)]
    pub read: usize,
}

impl Image {
    /// The entities of the archetypes that have one of the types, each with the tick of that type's last
    /// write in its chunk. The archetypes have been checked.
    pub fn rows_with(&self, at: usize) -> impl Iterator<Item = (Entity, Tick)> {
        let having = self
            .archetypes
            .iter()
            .filter_map(move |it| Some((it, it.types.binary_search(&at).ok()?)));
        having.flat_map(|(archetype, nth)| {
            let chunks = archetype.partitions.iter().flat_map(|partition| &partition.chunks);
            chunks.flat_map(move |chunk| {
                chunk.entities.iter().map(move |&entity| (entity, chunk.versions[nth]))
            })
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct RelationImage {
    pub name: String,
    /// Sources and their targets; the sources of one target in the order of linking.
    pub links: Vec<(Entity, Entity)>,
    /// In a checkpoint instead: the table as it is.
    #[serde(skip)]
    pub nodes: Option<LinkNodes>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProcessorImage {
    pub name: String,
    pub enabled: bool,
    pub last_run: Tick,
    pub locals: Vec<Stored>,
    /// For each parameter that receives signals, how many it has not read.
    pub unread: Vec<u64>,
}

/// A list of values of one type.
pub(super) enum Stored {
    /// There are none, or the type is transient.
    Nothing,
    Values(AnyVec),
    Encoded(SnapshotFormat, Vec<u8>),
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nothing => serializer.serialize_none(),
            Self::Encoded(SnapshotFormat::Binary, bytes) => serializer.serialize_bytes(bytes),
            Self::Encoded(SnapshotFormat::Json, text) => serde_json::from_slice::<&RawValue>(text)
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Self::Values(..) => Err(ser::Error::custom("a checkpoint stays in memory")),
        }
    }
}

struct Bytes;

impl de::Visitor<'_> for Bytes {
    type Value = Stored;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("encoded values")
    }

    fn visit_unit<E>(self) -> Result<Stored, E> {
        Ok(Stored::Nothing)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Stored, E> {
        Ok(Stored::Encoded(SnapshotFormat::Binary, bytes.to_vec()))
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return deserializer.deserialize_any(Bytes);
        }
        let text = Option::<Box<RawValue>>::deserialize(deserializer)?;
        Ok(text
            .map_or(Self::Nothing, |text| Self::Encoded(SnapshotFormat::Json, text.get().into())))
    }
}
