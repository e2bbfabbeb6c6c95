//! Where entities and their values live. Knows nothing of queries, observers or processors.
//!
//! An archetype is a set of types. Its entities are split into partitions by their shared values,
//! and each partition owns chunks. Between any two calls every living entity has exactly one row,
//! its slot points at that row, and all its values are initialised. Only `transfer` writes rows, and no
//! user code runs in the middle of it, so a panic always finds the storage whole.
//!
//! - A **chunk** is one block: handles, a change version for each column, and columns aligned to 64
//!   bytes. Rows are dense, and a hole is filled by the last row. A partition's first chunk grows
//!   through size classes, so a rare combination costs little.
//! - A **table** is the layout of all archetypes that differ only in tags. A slot names a chunk and
//!   not an archetype, so a tag change on a whole chunk is one relink.
//! - **Hidden columns** are kept beside the chunks, and follow each transfer: a mask for each
//!   toggle, and the ticks and copies of each tracked fragment. A world without those has none. A
//!   query that names one cuts each chunk into **runs** of matching rows.
//! - An **edit** is a cached change of composition, with one edge for each archetype that it has
//!   been applied to.
//! - A **batch** is an edit with its bundles. That they fit each other is checked where it is made,
//!   so the code that passes it along is safe.
//! - The **epoch** changes whenever a chunk appears, goes or moves. A query's cached pointers hold
//!   for one epoch of one world. The storage remembers which chunk each of the last epochs changed,
//!   so a query ignores other archetypes, and one that only looks up mends single entries.
//! - Tables by slot (links, indexes, the order of commands) are **paged**, and have memory only
//!   where they are used.
//! - A flush merges sparse chunks and frees unused shared values. Empty chunks go to a pool of at
//!   most 32 MiB.

mod access;
mod archetype;
#[cfg(debug_assertions)]
mod audit;
mod batch;
mod bundle;
mod chunk;
mod column;
mod columns;
mod drop_queue;
mod dynamic;
mod edit;
mod epoch;
mod handle;
mod hidden;
#[cfg(feature = "serde")]
mod image;
mod layout;
#[cfg(feature = "serde")]
mod load;
mod pool;
mod room;
mod rows;
mod shared;
mod shrink;
mod slots;
mod tidy;
mod transfer;

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) use access::{FragmentReader, Place, ValueReader};
pub(crate) use archetype::Archetype;
pub(crate) use batch::{Batch, PartRef, Single};
pub use bundle::{Bundle, Part};
pub(crate) use bundle::{Form, parts_of};
pub(crate) use chunk::{Chunk, Tick};
pub use columns::Columns;
pub(crate) use columns::Slices;
pub(crate) use dynamic::DynamicBundles;
pub(crate) use edit::{EditSpec, Edits, KnownEdit, Mode};
pub use handle::Shared;
pub(crate) use hidden::{MAX_TOGGLES, RowTicks, ToggleId, ToggleSet};
#[cfg(feature = "serde")]
pub(crate) use image::{ArchetypeImage, ChunkImage, PartitionImage, SlotsImage};
pub(crate) use layout::{CHUNK_BYTES, DEFAULT_CHUNK_BYTES};
#[cfg(feature = "serde")]
pub(crate) use load::{LoadPlan, LoadedType, LoadedValues};
pub(crate) use rows::{RowRange, Rows};
#[cfg(feature = "serde")]
pub(crate) use shared::KeyBytes;
pub(crate) use shared::Token;
pub(crate) use slots::Slots;
pub(crate) use transfer::{NewEntity, Taken};

use crate::meta::{KeyMap, TypeInfo, TypeMap};
use crate::unwind::FirstPanic;

