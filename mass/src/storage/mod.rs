//! Where entities and their values live. Knows nothing of queries, observers or processors.
//!
//! An archetype is a set of types. Its entities are split into partitions by their shared values,
//! and each partition owns chunks. Between any two calls every living entity has exactly one row,
//! its slot points at that row, and all its values are initialised. No user code runs in the middle
//! of a change, so a panic always finds the storage whole.

mod archetype;
#[cfg(debug_assertions)]
mod audit;
mod bundle;
mod chunk;
mod edit;
mod graveyard;
#[cfg(feature = "serde")]
mod image;
mod layout;
mod memory;
mod packs;
mod pages;
mod pool;
mod quick;
#[cfg(feature = "serde")]
mod replace;
mod room;
mod rows;
mod shared;
mod slots;
mod tidy;
mod values;
mod write;

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) use archetype::Archetype;
pub use bundle::{Bundle, Part};
pub(crate) use bundle::{Form, parts_of};
pub(crate) use chunk::{Chunk, Rows, Tick};
pub(crate) use edit::{EditSpec, Edits, Mode, Write};
#[cfg(feature = "serde")]
pub(crate) use image::{ArchetypeImage, ChunkImage, PartitionImage, SlotsImage};
pub(crate) use layout::{CHUNK_BYTES, DEFAULT_CHUNK_BYTES};
pub(crate) use memory::Block;
pub(crate) use packs::{Packs, Source};
pub(crate) use pages::reserve;
#[cfg(feature = "serde")]
pub(crate) use replace::Arrival;
pub(crate) use shared::Token;
pub(crate) use slots::Slots;
pub(crate) use values::{Payloads, Single, Values};

use crate::meta::{KeyMap, Kind, TypeInfo, TypeMap};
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

ids!(ElementId FamilyId ArchetypeId PartitionId ChunkId SharedId EditId EdgeId);

impl ArchetypeId {
    /// The unnamed archetype without types, where spawning starts.
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub chunk: ChunkId,
    pub row: u32,
}

/// Where one type's data is in one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// The column, or the one value. Null if the chunk lacks the type, and dangling for a tag.
    pub data: *mut u8,
    /// What a write through `data` must set to its tick.
    pub version: *const AtomicU64,
}

impl Place {
    pub const ABSENT: Self = Self { data: std::ptr::null_mut(), version: std::ptr::null() };
}

#[derive(Default)]
pub(crate) struct Storage {
    pub slots: Slots,
    pub shared: shared::SharedValues,
    pub graveyard: graveyard::Graveyard,
    elements: Vec<&'static TypeInfo>,
    element_ids: TypeMap<ElementId>,
    families: Vec<archetype::Family>,
    archetypes: Vec<Archetype>,
    archetype_ids: KeyMap<(FamilyId, Box<[ElementId]>), ArchetypeId>,
    tables: Vec<layout::Table>,
    table_ids: KeyMap<(usize, Box<[ElementId]>), u32>,
    partitions: Vec<archetype::Partition>,
    partition_ids: KeyMap<Vec<u32>, PartitionId>,
    free_partitions: Vec<PartitionId>,
    untidy: Vec<PartitionId>,
    chunks: Vec<Chunk>,
    free_chunks: Vec<ChunkId>,
    pool: pool::Pool,
    edits: Vec<edit::Edit>,
    edit_ids: KeyMap<edit::EditKey, EditId>,
    typed_edits: TypeMap<EditId>,
    edges: Vec<edit::Edge>,
    /// Changes whenever a chunk appears, goes, moves or changes its place in the iteration order.
    epoch: u64,
    /// Changes whenever a chunk gains or loses its room, and at each tidy-up.
    reshuffles: u64,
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
    fills: Vec<(u32, u32)>,
    columns: Vec<usize>,
    sorted: Vec<ChunkId>,
}

