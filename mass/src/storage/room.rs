//! The life of a chunk: opened, handed to another partition, and released.
//!
//! Each of these moves the storage to a new epoch, which tells cached pointers that they are stale.

use super::chunk::{Listing, NOT_OPEN};
use super::slots::MAX_CHUNKS;
use super::{Chunk, ChunkId, PartitionId, Storage};

impl Storage {
    /// A chunk of the partition with room for at least one row, and if it can be had for `wanted`.
    ///
    /// Runs the `Default` of chunk fragments. If no rows follow, a tidy-up releases the chunk.
    #[inline(always)]
    pub(super) fn room(&mut self, partition: PartitionId, wanted: usize) -> ChunkId {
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
            if class > self.chunk(chunk).class() {
                self.resize(chunk, class);
            }
            return chunk;
        }
        let class = table.class_for(if partition.chunks.is_empty() { wanted } else { usize::MAX });
        let class = class.max(partition.last_class);
        let batch = (wanted > 1).then(|| wanted / table.full as usize);
        assert!(self.chunks.len() < MAX_CHUNKS, "the world has used up its chunks");
        let chunk = self.new_chunk(partition.archetype, class, batch);
        self.add_chunk(chunk, id)
    }

    /// Gives a chunk its id, and lists it in a partition.
    pub(super) fn add_chunk(&mut self, chunk: Chunk, partition: PartitionId) -> ChunkId {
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
        self.fit_hidden(id);
        id
    }

    pub(super) fn link(&mut self, id: ChunkId, to: PartitionId) {
        let (chunk, partition) = (&mut self.chunks[id.index()], &mut self.partitions[to.index()]);
        (chunk.listing.archetype, chunk.listing.partition) = (partition.archetype, to);
        chunk.listing.listed_at = partition.chunks.len() as u32;
        partition.chunks.push(id);
        if self.chunk(id).len() < self.table(self.chunk(id).archetype()).full as usize {
            self.reopen(id);
        }
        self.mark_untidy(to);
        self.note_change(Some(id), self.chunk(id).archetype());
    }

    pub(super) fn unlink(&mut self, id: ChunkId) {
        self.close(id);
        let Listing { partition, listed_at, .. } = self.chunk(id).listing;
        let list = &mut self.partitions[partition.index()].chunks;
        list.swap_remove(listed_at as usize);
        if let Some(moved) = list.get(listed_at as usize) {
            self.chunks[moved.index()].listing.listed_at = listed_at;
        }
        self.mark_untidy(partition);
        self.note_change(Some(id), self.chunk(id).archetype());
    }

    pub(super) fn reopen(&mut self, id: ChunkId) {
        self.reshuffles += 1;
        let chunk = &mut self.chunks[id.index()];
        let open = &mut self.partitions[chunk.partition().index()].open;
        chunk.listing.open_at = open.len() as u32;
        open.push(id);
    }

    pub(super) fn close(&mut self, id: ChunkId) {
        self.reshuffles += 1;
        let chunk = &mut self.chunks[id.index()];
        let at = std::mem::replace(&mut chunk.listing.open_at, NOT_OPEN);
        if at != NOT_OPEN {
            let open = &mut self.partitions[chunk.partition().index()].open;
            open.swap_remove(at as usize);
            if let Some(moved) = open.get(at as usize) {
                self.chunks[moved.index()].listing.open_at = at;
            }
        }
    }

    /// Gives up an empty chunk.
    pub(super) fn release(&mut self, id: ChunkId) {
        self.unlink(id);
        let chunk = self.chunk(id);
        let (partition, class) = (chunk.partition(), chunk.class());
        let bin = self.table(chunk.archetype()).classes[class].bin;
        self.partitions[partition.index()].last_class = class;
        let block = self.empty_chunk(id);
        self.give_block(id, bin, block);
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
        let id = world.storage.room(world.storage.chunk(id).partition(), usize::MAX);
        assert!(world.storage.chunk(id).room() > 0);
    }
}
