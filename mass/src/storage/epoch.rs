//! The epoch, and what each of its last steps has changed. With those, a cache of chunks does work for
//! what has changed and not for the whole world.

use std::collections::VecDeque;

use super::{ArchetypeId, ChunkId, Storage};

/// A cache that lags by more than the world has chunks is as quickly made anew.
const FEWEST_KEPT: usize = 64;

/// One step of the epoch.
#[derive(Clone, Copy)]
pub(crate) struct ChunkChange {
    /// The archetype whose chunks, or whose order of them, has changed.
    pub archetype: ArchetypeId,
    /// The one that has come, gone or moved.
    pub chunk: Option<ChunkId>,
}

pub(super) type ChunkChanges = VecDeque<ChunkChange>;

impl Storage {
    /// Never zero.
    #[inline(always)]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The steps from that epoch to this one, if they are all known.
    pub fn changes_since(
        &self,
        epoch: u64,
    ) -> Option<impl ExactSizeIterator<Item = &ChunkChange> + Clone> {
        let first = self.changes.len().checked_sub(usize::try_from(self.epoch - epoch).ok()?)?;
        Some(self.changes.range(first..))
    }

    pub(super) fn note_change(&mut self, chunk: Option<ChunkId>, archetype: ArchetypeId) {
        // It grows with the chunks and not with time, so that a steady frame allocates nothing.
        let kept = self.chunks.capacity().max(FEWEST_KEPT);
        self.changes.reserve(kept.saturating_sub(self.changes.len()));
        if self.changes.len() >= kept {
            self.changes.pop_front();
        }
        self.changes.push_back(ChunkChange { archetype, chunk });
        self.epoch += 1;
    }

    /// Has every cache made anew.
    pub(super) fn note_change_of_all(&mut self) {
        self.changes.clear();
        self.epoch += 1;
    }
}
