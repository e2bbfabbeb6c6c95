//! One block of entities that have the same types and the same shared values.
//!
//! In a chunk that a partition lists, rows `0..len` of the handles and of every fragment column are
//! initialised, as are the versions and the chunk fragments. Values are reached through raw pointers,
//! so a shared borrow of the chunk says nothing about who may write its columns.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::layout::{ColumnLayout, SizeClass};
use super::{ArchetypeId, PartitionId};
use crate::Entity;
use crate::memory::Block;

/// A point in the order of a world's writes and runs.
pub(crate) type Tick = u64;

pub(crate) const NOT_OPEN: u32 = u32::MAX;

/// Where a chunk is listed.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    pub archetype: ArchetypeId,
    pub partition: PartitionId,
    /// Its place in the partition's list of chunks.
    pub listed_at: u32,
    /// Its place in the partition's list of chunks with room, or [`NOT_OPEN`].
    pub open_at: u32,
}

pub(crate) struct Chunk {
    /// The handles, then one version for each column, then the columns.
    block: Block,
    columns: Arc<[ColumnLayout]>,
    len: u32,
    capacity: u32,
    pub(super) listing: Listing,
    class: u8,
}

impl Chunk {
    /// An empty chunk that is in no list yet, with every version at zero.
    pub(super) fn new(block: Block, class: &SizeClass) -> Self {
        assert!(block.layout() == class.layout, "the block is not of that size class");
        let chunk = Self {
            block,
            columns: Arc::clone(&class.columns),
            len: 0,
            capacity: class.capacity,
            listing: Listing {
                archetype: ArchetypeId(0),
                partition: PartitionId(0),
                listed_at: 0,
                open_at: NOT_OPEN,
            },
            class: class.index,
        };
        // SAFETY: the size class has room for one version a column right after the handles, which
        // leave it aligned.
        unsafe { chunk.first_version().write_bytes(0, chunk.columns.len()) };
        chunk
    }

    /// Gives up the memory, as plain bytes. The chunk is left without rows, room or columns.
    pub(super) fn take_block(&mut self) -> Block {
        (self.len, self.capacity, self.columns) = (0, 0, Arc::default());
        std::mem::replace(&mut self.block, Block::new(std::alloc::Layout::new::<[AtomicU64; 0]>()))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// # Safety
    /// `len` is within the capacity, the rows below it are initialised in every fragment column, and
    /// nothing else owns their values.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        self.len = len as u32;
    }

    #[inline(always)]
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

    /// Its position among its table's size classes.
    pub(super) fn class(&self) -> usize {
        self.class.into()
    }

    #[inline(always)]
    pub fn archetype(&self) -> ArchetypeId {
        self.listing.archetype
    }

    /// Equal for the chunks of one archetype that have the same shared values.
    #[inline(always)]
    pub fn partition(&self) -> PartitionId {
        self.listing.partition
    }

    /// Its place among its partition's chunks that have room.
    #[inline(always)]
    pub fn open_place(&self) -> Option<u32> {
        (self.listing.open_at != NOT_OPEN).then_some(self.listing.open_at)
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> &[ColumnLayout] {
        &self.columns
    }

    /// Where the block starts, and so the handles.
    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.block.start()
    }

    #[inline(always)]
    fn first_version(&self) -> *mut AtomicU64 {
        self.start().cast::<Entity>().wrapping_add(self.capacity()).cast()
    }

    /// By column, when it was last written.
    #[inline(always)]
    pub(super) fn versions(&self) -> &[AtomicU64] {
        // SAFETY: `new` has set one for each column, and they are only ever used as atomics.
        unsafe { std::slice::from_raw_parts(self.first_version(), self.columns.len()) }
    }

    #[inline(always)]
    pub fn entities(&self) -> &[Entity] {
        // SAFETY: the first `len` handles are set, and only change under `&mut` of the chunk.
        unsafe { std::slice::from_raw_parts(self.start().cast(), self.len()) }
    }

    /// The handles of the rows, and the room for more.
    #[inline(always)]
    pub(super) fn handles_mut(&mut self) -> (&mut [Entity], &mut [MaybeUninit<Entity>]) {
        let start = self.start().cast::<Entity>();
        // SAFETY: the block starts with room for `capacity` handles, of which the first `len` are
        // set. The two slices do not overlap, and the chunk is borrowed exclusively.
        unsafe {
            let spare = std::slice::from_raw_parts_mut(start.add(self.len()).cast(), self.room());
            (std::slice::from_raw_parts_mut(start, self.len()), spare)
        }
    }

    /// Whether `targets` starts with all of the chunk's entities, in order.
    #[inline]
    pub(super) fn is_prefix_of(&self, targets: &[Entity]) -> bool {
        // SAFETY: a handle is transparently a `u64`. As numbers, the lists are compared by `memcmp`.
        let bits = |list: &[Entity]| unsafe { &*(std::ptr::from_ref(list) as *const [u64]) };
        bits(targets).starts_with(bits(self.entities()))
    }
}