impl Storage {
    pub fn new(slots: Slots, chunk_bytes: usize) -> Self {
        let mut storage = Self::default();
        (storage.slots, storage.epoch, storage.tick) = (slots, 1, AtomicU64::new(1));
        let unnamed = storage.add_family(None, chunk_bytes);
        storage.archetype_with(unnamed, Vec::new());
        storage
    }

    /// Never zero.
    #[inline(always)]
    pub fn epoch(&self) -> u64 {
        self.epoch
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

    /// One more than the highest chunk id.
    pub fn chunk_extent(&self) -> usize {
        self.chunks.len()
    }

    #[inline(always)]
    pub fn chunk(&self, id: ChunkId) -> &Chunk {
        &self.chunks[id.index()]
    }

    /// # Safety
    /// The id is one of this storage's, from after its last load.
    #[inline(always)]
    pub unsafe fn chunk_unchecked(&self, id: ChunkId) -> &Chunk {
        // SAFETY: the caller's promise. Only a load shortens the list, and it begins a new epoch.
        unsafe { self.chunks.get_unchecked(id.index()) }
    }

    /// The chunk's shared value of that type.
    pub fn shared_in(&self, chunk: &Chunk, element: ElementId) -> Option<SharedId> {
        let column = self.archetype(chunk.archetype).column(element)?;
        let nth = column.checked_sub(self.table(chunk.archetype).first_shared)?;
        Some(self.partitions[chunk.partition.index()].shared[nth])
    }

    /// Where `element`, which is of that kind, lives in a chunk that is in use.
    #[inline(always)]
    pub fn place(&self, chunk: &Chunk, element: ElementId, kind: Kind) -> Option<Place> {
        // SAFETY: a chunk always names an archetype, and none is removed without all chunks.
        let archetype = unsafe { self.archetypes.get_unchecked(chunk.archetype.index()) };
        if kind.is_shared() {
            let value = self.shared.get(self.shared_in(chunk, element)?);
            Some(Place { data: value.data(), version: value.version() })
        } else if matches!(kind, Kind::Tag) {
            let align = self.info(element).align();
            let data = std::ptr::without_provenance_mut(align);
            archetype.has(element).then_some(Place { data, ..Place::ABSENT })
        } else {
            let column = archetype.column(element)?;
            // SAFETY: a column of the chunk's own archetype.
            Some(unsafe { Place { data: chunk.column(column), version: chunk.version(column) } })
        }
    }

    /// Where the value of `info` is for the entity at `location`.
    #[inline(always)]
    pub fn value_at(&self, location: Location, info: &TypeInfo) -> Option<Place> {
        let element = self.element(info.id)?;
        let mut place = self.place(self.chunk(location.chunk), element, info.kind)?;
        if matches!(info.kind, Kind::Fragment) {
            place.data = place.data.wrapping_add(location.row as usize * info.size());
        }
        Some(place)
    }

    /// When `element` was last written in a chunk that is in use, or arrived there changed.
    pub fn last_write(&self, chunk: &Chunk, element: ElementId) -> Tick {
        let Some(column) = self.archetype(chunk.archetype).column(element) else { return 0 };
        // SAFETY: a column of the chunk's own archetype.
        let own = unsafe { chunk.version(column) }.load(Relaxed);
        let shared = self.shared_in(chunk, element);
        shared.map_or(own, |id| own.max(self.shared.get(id).version().load(Relaxed)))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for chunk in self.chunks.iter().filter(|chunk| chunk.capacity != 0) {
            let table = self.table(chunk.archetype);
            for (at, column) in table.columns[..table.first_shared].iter().enumerate() {
                let Some(drop) = column.info.drop else { continue };
                for nth in 0..if at < table.fragments { chunk.len() } else { 1 } {
                    // SAFETY: a live value of that column's type, which nothing reads again.
                    panic.catch(|| unsafe { drop(chunk.column(at).add(nth * column.info.size())) });
                }
            }
        }
        self.shared.evict_all(&mut self.graveyard);
        panic.merge(self.graveyard.bury_each());
        panic.resume_unless_unwinding();
    }
}
