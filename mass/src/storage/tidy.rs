//! The upkeep that a flush does: merging sparse chunks, and freeing what is unused.

use std::cmp::Reverse;

use super::{PartitionId, Storage};

/// A chunk this small is not worth shrinking.
const SMALL_CHUNK_BYTES: usize = 4096;

impl Storage {
    #[inline]
    pub fn tidy(&mut self) {
        self.slots.flush_reservations();
        if !self.untidy.is_empty() || self.shared.needs_sweep() {
            self.reshuffles += 1;
            // Tidying a partition marks it, so it is unmarked only afterwards.
            while let Some(id) = self.untidy.pop() {
                self.tidy_partition(id);
                self.partitions[id.index()].untidy = false;
            }
            self.shared.sweep(&mut self.dropped);
        }
        self.pool.tidy();
        #[cfg(debug_assertions)]
        self.audit();
        self.dropped.drop_all();
    }

    fn tidy_partition(&mut self, id: PartitionId) {
        let mut open = std::mem::take(&mut self.sorted);
        open.clear();
        open.extend_from_slice(&self.partitions[id.index()].open);
        while let Some(at) = open.iter().position(|&chunk| self.chunk(chunk).len() == 0) {
            self.release(open.swap_remove(at));
        }

        let partition = &self.partitions[id.index()];
        let (archetype, mut chunks) = (partition.archetype, partition.chunks.len());
        let full = self.table(archetype).full as usize;
        let open_rows: usize = open.iter().map(|&chunk| self.chunk(chunk).len()).sum();
        let needed = chunks - open.len() + open_rows.div_ceil(full);
        // The gap between the two limits keeps steady churn from merging in every frame.
        if chunks > needed + needed / 4 {
            open.sort_unstable_by_key(|&chunk| {
                (Reverse(self.chunk(chunk).len()), self.chunk(chunk).listing.listed_at)
            });
            let mut fullest = 0;
            while chunks > needed + needed / 16 {
                let (from, to) = (open[open.len() - 1], open[fullest]);
                let (leaving, staying) = (self.chunk(from).len(), self.chunk(to).len());
                let count = leaving.min(full - staying);
                if staying + count > self.chunk(to).capacity() {
                    self.resize(to, self.table(archetype).class_for(staying + count));
                }
                self.merge_rows(from, count, to);
                if count == leaving {
                    open.pop();
                    chunks -= 1;
                }
                fullest += usize::from(staying + count == full);
            }
        }
        self.sorted = open;

        match self.partitions[id.index()].chunks[..] {
            [] if self.archetype(archetype).has_shared => self.remove_partition(id),
            [only] => {
                let chunk = self.chunk(only);
                if chunk.len() * 8 <= chunk.capacity() && chunk.bytes() > SMALL_CHUNK_BYTES {
                    let class = self.table(archetype).class_for(chunk.len() * 2);
                    if class < chunk.class() {
                        self.resize(only, class);
                    }
                }
            }
            _ => {}
        }
    }
}
