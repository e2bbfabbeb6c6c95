//! One block of entities that have the same types and the same shared values.
//!
//! Rows `0..len` of the handles and of every fragment column are initialised, as are the versions
//! and the chunk fragments. All of them are reached through raw pointers, so that a shared borrow
//! of the chunk says nothing about who may write its columns.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::layout::SizeClass;
use super::memory::Block;
use super::{ArchetypeId, PartitionId};
use crate::Entity;

/// A point in the order of a world's writes and runs.
pub(crate) type Tick = u64;

pub(crate) const NOT_OPEN: u32 = u32::MAX;

pub(crate) struct Chunk {
    pub(super) block: Block,
    offsets: *const usize,
    versions: *const AtomicU64,
    pub(super) len: u32,
    pub(super) capacity: u32,
    pub archetype: ArchetypeId,
    pub(super) partition: PartitionId,
    /// Its place in the partition's list of chunks.
    pub(super) listed_at: u32,
    /// Its place in the partition's list of chunks with room, or [`NOT_OPEN`].
    pub(super) open_at: u32,
    pub(super) class: u8,
}

// SAFETY: the pointers lead to the chunk's own block and to its storage's immutable layouts, and
// every kind of value that a chunk holds is `Send + Sync`.
unsafe impl Send for Chunk {}
// SAFETY: as above.
unsafe impl Sync for Chunk {}

impl Chunk {
    /// An empty chunk that is in no list yet, with every version at zero.
    ///
    /// # Safety
    /// `block` comes from the bin of `class`, and `class` outlives the chunk.
    pub(super) unsafe fn new(block: Block, class: &SizeClass, class_index: usize) -> Self {
        // SAFETY: the layout has room for one version a column, aligned, after the handles.
        let versions = unsafe {
            let versions = block.start().add(class.versions).cast::<AtomicU64>();
            versions.write_bytes(0, class.offsets.len());
            versions
        };
        Self {
            block,
            offsets: class.offsets.as_ptr(),
            versions,
            len: 0,
            capacity: class.capacity,
            archetype: ArchetypeId(0),
            partition: PartitionId(0),
            listed_at: 0,
            open_at: NOT_OPEN,
            class: class_index as u8,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Equal for the chunks of one archetype that have the same shared values.
    pub fn partition(&self) -> impl Eq + use<> {
        self.partition
    }

    pub fn capacity(&self) -> usize {
        self.capacity as usize
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        (self.capacity - self.len) as usize
    }

    pub fn bytes(&self) -> usize {
        self.block.size()
    }

    #[inline(always)]
    pub fn handles(&self) -> *mut Entity {
        self.block.start().cast()
    }

    #[inline(always)]
    pub fn entities(&self) -> &[Entity] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: the first `len` handles are set, and only change under `&mut` of the storage.
        unsafe { std::slice::from_raw_parts(self.handles(), self.len()) }
    }

    /// # Safety
    /// `column` is a column of the chunk's table.
    #[inline(always)]
    pub unsafe fn column(&self, column: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.columns().start(column) }
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> Columns {
        Columns { block: self.block.start(), offsets: self.offsets, versions: self.versions }
    }

    /// When `column` was last written.
    ///
    /// # Safety
    /// `column` is a column of the chunk's table.
    #[inline(always)]
    pub unsafe fn version(&self, column: usize) -> &AtomicU64 {
        // SAFETY: the caller's promise.
        unsafe { self.columns().version(column) }
    }

    /// Makes `column` count as written no earlier than the column that rows have come from.
    ///
    /// # Safety
    /// Each column is one of its chunk's table.
    #[inline(always)]
    pub(super) unsafe fn inherit_version(&self, column: usize, from: &Self, from_column: usize) {
        // SAFETY: the caller's promise.
        let (own, other) = unsafe { (self.version(column), from.version(from_column)) };
        own.store(own.load(Relaxed).max(other.load(Relaxed)), Relaxed);
    }
}

/// The pointers of a chunk by value, which a loop that writes through them need not load again.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    block: *mut u8,
    offsets: *const usize,
    versions: *const AtomicU64,
}

impl Columns {
    #[inline(always)]
    pub fn handles(self) -> *mut Entity {
        self.block.cast()
    }

    /// # Safety
    /// The chunk has not been resized or released, and `column` is a column of its table.
    #[inline(always)]
    pub unsafe fn start(self, column: usize) -> *mut u8 {
        // SAFETY: there is one offset a column, and each lies within the block.
        unsafe { self.block.add(*self.offsets.add(column)) }
    }

    /// # Safety
    /// As [`start`](Self::start), for `'a`.
    #[inline(always)]
    pub unsafe fn version<'a>(self, column: usize) -> &'a AtomicU64 {
        // SAFETY: there is one version a column, set when the chunk was made.
        unsafe { &*self.versions.add(column) }
    }
}

/// Some rows of one chunk, in increasing order.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Run { start: u32, len: u32 },
    List(&'a [u32]),
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn one(row: u32) -> Self {
        Self::Run { start: row, len: 1 }
    }

    pub fn list(rows: &'a [u32]) -> Self {
        match rows {
            [first, .., last] if (last - first) as usize + 1 != rows.len() => Self::List(rows),
            _ => Self::Run { start: rows.first().map_or(0, |row| *row), len: rows.len() as u32 },
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Run { len, .. } => len as usize,
            Self::List(rows) => rows.len(),
        }
    }

    #[inline(always)]
    pub fn get(self, nth: usize) -> u32 {
        match self {
            Self::Run { start, .. } => start + nth as u32,
            Self::List(rows) => rows[nth],
        }
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        (0..self.len()).map(move |nth| self.get(nth))
    }

    pub fn first(self, count: usize) -> Self {
        match self {
            Self::Run { start, len } => Self::Run { start, len: len.min(count as u32) },
            Self::List(rows) => Self::List(&rows[..count.min(rows.len())]),
        }
    }
}
