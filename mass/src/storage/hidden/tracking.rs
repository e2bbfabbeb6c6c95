//! What makes changes exact: for each row of a tracked fragment, when it was added, when its value last
//! became different, and a copy of the value to compare with.

use std::ops::Range;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::copies::{AnyCopies, Copies, rows_of};
use super::{Leaving, of_chunk};
use crate::meta::{Fragment, TypeInfo};
use crate::storage::drop_queue::DropQueue;
use crate::storage::{ChunkId, ElementId, FragmentReader, Storage, Tick};

/// Moves the entries of the leaving rows to `arrive`, and fills their holes.
fn carry<T: Default>(source: &mut Vec<T>, leaving: Leaving<'_>, arrive: impl FnMut(T)) {
    leaving.rows.iter().map(|row| std::mem::take(&mut source[row as usize])).for_each(arrive);
    for &(hole, filler) in leaving.holes.pairs() {
        source.swap(hole as usize, filler as usize);
    }
    source.truncate(source.len() - leaving.rows.len());
}

#[derive(Default)]
pub(crate) struct RowTicks {
    pub added: Tick,
    /// A comparison, which only shares the storage, sets it.
    changed: AtomicU64,
}

impl RowTicks {
    /// Never before [`added`](Self::added).
    #[inline]
    pub fn changed(&self) -> Tick {
        self.changed.load(Relaxed)
    }
}

/// What spares a reader the ticks of a chunk's rows.
#[derive(Default)]
struct Summary {
    /// No row has changed after it.
    latest: AtomicU64,
    /// After this tick, only the rows of the mask have changed, and they all at `latest`. A change of the
    /// rows puts it beyond every tick.
    masked_after: AtomicU64,
    mask: Vec<AtomicU64>,
}

impl Summary {
    /// Some rows of a word have changed at `tick`. The caller has the chunk's copies to itself.
    fn note(&self, word: usize, bits: u64, tick: Tick) {
        let latest = self.latest.load(Relaxed);
        if tick > latest {
            self.mask.iter().for_each(|word| word.store(0, Relaxed));
            self.masked_after.store(latest, Relaxed);
            self.latest.store(tick, Relaxed);
        } else if tick < latest {
            self.masked_after.store(Tick::MAX, Relaxed);
        }
        let word = &self.mask[word];
        word.store(word.load(Relaxed) | bits, Relaxed);
    }

    /// The chunk has other rows now, `len` of them, and none has changed after `tick` or its own latest.
    fn reset(&mut self, len: usize, tick: Tick) {
        *self.latest.get_mut() = tick.max(*self.latest.get_mut());
        *self.masked_after.get_mut() = Tick::MAX;
        self.mask.resize_with(self.mask.len().max(len.div_ceil(64)), AtomicU64::default);
    }
}

/// Its lists are by chunk. A chunk that lacks the fragment has no entries.
pub(crate) struct Tracker {
    pub(super) element: ElementId,
    ticks: Vec<Vec<RowTicks>>,
    summaries: Vec<Summary>,
    copies: Box<dyn AnyCopies>,
}

impl Tracker {
    #[inline]
    fn summary_after(&self, chunk: ChunkId, since: Tick) -> Option<&Summary> {
        self.summaries.get(chunk.index()).filter(|it| it.latest.load(Relaxed) > since)
    }

    /// The ticks of a chunk's rows; none if no row has been added or has changed after `since`.
    #[inline]
    pub fn ticks_after(&self, chunk: ChunkId, since: Tick) -> &[RowTicks] {
        self.summary_after(chunk, since).map_or(&[], |_| &self.ticks[chunk.index()])
    }

    /// A bit for each row that has changed after `since`, if there are some and one comparison has found all.
    #[inline]
    pub fn mask_after(&self, chunk: ChunkId, since: Tick) -> Option<&[AtomicU64]> {
        let summary = self.summary_after(chunk, since)?;
        (summary.masked_after.load(Relaxed) <= since).then_some(&summary.mask)
    }

