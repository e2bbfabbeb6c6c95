//! Columns that lie beside a chunk and not in it: the masks of toggles, and the ticks and the earlier
//! values of tracked fragments.
//!
//! They take no room in the chunk, so they never change which entities share one. The transfer carries
//! them with the rows, and a world that has none pays one test for each transfer.

mod copies;
mod toggles;
mod tracking;

pub(crate) use toggles::{MAX_TOGGLES, ToggleEdit, ToggleId, ToggleSet};
pub(crate) use tracking::RowTicks;
use tracking::Tracker;

use super::column::{HoleScratch, Holes};
use super::drop_queue::DropQueue;
use super::{Archetype, Chunk, ChunkId, EdgeId, Location, Rows, Storage, Tick};

#[derive(Default)]
pub(super) struct HiddenColumns {
    /// Whether there are any.
    pub exist: bool,
    toggles: Vec<toggles::ToggleColumn>,
    /// The toggles that a listener follows.
    observed: ToggleSet,
    trackers: Vec<Tracker>,
}

/// Rows that leave a chunk.
#[derive(Clone, Copy)]
pub(super) struct Leaving<'a> {
    pub chunk: ChunkId,
    pub rows: Rows<'a>,
    pub holes: Holes<'a>,
    /// The chunk that they go to, with its length so far and its archetype.
    pub target: Option<(ChunkId, usize, &'a Archetype)>,
}

/// The item of a chunk, in a list by chunk.
fn of_chunk<T: Default>(list: &mut Vec<T>, chunk: ChunkId) -> &mut T {
    list.resize_with(list.len().max(chunk.index() + 1), T::default);
    &mut list[chunk.index()]
}

impl HiddenColumns {
    /// Moves the rows' entries as the transfer moves their values.
    #[inline(never)]
    pub fn carry(&mut self, leaving: Leaving<'_>, now: Tick, dropped: &mut DropQueue) {
        self.toggles.iter_mut().for_each(|toggle| toggle.carry(leaving));
        self.trackers.iter_mut().for_each(|tracker| tracker.carry(leaving, now, dropped));
    }

    /// The same for one row, of a chunk of that length.
    #[inline(never)]
    pub fn carry_one(
        &mut self,
        (Location { chunk, row }, len): (Location, usize),
        target: (ChunkId, usize, &Archetype),
        now: Tick,
        (holes, dropped): (&mut HoleScratch, &mut DropQueue),
    ) {
        let rows = Rows::one(row);
        let holes = Holes::new(rows, len, holes);
        self.carry(Leaving { chunk, rows, holes, target: Some(target) }, now, dropped);
    }

    pub fn shrink(&mut self, chunks: &[Chunk]) {
        self.toggles.iter_mut().for_each(|toggle| toggle.shrink(chunks));
        self.trackers.iter_mut().for_each(|tracker| tracker.shrink(chunks.len()));
    }

    /// Forgets every row.
    pub fn clear(&mut self, dropped: &mut DropQueue) {
        self.toggles.iter_mut().for_each(toggles::ToggleColumn::clear);
        self.trackers.iter_mut().for_each(|tracker| tracker.clear(dropped));
    }
}

impl Storage {
    /// Gives a chunk that is new, or has another size, an entry for each of its rows.
    pub(super) fn fit_hidden(&mut self, id: ChunkId) {
        let (chunk, now) = (&self.chunks[id.index()], self.now());
        let archetype = &self.archetypes[chunk.archetype().index()];
        self.hidden.toggles.iter_mut().for_each(|toggle| toggle.fit(id, chunk.capacity()));
        for tracker in self.hidden.trackers.iter_mut().filter(|it| archetype.has(it.element)) {
            tracker.extend_to(id, chunk.len(), now);
        }
    }

    /// Completes rows that have come along an edge: new ones get their entries, and all get the
    /// edge's toggles.
    #[inline(always)]
    pub(super) fn commit_hidden(&mut self, edge: EdgeId, id: ChunkId, rows: Rows<'_>) {
        #[inline(never)]
        fn commit(storage: &mut Storage, edge: EdgeId, id: ChunkId, rows: Rows<'_>) {
            if storage.edge(edge).is_spawn {
                storage.fit_hidden(id);
            }
            storage.apply_toggles(storage.edge(edge).toggles, id, rows);
        }
        if self.hidden.exist {
            commit(self, edge, id, rows);
        }
    }
}
