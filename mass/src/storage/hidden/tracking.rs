//! What makes changes exact: for each row of a tracked fragment, when it was added, when its value last
//! became different, and a copy of the value to compare with.
//!
//! A new row has no copy until it is first compared, since `Clone` is user code.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Leaving;
use crate::meta::{AnyVec, Fragment, TypeInfo};
use crate::storage::drop_queue::DropQueue;
use crate::storage::{ChunkId, ElementId, FragmentReader, Storage, Tick};
use crate::unwind::{lock, lock_mut};

/// By chunk, an entry for each row. A chunk that lacks the fragment has none.
struct ByRow<T>(Vec<Vec<T>>);

impl<T: Default> ByRow<T> {
    fn of(&self, chunk: ChunkId) -> &[T] {
        self.0.get(chunk.index()).map_or(&[], Vec::as_slice)
    }

    fn of_mut(&mut self, chunk: ChunkId) -> &mut Vec<T> {
        self.0.resize_with(self.0.len().max(chunk.index() + 1), Vec::new);
        &mut self.0[chunk.index()]
    }

    fn shrink(&mut self, chunks: usize) {
        self.0.truncate(chunks);
        self.0.shrink_to_fit();
        self.0.iter_mut().for_each(Vec::shrink_to_fit);
    }

    /// Moves the rows' entries to `target`, or without one to `lose`.
    fn carry(&mut self, leaving: Leaving<'_>, target: Option<ChunkId>, mut lose: impl FnMut(T)) {
        let mut source = std::mem::take(self.of_mut(leaving.chunk));
        let entries = leaving.rows.iter().map(|row| std::mem::take(&mut source[row as usize]));
        match target {
            Some(target) => self.of_mut(target).extend(entries),
            None => entries.for_each(&mut lose),
        }
        for &(hole, filler) in leaving.holes.pairs() {
            source.swap(hole as usize, filler as usize);
        }
        source.truncate(source.len() - leaving.rows.len());
        *self.of_mut(leaving.chunk) = source;
    }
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

/// The copies of one type's values.
trait Copies: Send {
    fn extend_to(&mut self, chunk: ChunkId, len: usize);
    fn carry(&mut self, leaving: Leaving<'_>, target: Option<ChunkId>, dropped: &mut DropQueue);
    fn clear(&mut self, dropped: &mut DropQueue);
    fn shrink(&mut self, chunks: usize);
    /// Brings the copies of some rows up to date, and names those whose value was different.
    fn compare(
        &mut self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        differs: &mut dyn FnMut(usize),
    );
}

fn queue_drops<T: Fragment>(dropped: &mut DropQueue, lose: impl FnOnce(&mut dyn FnMut(Option<T>))) {
    let mut lost = AnyVec::new::<T>();
    lose(&mut |copy| {
        copy.into_iter().filter(|_| std::mem::needs_drop::<T>()).for_each(|it| lost.push(it))
    });
    if lost.len() > 0 {
        dropped.push(lost.take_all(TypeInfo::of::<T>()));
    }
}

impl<T: Fragment + Clone + PartialEq> Copies for ByRow<Option<T>> {
    fn extend_to(&mut self, chunk: ChunkId, len: usize) {
        self.of_mut(chunk).resize_with(len, || None);
    }

    fn carry(&mut self, leaving: Leaving<'_>, target: Option<ChunkId>, dropped: &mut DropQueue) {
        queue_drops(dropped, |lose| ByRow::carry(self, leaving, target, lose));
    }

    fn clear(&mut self, dropped: &mut DropQueue) {
        queue_drops(dropped, |lose| self.0.iter_mut().flat_map(|it| it.drain(..)).for_each(lose));
    }

    fn shrink(&mut self, chunks: usize) {
        ByRow::shrink(self, chunks);
    }

