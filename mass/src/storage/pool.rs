//! Where chunks get their memory, and the bounded pool that it returns to.
//!
//! In a large world, chunks of the default size are cut from slabs of one huge page each. A piece
//! that the pool has no room for goes back to its slab, and an unused slab to the allocator.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::collections::{BTreeMap, BTreeSet};

use super::DEFAULT_CHUNK_BYTES;
use crate::memory::Block;
use crate::memory::pages::{self, HUGE_PAGE};

/// The most memory that a world keeps in empty chunks.
pub(super) const POOL_BYTES: usize = 32 << 20;

/// Ten thousand shared variants that all grow would otherwise fill the pool with blocks that
/// nobody asks for again.
const OUTGROWN_PER_BIN: usize = 4;

/// A slab is this much short of a huge page, which leaves an allocator room for the header of the
/// next. Otherwise every slab would take two pages of addresses. No piece uses its last bytes.
pub(super) const SLAB_SLACK: usize = 64;

const PIECES: usize = HUGE_PAGE / DEFAULT_CHUNK_BYTES;
const ALL_SPARE: u32 = (1 << PIECES) - 1;

#[derive(Clone, Copy)]
pub(super) struct BinId(u32);

#[derive(Default)]
struct Slabs {
    /// By address, each with a bit for every piece that is spare.
    all: BTreeMap<usize, (Block, u32)>,
    with_spares: BTreeSet<usize>,
    /// Whether spare pieces may still be resident.
    has_resident_spares: bool,
    /// How many blocks that could have been pieces were made on their own.
    singles: usize,
}

impl Slabs {
    /// `batch` is how many such blocks the caller knows that it needs.
    fn take(&mut self, layout: Layout, batch: Option<usize>) -> Block {
        // A huge page is resident as a whole, so a slab must be likely to fill.
        let fills =
            batch.map_or(self.singles >= PIECES || !self.all.is_empty(), |blocks| blocks >= PIECES);
        if self.with_spares.is_empty() && fills {
            let slab = Block::new(
                const { Layout::from_size_align(HUGE_PAGE - SLAB_SLACK, HUGE_PAGE) }
                    .expect("a power of two"),
            );
            pages::prefer_huge(slab.start(), HUGE_PAGE);
            self.with_spares.insert(slab.start().addr());
            self.all.insert(slab.start().addr(), (slab, ALL_SPARE));
        }
        let Some((slab, spare)) =
            self.with_spares.first().and_then(|address| self.all.get_mut(address))
        else {
            self.singles += 1;
            return Block::new(layout);
        };
        let nth = spare.trailing_zeros() as usize;
        *spare &= *spare - 1;
        if *spare == 0 {
            self.with_spares.pop_first();
        }
        // SAFETY: a spare piece, aligned to its size. The slab stays until all its pieces are back,
        // or the storage is dropped.
        unsafe { slab.piece(nth * DEFAULT_CHUNK_BYTES, layout) }
    }

    fn give(&mut self, block: Block) {
        let (address, offset) =
            (block.start().addr() / HUGE_PAGE * HUGE_PAGE, block.start().addr() % HUGE_PAGE);
        let Some((_, spare)) = self.all.get_mut(&address).filter(|_| block.is_piece()) else {
            return;
        };
        *spare |= 1 << (offset / DEFAULT_CHUNK_BYTES);
        if *spare == ALL_SPARE {
            self.all.remove(&address);
            self.with_spares.remove(&address);
        } else {
            self.with_spares.insert(address);
            self.has_resident_spares = true;
        }
    }

    /// Doing this for each piece would break up pages that are about to be freed whole.
    fn return_pages(&mut self) {
        for (slab, spare) in self.with_spares.iter().map(|address| &self.all[address]) {
            for nth in (0..PIECES).filter(|nth| spare >> nth & 1 == 1) {
                // SAFETY: a piece of the slab, and nobody has it.
                unsafe {
                    pages::discard(
                        slab.start().add(nth * DEFAULT_CHUNK_BYTES),
                        DEFAULT_CHUNK_BYTES - SLAB_SLACK,
                    )
                };
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Pool {
    bins: Vec<(Layout, Vec<Block>)>,
    bytes: usize,
    slabs: Slabs,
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
        self.take_for_batch(bin, None)
    }

    /// `batch` is how many such blocks the caller knows that it needs.
    pub fn take_for_batch(&mut self, bin: BinId, batch: Option<usize>) -> Block {
        let (layout, blocks) = &mut self.bins[bin.0 as usize];
        let is_piece =
            layout.size() == DEFAULT_CHUNK_BYTES && layout.align() <= DEFAULT_CHUNK_BYTES;
        match blocks.pop() {
            Some(block) => {
                self.bytes -= block.size();
                block
            }
            None if is_piece && cfg!(target_os = "linux") => self.slabs.take(*layout, batch),
            None => Block::new(*layout),
        }
    }

    pub fn give(&mut self, bin: BinId, block: Block) {
        if self.bytes + block.size() <= POOL_BYTES {
            self.keep(bin, block);
        } else {
            self.slabs.give(block);
        }
    }

    pub fn give_outgrown(&mut self, bin: BinId, block: Block) {
        if self.bins[bin.0 as usize].1.len() < OUTGROWN_PER_BIN || block.is_piece() {
            self.give(bin, block);
        }
    }

    /// Gives the system the memory of the pieces that the pool had no room for.
    #[inline]
    pub fn tidy(&mut self) {
        if std::mem::take(&mut self.slabs.has_resident_spares) {
            self.slabs.return_pages();
        }
    }

    /// For a caller that takes many small blocks in a row.
    #[cfg(feature = "serde")]
    pub fn prefetch(&self, bin: BinId) {
        let later = self.bins[bin.0 as usize].1.iter().nth_back(crate::memory::AHEAD);
        later.inspect(|block| crate::memory::prefetch(block.start(), block.size()));
    }

    /// Keeps the block whatever the limit.
    pub fn keep(&mut self, bin: BinId, block: Block) {
        self.bytes += block.size();
        self.bins[bin.0 as usize].1.push(block);
    }

    /// Keeps no more than that many bytes.
    pub fn trim(&mut self, most: usize) {
        for (_, blocks) in &mut self.bins {
            while let Some(block) = blocks.pop_if(|_| self.bytes > most) {
                self.bytes -= block.size();
                self.slabs.give(block);
            }
            if most == 0 {
                blocks.shrink_to_fit();
            }
        }
    }
}
