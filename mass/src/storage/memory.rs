//! Raw memory: owned blocks, a growable buffer, and the bounded pool that chunks return to.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::ptr::NonNull;

/// An owned allocation. It knows nothing of the values inside, and never drops them.
pub(crate) struct Block {
    start: NonNull<u8>,
    layout: Layout,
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
        Self { start: NonNull::new(start).unwrap_or_else(|| handle_alloc_error(layout)), layout }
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
        if self.layout.size() != 0 {
            // SAFETY: allocated in `new` with this layout.
            unsafe { dealloc(self.start(), self.layout) }
        }
    }
}

/// The most memory that a world keeps in empty chunks.
const POOL_BYTES: usize = 32 << 20;

/// Ten thousand shared variants that all grow would otherwise fill the pool with blocks that
/// nobody asks for again.
const OUTGROWN_PER_BIN: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct BinId(u32);

#[derive(Default)]
pub(super) struct Pool {
    bins: Vec<(Layout, Vec<Block>)>,
    bytes: usize,
}

impl Pool {
    pub fn bin(&mut self, layout: Layout) -> BinId {
        let at = self.bins.iter().position(|(known, _)| *known == layout).unwrap_or_else(|| {
            self.bins.push((layout, Vec::new()));
            self.bins.len() - 1
        });
        BinId(at as u32)
    }

    pub fn take(&mut self, bin: BinId) -> Block {
        let (layout, blocks) = &mut self.bins[bin.0 as usize];
        match blocks.pop() {
            Some(block) => {
                self.bytes -= block.size();
                block
            }
            None => Block::new(*layout),
        }
    }

    pub fn give(&mut self, bin: BinId, block: Block) {
        if self.bytes + block.size() <= POOL_BYTES {
            self.bytes += block.size();
            self.bins[bin.0 as usize].1.push(block);
        }
    }

    /// Keeps the block whatever the limit, until the next [`trim`](Self::trim).
    #[cfg(feature = "serde")]
    pub fn hoard(&mut self, bin: BinId, block: Block) {
        self.bytes += block.size();
        self.bins[bin.0 as usize].1.push(block);
    }

    #[cfg(feature = "serde")]
    pub fn trim(&mut self) {
        for (_, blocks) in &mut self.bins {
            while let Some(block) = blocks.pop_if(|_| self.bytes > POOL_BYTES) {
                self.bytes -= block.size();
            }
        }
    }

    pub fn give_outgrown(&mut self, bin: BinId, block: Block) {
        if self.bins[bin.0 as usize].1.len() < OUTGROWN_PER_BIN {
            self.give(bin, block);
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