    fn compare(
        &mut self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        differs: &mut dyn FnMut(usize),
    ) {
        let pairs = self.of_mut(chunk)[rows.clone()]
            .iter_mut()
            .zip(&values.column::<T>(chunk)[rows.clone()]);
        for (row, (copy, value)) in rows.zip(pairs) {
            match copy {
                Some(copy) if *copy == *value => {}
                Some(copy) => {
                    differs(row);
                    copy.clone_from(value);
                }
                None => *copy = Some(value.clone()),
            }
        }
    }
}

pub(crate) struct Tracker {
    pub(super) element: ElementId,
    ticks: ByRow<RowTicks>,
    /// By chunk, a tick that none of its rows has changed after.
    latest: Vec<AtomicU64>,
    copies: Mutex<Box<dyn Copies>>,
}

impl Tracker {
    /// The ticks of a chunk's rows; none if no row has been added or has changed after `since`.
    #[inline]
    pub fn ticks_after(&self, chunk: ChunkId, since: Tick) -> &[RowTicks] {
        let is_later = self.latest.get(chunk.index()).is_some_and(|it| it.load(Relaxed) > since);
        if is_later { self.ticks.of(chunk) } else { &[] }
    }

    /// Counts those of the rows whose value differs from its copy as changed at `tick`. Runs user code.
    pub fn compare(
        &self,
        values: FragmentReader<'_>,
        chunk: ChunkId,
        rows: Range<usize>,
        tick: Tick,
    ) {
        let ticks = self.ticks.of(chunk);
        lock(&self.copies).compare(values, chunk, rows, &mut |row| {
            ticks[row].changed.store(tick, Relaxed);
            let latest = &self.latest[chunk.index()];
            latest.store(latest.load(Relaxed).max(tick), Relaxed);
        });
    }

    fn latest_mut(&mut self, chunk: ChunkId) -> &mut Tick {
        self.latest.resize_with(self.latest.len().max(chunk.index() + 1), AtomicU64::default);
        self.latest[chunk.index()].get_mut()
    }

    /// Counts the rows that have no entry yet as added now.
    pub(super) fn extend_to(&mut self, chunk: ChunkId, len: usize, now: Tick) {
        if self.ticks.of(chunk).len() < len {
            self.ticks
                .of_mut(chunk)
                .resize_with(len, || RowTicks { added: now, changed: now.into() });
            lock_mut(&mut self.copies).extend_to(chunk, len);
            *self.latest_mut(chunk) = now;
        }
    }

    pub(super) fn carry(&mut self, leaving: Leaving<'_>, now: Tick, dropped: &mut DropQueue) {
        let target = leaving.target.filter(|(_, _, archetype)| archetype.has(self.element));
        let to = target.map(|(to, ..)| to);
        if !self.ticks.of(leaving.chunk).is_empty() {
            self.ticks.carry(leaving, to, drop);
            lock_mut(&mut self.copies).carry(leaving, to, dropped);
            if let Some(to) = to {
                *self.latest_mut(to) = (*self.latest_mut(to)).max(*self.latest_mut(leaving.chunk));
            }
        } else if let Some((to, len, _)) = target {
            self.extend_to(to, len + leaving.rows.len(), now);
        }
    }

    pub(super) fn shrink(&mut self, chunks: usize) {
        self.ticks.shrink(chunks);
        self.latest.truncate(chunks);
        self.latest.shrink_to_fit();
        lock_mut(&mut self.copies).shrink(chunks);
    }

    pub(super) fn clear(&mut self, dropped: &mut DropQueue) {
        self.ticks.0.iter_mut().for_each(Vec::clear);
        lock_mut(&mut self.copies).clear(dropped);
    }
}

impl Storage {
    /// Tracks a fragment that no entity has yet.
    pub fn track<T: Fragment + Clone + PartialEq>(&mut self) -> ElementId {
        let element = self.register(TypeInfo::of::<T>());
        assert!(self.chunks_with(element).next().is_none() && self.tracker(element).is_none());
        let copies = Mutex::new(Box::new(ByRow::<Option<T>>(Vec::new())) as Box<dyn Copies>);
        self.hidden.trackers.push(Tracker {
            element,
            ticks: ByRow(Vec::new()),
            latest: Vec::new(),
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
            tracker.ticks.of_mut(at.chunk)[at.row as usize] =
                RowTicks { added, changed: changed.into() };
        }
    }
}
