//! Owned blocks of memory that can grow.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::ptr::NonNull;

/// An owned allocation. It knows nothing of the values inside, and never drops them.
pub(crate) struct Block {
    start: NonNull<u8>,
    layout: Layout,
    /// Whether it is a piece of another block, which frees it.
    is_piece: bool,
}

// SAFETY: a block is plain bytes; whoever puts values in it answers for their threads.
unsafe impl Send for Block {}
// SAFETY: a shared block hands out only a raw pointer.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(layout: Layout) -> Self {
        let start = if layout.size() == 0 {
            std::ptr::without_provenance_mut(layout.align())
        } else {
            // SAFETY: the size is not zero.
            unsafe { alloc(layout) }
        };
        Self {
            start: NonNull::new(start).unwrap_or_else(|| handle_alloc_error(layout)),
            layout,
            is_piece: false,
        }
    }

    /// # Safety
    /// `offset` is aligned for `layout`, all bytes that the piece uses lie within the block, nothing
    /// else uses them, and the piece is not used after the block is dropped.
    pub unsafe fn piece(&self, offset: usize, layout: Layout) -> Self {
        // SAFETY: the piece starts within this block's allocation.
        Self { start: unsafe { self.start.add(offset) }, layout, is_piece: true }
    }

    pub fn is_piece(&self) -> bool {
        self.is_piece
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Makes the block at least as large and as aligned as asked, keeping its first `keep` bytes.
    #[inline(always)]
    pub fn grow_to(&mut self, size: usize, align: usize, keep: usize) {
        #[cold]
        fn grow(block: &mut Block, size: usize, align: usize, keep: usize) {
            assert!(keep <= block.size());
            let size = if size > block.size() { size.max(block.size() * 2) } else { block.size() };
            let layout = Layout::from_size_align(size, align.max(block.layout.align()));
            let grown = Block::new(layout.expect("a buffer fits in the address space"));
            // SAFETY: two separate blocks, both at least `keep` long.
            unsafe { grown.start().copy_from_nonoverlapping(block.start(), keep) };
            *block = grown;
        }
        if size > self.layout.size() || align > self.layout.align() {
            grow(self, size, align, keep);
        }
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::new(Layout::new::<()>())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.layout.size() != 0 && !self.is_piece {
            // SAFETY: allocated in `new` with this layout.
            unsafe { dealloc(self.start(), self.layout) }
        }
    }
}

/// How many items of a list lie between the one that is prefetched and the one that is used.
#[cfg(feature = "serde")]
pub(crate) const AHEAD: usize = 6;

/// Starts to bring a few bytes into the cache, without waiting for them. The processor finds the rest of
/// a longer range by itself.
#[cfg(feature = "serde")]
#[inline(always)]
pub(crate) fn prefetch(start: *const u8, bytes: usize) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    for offset in (0..bytes.min(512)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it reads nothing, so any address will do.
        unsafe { _mm_prefetch(start.wrapping_add(offset).cast(), _MM_HINT_T0) };
    }
    let _ = (start, bytes);
}
