//! Giving back the memory that the storage keeps for reuse.

use super::Storage;

impl Storage {
    /// Ids that are free stay as long as a higher one is in use. No result depends on an id.
    pub fn shrink(&mut self) {
        // A drop may panic, so none runs while the lists disagree.
        self.dropped.drop_all();
        while self.chunks.pop_if(|chunk| chunk.capacity() == 0).is_some() {}
        self.chunks.shrink_to_fit();
        self.free_chunks.retain(|id| id.index() < self.chunks.len());
        self.free_chunks.shrink_to_fit();

        self.free_partitions.sort_unstable();
        while self.free_partitions.pop_if(|id| id.index() + 1 == self.partitions.len()).is_some() {
            self.partitions.pop();
        }
        self.free_partitions.iter().for_each(|id| self.partitions[id.index()] = Default::default());
        self.partitions.shrink_to_fit();
        self.free_partitions.shrink_to_fit();
        self.partition_ids.shrink_to_fit();
        self.untidy.shrink_to_fit();
        self.archetypes.iter_mut().for_each(|it| it.partitions.shrink_to_fit());

        self.slots.shrink();
        self.shared.shrink();
        self.hidden.shrink(&self.chunks);
        self.pool.trim(0);
        self.pool.tidy();
        (self.dropped, self.copies, self.changes, self.holes, self.sorted) = Default::default();
        self.note_change_of_all();
    }
}
