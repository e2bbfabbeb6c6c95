//! Raw memory: owned blocks that can grow, and copying values.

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
// SAFETY: as above.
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
    pub(super) unsafe fn piece(&self, offset: usize, layout: Layout) -> Self {
        // SAFETY: the caller's promise.
        Self { start: unsafe { self.start.add(offset) }, layout, is_piece: true }
    }

    pub(super) fn is_piece(&self) -> bool {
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

/// Copies one value. For the usual sizes this is several times quicker than a call to `memcpy`.
///
/// # Safety
/// As [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
        // SAFETY: `N <= size`, so both pieces lie within the value.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
        }
    }
    // SAFETY: each arm copies exactly the `size` bytes that the caller vouches for.
    unsafe {
        match size {
            8..=16 => both_ends::<8>(from, to, size),
            4..=7 => both_ends::<4>(from, to, size),
            17..=32 => both_ends::<16>(from, to, size),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

/// Copies one part of a bundle whose layout is a constant. Small arrays of words go word by word,
/// which lets the compiler keep the bundle in registers. As bytes it would pass through the stack in
/// pieces that straddle each other, and stall at every row.
///
/// # Safety
/// As [`std::ptr::copy_nonoverlapping`], and both are aligned for `layout`.
#[inline(always)]
pub(super) unsafe fn copy_part(from: *const u8, to: *mut u8, layout: Layout) {
    type Word = std::mem::MaybeUninit<u32>;
    // SAFETY: the caller's promise, and the size is a multiple of the alignment.
    unsafe {
        if cfg!(target_pointer_width = "64")
            && layout.align() == size_of::<Word>()
            && layout.size() <= 16
        {
            let word = |nth: usize| {
                if nth * size_of::<Word>() < layout.size() {
                    to.cast::<Word>().add(nth).write(from.cast::<Word>().add(nth).read());
                }
            };
            // A loop would be unrolled too late.
            word(0);
            word(1);
            word(2);
            word(3);
        } else {
            to.copy_from_nonoverlapping(from, layout.size());
        }
    }
}
