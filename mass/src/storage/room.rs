//! The life of a chunk: opened, grown, handed to another partition, and released.
//!
//! Each of these moves the storage to a new epoch, which tells cached pointers that they are stale.

use std::sync::atomic::Ordering::Relaxed;

use super::chunk::NOT_OPEN;
use super::slots::MAX_CHUNKS;
use super::{Chunk, ChunkId, PartitionId, Storage};
use crate::unwind::FirstPanic;

impl Storage {
    /// A chunk of the partition with room for at least one row, and if it can be had for `wanted`.
    ///
    /// Runs the `Default` of chunk fragments. If no rows follow, a tidy-up releases the chunk.
    #[inline(always)]
    pub fn room(&mut self, partition: PartitionId, wanted: usize) -> ChunkId {
        if let Some(&id) = self.partitions[partition.index()].open.last()
            && wanted <= self.chunk(id).room()
        {
            return id;
        }
        self.make_room(partition, wanted)
    }

    fn make_room(&mut self, id: PartitionId, wanted: usize) -> ChunkId {
        let partition = &self.partitions[id.index()];
        let table = self.table(partition.archetype);
        if let Some(&chunk) = partition.open.last() {
            let class = table.class_for(self.chunk(chunk).len().saturating_add(wanted));
            if class > usize::from(self.chunk(chunk).class) {
                self.resize(chunk, class);
            }
            return chunk;
        }
        let class = table.class_for(if partition.chunks.is_empty() { wanted } else { usize::MAX });
        let class = class.max(partition.last_class.into());
        let batch = (wanted > 1).then(|| wanted / table.full as usize);
        self.open_chunk(id, class, batch)
    }

    fn open_chunk(
        &mut self,
        partition: PartitionId,
        class: usize,
        batch: Option<usize>,
    ) -> ChunkId {
        assert!(self.chunks.len() < MAX_CHUNKS, "the world has used up its chunks");
        let archetype = self.partitions[partition.index()].archetype;
        let table = &self.tables[self.archetypes[archetype.index()].table as usize];
        let size = &table.classes[class];
        // SAFETY: the block is from that class's bin, and tables are never removed.
        let chunk = unsafe { Chunk::new(self.pool.take_for_batch(size.bin, batch), size, class) };

        // Only a reader that has never looked takes this for a change.
        // SAFETY: each is a column of the table.
        (0..table.columns.len())
            .for_each(|at| unsafe { chunk.version(at) }.store(self.first_tick + 1, Relaxed));

        for column in table.fragments..table.first_shared {
            let mut panic = FirstPanic::default();
            let info = table.columns[column].info;
            // SAFETY: the column is the chunk's room for one value of this chunk fragment.
            panic.catch(|| unsafe { info.erased.write_default(chunk.column(column)) });
            if panic.happened() {
                for made in table.fragments..column {
                    // SAFETY: written in an earlier turn, and the chunk is abandoned.
                    unsafe { self.graveyard.admit(table.columns[made].info, chunk.column(made)) };
                }
                panic.merge(self.graveyard.bury_each());
            }
            panic.resume();
            // SAFETY: a column of the table.
            unsafe { chunk.version(column) }.store(self.now(), Relaxed);
        }

        let id = match self.free_chunks.pop() {
            Some(id) => {
                self.chunks[id.index()] = chunk;
                id
            }
            None => {
                self.chunks.push(chunk);
                ChunkId(self.chunks.len() as u32 - 1)
            }
        };
        self.link(id, partition);
        id
    }

    /// Moves the chunk's contents to a block of another class, which must hold its rows.
    pub(super) fn resize(&mut self, id: ChunkId, class: usize) {
        let old = &mut self.chunks[id.index()];
        let table = &self.tables[self.archetypes[old.archetype.index()].table as usize];
        let size = &table.classes[class];
        assert!(old.len <= size.capacity);
        // SAFETY: both chunks have this table's columns, and room for `old.len` rows. The old block
        // goes back to the pool as plain bytes.
        let mut new = unsafe {
            let new = Chunk::new(self.pool.take(size.bin), size, class);
            new.handles().copy_from_nonoverlapping(old.handles(), old.len());
            for (at, column) in table.columns.iter().enumerate() {
                new.inherit_version(at, old, at);
                let values = if at < table.fragments { old.len() } else { 1 };
                if at < table.first_shared {
                    let bytes = values * column.info.size();
                    new.column(at).copy_from_nonoverlapping(old.column(at), bytes);
                }
            }
            new
        };
        (new.len, new.archetype, new.partition) = (old.len, old.archetype, old.partition);
        (new.listed_at, new.open_at) = (old.listed_at, old.open_at);
        let old = std::mem::replace(old, new);
        self.pool.give_outgrown(table.classes[usize::from(old.class)].bin, old.block);
        self.epoch += 1;
    }