macro_rules! ids {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(ElementId FamilyId TableId ArchetypeId PartitionId ChunkId SharedId EditId EdgeId);

impl ArchetypeId {
    /// The unnamed archetype without types, where spawning starts.
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub chunk: ChunkId,
    pub row: u32,
}

#[derive(Default)]
pub(crate) struct Storage {
    /// Unique in the process. Whatever keeps ids or pointers keeps it, to notice another storage.
    id: u64,
    pub slots: Slots,
    pub shared: shared::SharedValues,
    pub dropped: drop_queue::DropQueue,
    elements: Vec<&'static TypeInfo>,
    element_ids: TypeMap<ElementId>,
    /// By element.
    toggle_ids: Vec<Option<ToggleId>>,
    hidden: hidden::HiddenColumns,
    families: Vec<archetype::Family>,
    archetypes: Vec<Archetype>,
    /// By element, those that have it, in order.
    archetypes_with: Vec<Vec<ArchetypeId>>,
    archetype_ids: KeyMap<(FamilyId, Box<[ElementId]>), ArchetypeId>,
    tables: Vec<layout::Table>,
    table_ids: KeyMap<(usize, Box<[ElementId]>), TableId>,
    partitions: Vec<archetype::Partition>,
    /// Those with shared values that are not the home of one.
    partition_ids: KeyMap<Vec<u32>, PartitionId>,
    free_partitions: Vec<PartitionId>,
    untidy: Vec<PartitionId>,
    chunks: Vec<Chunk>,
    free_chunks: Vec<ChunkId>,
    pool: pool::Pool,
    edits: Vec<edit::Edit>,
    edit_ids: KeyMap<edit::EditKey, EditId>,
    typed_edits: TypeMap<EditId>,
    edges: Vec<edit::ArchetypeEdge>,
    /// Changes whenever a chunk appears, goes, moves or changes its place in the iteration order.
    epoch: u64,
    changes: epoch::ChunkChanges,
    /// Changes whenever a chunk gains or loses its room, and at each tidy-up.
    reshuffles: u64,
    /// Changes whenever a transfer is planned or committed.
    transfers: u64,
    /// What a direct write counts as: later than every run and every cursor so far.
    tick: AtomicU64,
    /// The tick at the last load.
    pub first_tick: Tick,
    /// Whether anything has ever asked what has changed since some tick.
    watched: AtomicBool,
    /// Changes when a load makes the archetypes anew.
    pub generation: u64,
    #[cfg(debug_assertions)]
    audit: audit::Audit,

    // Scratch space, kept so that a steady frame allocates nothing.
    partition_key: Vec<u32>,
    brought: Vec<SharedId>,
    holes: column::HoleScratch,
    copies: transfer::DeferredCopies,
    offsets: Vec<usize>,
    sorted: Vec<ChunkId>,
}

impl Storage {
    pub fn new(slots: Slots, chunk_bytes: usize) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut storage = Self::default();
        storage.id = NEXT_ID.fetch_add(1, Relaxed);
        (storage.slots, storage.epoch, storage.tick) = (slots, 1, AtomicU64::new(1));
        let unnamed = storage.add_family(None, chunk_bytes, ToggleSet::default());
        storage.archetype_with(unnamed, Vec::new());
        storage
    }

    /// Never zero.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub fn now(&self) -> Tick {
        self.tick.load(Relaxed)
    }

    /// Must precede the first tick that is kept to compare versions with. Until then a row that
    /// moves need not take its versions along.
    pub fn watch(&self) {
        self.watched.store(true, Relaxed);
    }

    /// What a loop stamps on the columns that it writes at `tick`: zero, for nothing, until then.
    #[inline(always)]
    pub fn stamp(&self, tick: Tick) -> Tick {
        if self.watched.load(Relaxed) { tick } else { 0 }
    }

    /// Sets aside `count` ticks, later than every write so far and earlier than every later one.
    #[inline(always)]
    pub fn take_ticks(&self, count: usize) -> Tick {
        self.tick.fetch_add(count as Tick + 1, Relaxed) + 1
    }

    pub fn register(&mut self, info: &'static TypeInfo) -> ElementId {
        self.element(info.id).unwrap_or_else(|| {
            let id = ElementId(self.elements.len() as u32);
            self.elements.push(info);
            self.element_ids.insert(info.id, id);
            let toggle = info.is_toggle().then(|| self.add_toggle(id));
            self.toggle_ids.push(toggle);
            self.archetypes_with.push(Vec::new());
            id
        })
    }

    #[inline(always)]
    pub fn element(&self, id: TypeId) -> Option<ElementId> {
        self.element_ids.get(id).copied()
    }

    pub fn elements(&self) -> &[&'static TypeInfo] {
        &self.elements
    }

    #[inline(always)]
    pub fn info(&self, element: ElementId) -> &'static TypeInfo {
        self.elements[element.index()]
    }

    #[inline(always)]
    pub fn chunk(&self, id: ChunkId) -> &Chunk {
        &self.chunks[id.index()]
    }

    /// As [`chunk`](Self::chunk), without a panic that would keep an unused look-up in the code.
    #[inline(always)]
    pub fn get_chunk(&self, id: ChunkId) -> Option<&Chunk> {
        self.chunks.get(id.index())
    }

    /// The chunk's shared value of that type.
    pub fn shared_in(&self, chunk: &Chunk, element: ElementId) -> Option<SharedId> {
        let column = self.archetype(chunk.archetype()).column(element)?;
        let nth = column.checked_sub(self.table(chunk.archetype()).first_shared)?;
        Some(self.partitions[chunk.partition().index()].shared[nth])
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for id in (0..self.chunks.len() as u32).map(ChunkId) {
            self.empty_chunk(id);
            panic.merge(self.dropped.try_drop_all());
        }
        self.shared.evict_all(&mut self.dropped);
        self.hidden.clear(&mut self.dropped);
        panic.merge(self.dropped.try_drop_all());
        panic.resume_unless_unwinding();
    }
}
