//! The values of a whole chunk: made with it, moved to a block of another size, and given up.

use std::ops::Range;

use super::copy;
use crate::memory::Block;
use crate::meta::Moved;
use crate::storage::{ArchetypeId, Chunk, ChunkId, Rows, Storage};
use crate::unwind::FirstPanic;

/// Passes the values of some columns to `sink`, and gives up the chunk's block.
///
/// # Safety
/// The chunk fragments among those columns are initialised.
unsafe fn empty(
    chunk: &mut Chunk,
    columns: Range<usize>,
    sink: &mut dyn FnMut(Moved<'_>),
) -> Block {
    for at in columns {
        let mut column = chunk.column(at);
        // SAFETY: live rows are initialised, and the block is given up below.
        let values = unsafe { column.take_all() };
        if values.len() > 0 {
            sink(values);
        }
    }
    chunk.take_block()
}

impl Storage {
    /// An empty chunk in no list, with the defaults of its chunk fragments. Runs user code.
    ///
    /// `batch` is how many such chunks the caller knows that it needs.
    pub(in crate::storage) fn new_chunk(
        &mut self,
        archetype: ArchetypeId,
        class: usize,
        batch: Option<usize>,
    ) -> Chunk {
        let table = &self.tables[self.archetypes[archetype.index()].table.index()];
        let (class, now) = (&table.classes[class], self.now());
        let mut chunk = Chunk::new(self.pool.take_for_batch(class.bin, batch), class);
        // Only a reader that has never looked takes this for a change.
        (0..table.columns.len()).for_each(|at| chunk.column(at).stamp(self.first_tick + 1));
        for at in table.fragments..table.first_shared {
            let mut panic = FirstPanic::default();
            if panic.catch(|| chunk.column(at).init_chunk_default()).is_none() {
                // SAFETY: earlier turns have initialised the chunk fragments before this one.
                unsafe { empty(&mut chunk, table.fragments..at, &mut |it| self.dropped.push(it)) };
                panic.merge(self.dropped.try_drop_all());
            }
            panic.resume();
            chunk.column(at).stamp(now);
        }
        chunk
    }

    /// Moves the chunk's contents to a block of another class, which must hold its rows.
    pub(in crate::storage) fn resize(&mut self, id: ChunkId, class: usize) {
        self.settle();
        let old = &mut self.chunks[id.index()];
        let table = &self.tables[self.archetypes[old.archetype().index()].table.index()];
        let (class, len) = (&table.classes[class], old.len());
        let mut new = Chunk::new(self.pool.take(class.bin), class);
        copy::carry_all(old, Rows::range(0, len as u32), &mut new);
        new.handles_mut().1[..len].write_copy_of_slice(old.entities());
        new.listing = old.listing;

        let (mut next, bin) = (table.fragments, table.classes[old.class()].bin);
        let mut hand_over = |value: Moved<'_>| {
            new.column(next).init_chunk_value(value);
            next += 1;
        };
        // SAFETY: a listed chunk has its chunk fragments.
        let block = unsafe { empty(old, table.fragments..table.first_shared, &mut hand_over) };
        // SAFETY: the handles and all columns have been copied, and the old chunk has forgotten them.
        unsafe { new.set_len(len) };
        *old = new;
        self.pool.give_outgrown(bin, block);
        self.fit_hidden(id);
        self.note_change(Some(id), self.chunk(id).archetype());
    }

    /// Sends all values of a chunk to the drop queue, and returns its block. The entity table and
    /// the lists of chunks are the caller's to mend.
    pub(in crate::storage) fn empty_chunk(&mut self, id: ChunkId) -> Block {
        let chunk = &mut self.chunks[id.index()];
        // SAFETY: a chunk of the storage has its chunk fragments, or after a release no columns.
        unsafe { empty(chunk, 0..chunk.columns().len(), &mut |values| self.dropped.push(values)) }
    }
}