    /// Counts those of the rows whose value differs from its copy as changed at `tick`. Runs user code.
    pub fn compare(
        &self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        tick: Tick,
    ) {
        self.copies.compare(values, chunk, rows, &mut |word, bits| {
            let ticks = &self.ticks[chunk.index()];
            rows_of(word, bits).for_each(|row| ticks[row].changed.store(tick, Relaxed));
            self.summaries[chunk.index()].note(word, bits, tick);
        });
    }

    /// Counts the rows that have no entry yet as added now.
    pub(super) fn extend_to(&mut self, chunk: ChunkId, len: usize, now: Tick) {
        let ticks = of_chunk(&mut self.ticks, chunk);
        if ticks.len() < len {
            ticks.resize_with(len, || RowTicks { added: now, changed: now.into() });
            self.copies.fit(chunk);
            of_chunk(&mut self.summaries, chunk).reset(len, now);
        }
    }

    pub(super) fn carry(&mut self, leaving: Leaving<'_>, now: Tick, dropped: &mut DropQueue) {
        let target = leaving.target.filter(|(_, _, archetype)| archetype.has(self.element));
        let arrived = target.map(|(to, len, _)| (to, len + leaving.rows.len()));
        if self.ticks.get(leaving.chunk.index()).is_none_or(Vec::is_empty) {
            return arrived.into_iter().for_each(|(to, len)| self.extend_to(to, len, now));
        }
        let mut source = std::mem::take(&mut self.ticks[leaving.chunk.index()]);
        self.copies.carry(leaving, source.len(), arrived.is_some(), dropped);
        match arrived.map(|(to, _)| of_chunk(&mut self.ticks, to)) {
            Some(target) => carry(&mut source, leaving, |row| target.push(row)),
            None => carry(&mut source, leaving, drop),
        }
        self.ticks[leaving.chunk.index()] = source;

        let summary = &mut self.summaries[leaving.chunk.index()];
        summary.reset(0, 0);
        if let (Some((to, len)), latest) = (arrived, *summary.latest.get_mut()) {
            of_chunk(&mut self.summaries, to).reset(len, latest);
        }
    }

    pub(super) fn shrink(&mut self, chunks: usize) {
        self.ticks.truncate(chunks);
        self.ticks.shrink_to_fit();
        self.ticks.iter_mut().for_each(Vec::shrink_to_fit);
        self.summaries.truncate(chunks);
        self.summaries.shrink_to_fit();
        self.copies.shrink(chunks);
    }

    pub(super) fn clear(&mut self, dropped: &mut DropQueue) {
        self.ticks.iter_mut().for_each(Vec::clear);
        self.copies.clear(dropped);
    }
}

impl Storage {
    /// Tracks a fragment that no entity has yet.
    pub fn track<T: Fragment + Clone + PartialEq>(&mut self) -> ElementId {
        let element = self.register(TypeInfo::of::<T>());
        assert!(self.chunks_with(element).next().is_none() && self.tracker(element).is_none());
        let copies = Box::new(Copies::<T>::default());
        self.hidden.trackers.push(Tracker {
            element,
            ticks: Vec::new(),
            summaries: Vec::new(),
            copies,
        });
        self.hidden.exist = true;
        self.watch();
        element
    }

    #[inline]
    pub fn tracker(&self, element: ElementId) -> Option<&Tracker> {
        self.hidden.trackers.iter().find(|tracker| tracker.element == element)
    }

    /// Gives living entities that have a tracked fragment the ticks of its adding and of its last change.
    #[cfg(feature = "serde")]
    pub fn set_ticks(
        &mut self,
        element: ElementId,
        all: impl Iterator<Item = (crate::Entity, [Tick; 2])>,
    ) {
        let Some(tracker) = self.hidden.trackers.iter_mut().find(|it| it.element == element) else {
            return;
        };
        for (at, [added, changed]) in
            all.filter_map(|(entity, ticks)| Some((self.slots.locate(entity)?, ticks)))
        {
            tracker.ticks[at.chunk.index()][at.row as usize] =
                RowTicks { added, changed: changed.into() };
        }
    }
}