    pub(super) fn link(&mut self, id: ChunkId, to: PartitionId) {
        let (chunk, partition) = (&mut self.chunks[id.index()], &mut self.partitions[to.index()]);
        (chunk.archetype, chunk.partition) = (partition.archetype, to);
        chunk.listed_at = partition.chunks.len() as u32;
        partition.chunks.push(id);
        if self.chunk(id).len < self.table(self.chunk(id).archetype).full {
            self.reopen(id);
        }
        self.mark_untidy(to);
        self.epoch += 1;
    }

    pub(super) fn unlink(&mut self, id: ChunkId) {
        self.close(id);
        let Chunk { partition, listed_at, .. } = *self.chunk(id);
        let list = &mut self.partitions[partition.index()].chunks;
        list.swap_remove(listed_at as usize);
        if let Some(moved) = list.get(listed_at as usize) {
            self.chunks[moved.index()].listed_at = listed_at;
        }
        self.mark_untidy(partition);
        self.epoch += 1;
    }

    fn reopen(&mut self, id: ChunkId) {
        self.reshuffles += 1;
        let chunk = &mut self.chunks[id.index()];
        let open = &mut self.partitions[chunk.partition.index()].open;
        chunk.open_at = open.len() as u32;
        open.push(id);
    }

    fn close(&mut self, id: ChunkId) {
        self.reshuffles += 1;
        let chunk = &mut self.chunks[id.index()];
        let at = std::mem::replace(&mut chunk.open_at, NOT_OPEN);
        if at != NOT_OPEN {
            let open = &mut self.partitions[chunk.partition.index()].open;
            open.swap_remove(at as usize);
            if let Some(moved) = open.get(at as usize) {
                self.chunks[moved.index()].open_at = at;
            }
        }
    }

    /// Counts in rows that have been written past the chunk's end.
    #[inline(always)]
    pub(super) fn lengthen(&mut self, id: ChunkId, rows: usize) {
        let chunk = &mut self.chunks[id.index()];
        chunk.len += rows as u32;
        let Chunk { len, capacity, archetype, .. } = *chunk;
        if len == capacity && len == self.table(archetype).full {
            self.close(id);
        }
    }

    /// Counts out the chunk's last rows, whose values have been moved away.
    #[inline(always)]
    pub(super) fn shorten(&mut self, id: ChunkId, rows: usize) {
        let chunk = &mut self.chunks[id.index()];
        chunk.len -= rows as u32;
        let Chunk { len, partition, open_at, .. } = *chunk;
        if len == 0 {
            return self.release(id);
        }
        if open_at == NOT_OPEN {
            self.reopen(id);
        }
        self.mark_untidy(partition);
    }

    /// Gives up an empty chunk.
    pub(super) fn release(&mut self, id: ChunkId) {
        self.unlink(id);
        let chunk = &mut self.chunks[id.index()];
        let table = &self.tables[self.archetypes[chunk.archetype.index()].table as usize];
        for at in table.fragments..table.first_shared {
            // SAFETY: a chunk's chunk fragments are always set, and the block goes next.
            unsafe { self.graveyard.admit(table.columns[at].info, chunk.column(at)) };
        }
        chunk.capacity = 0;
        self.partitions[chunk.partition.index()].last_class = chunk.class;
        let bin = table.classes[usize::from(chunk.class)].bin;
        self.pool.give(bin, std::mem::take(&mut chunk.block));
        self.free_chunks.push(id);
    }
}

#[cfg(test)]
mod tests {
    use crate::World;

    /// On a 32-bit target, a caller's count can be this large.
    #[test]
    fn a_full_chunk_grows_however_many_rows_are_wanted() {
        let mut world = World::new();
        let first = world.spawn(());
        let id = world.locate(first).unwrap().chunk;
        while world.storage.chunk(id).room() > 0 {
            world.spawn(());
        }
        let id = world.storage.room(world.storage.chunk(id).partition, usize::MAX);
        assert!(world.storage.chunk(id).room() > 0);
    }
}
