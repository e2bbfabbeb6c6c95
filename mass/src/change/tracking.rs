//! Finds the rows of a tracked fragment whose value has become different.
//!
//! Each loan of the fragment is compared before the next one starts, and before anyone asks. So what
//! counts as a change depends only on the writers, and never on who has looked in between.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::{Change, ExclusiveCell, Interest, Listener, Role, Transition, Watcher, Written};
use crate::Entity;
use crate::meta::{Fragment, SetUp, TypeInfo};
use crate::storage::{ChunkId, ElementId, FragmentReader, Storage, Tick};
use crate::unwind::lock;
use crate::workers::Workers;

/// What `#[mass(tracked)]` asks of a fragment.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is marked `tracked`, but its values cannot be compared",
    label = "needs `Clone` and `PartialEq`",
    note = "add `#[derive(Clone, PartialEq)]` to it"
)]
pub trait Comparable: Clone + PartialEq {}

#[diagnostic::do_not_recommend]
impl<T: Clone + PartialEq> Comparable for T {}

#[allow(missing_docs)]
pub fn declare_tracked<T: Fragment + Comparable>(set_up: &mut SetUp<'_>) {
    let world = set_up.world();
    let element = world.storage.track::<T>();
    let changes =
        Arc::new(Changes { element, lent: Mutex::default(), is_lent: AtomicBool::new(false) });
    world.listen(Role::Bookkeeping, changes.clone());
    world.watchers.add(TypeInfo::of::<T>(), element, changes);
}

/// What has been lent since the last comparison.
#[derive(Default)]
struct Loans {
    entities: Vec<Entity>,
    columns: bool,
    /// Every write of a column up to this tick has been compared.
    seen: Tick,
    /// Scratch space.
    chunks: Vec<ChunkId>,
}

struct Changes {
    element: ElementId,
    lent: Mutex<Loans>,
    /// Lets the readers that run together skip the lock.
    is_lent: AtomicBool,
}

/// Fewer rows are compared before a thread could help.
const WORTH_SHARING_ROWS: usize = 1 << 16;

impl Changes {
    fn compare_chunks(&self, values: FragmentReader<'_>, chunks: &[ChunkId], workers: &Workers) {
        let (len, next) = (|id: ChunkId| values.storage().chunk(id).len(), AtomicUsize::new(0));
        let work = || {
            while let Some(&id) = chunks.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.compare(values, id, 0..len(id));
            }
        };
        if chunks.iter().copied().map(len).sum::<usize>() < WORTH_SHARING_ROWS
            || !workers.has_chosen_helpers()
        {
            return work();
        }
        workers.share(&|_| work(), |job| {
            job.request_helpers(chunks.len() - 1);
            work();
        });
    }

    /// Those of the rows that differ count as changed when the column was last written.
    fn compare(&self, values: FragmentReader<'_>, id: ChunkId, rows: std::ops::Range<usize>) {
        let storage = values.storage();
        if storage.archetype(storage.chunk(id).archetype()).has(self.element) {
            let tick = storage.last_write(storage.chunk(id), self.element);
            storage.tracker(self.element).inspect(|it| it.compare(values, id, rows, tick));
        }
    }
}

impl Watcher for Changes {
    fn is_eager(&self) -> bool {
        true
    }

    fn mark(&self, written: Written<'_>) {
        let mut lent = lock(&self.lent);
        match written {
            Written::Columns => lent.columns = true,
            Written::Entities(entities) => lent.entities.extend_from_slice(entities),
        }
        self.is_lent.store(true, Ordering::Relaxed);
    }

    fn catch_up(&self, values: FragmentReader<'_>) {
        self.catch_up_on(values, &Workers::default());
    }

    fn catch_up_on(&self, values: FragmentReader<'_>, workers: &Workers) {
        // With a tick at hand, `seen` moves on, so that the next loan's comparison covers only its own chunks.
        if !self.is_lent.load(Ordering::Acquire) && !values.has_tick() {
            return;
        }
        let (storage, lent) = (values.storage(), &mut *lock(&self.lent));
        for at in lent.entities.iter().filter_map(|&entity| storage.slots.locate(entity)) {
            self.compare(values, at.chunk, at.row as usize..at.row as usize + 1);
        }
        if lent.columns {
            let is_written =
                |&id: &ChunkId| storage.last_write(storage.chunk(id), self.element) > lent.seen;
            lent.chunks.clear();
            lent.chunks.extend(storage.chunks_with(self.element).filter(is_written));
            self.compare_chunks(values, &lent.chunks, workers);
        }
        if lent.columns || values.has_tick() {
            lent.seen = lent.seen.max(values.until());
        }
        lent.entities.clear();
        lent.columns = false;
        self.is_lent.store(false, Ordering::Release);
    }

    fn shrink(&self) {
        let lent = &mut *lock(&self.lent);
        lent.entities.shrink_to_fit();
        lent.chunks = Vec::new();
    }

    #[cfg(feature = "serde")]
    fn reload(&self, _: FragmentReader<'_>, _: &[super::Latecomers], _: bool) {
        // No row has its copy now, and the next comparison makes them all.
        *lock(&self.lent) = Loans::default();
        self.mark(Written::Columns);
    }
}

impl Listener for Changes {
    fn interest(&self, storage: &Storage, transition: Transition) -> Interest {
        let before = transition.overwrites(storage, self.element);
        Interest { before, after: before || transition.adds(storage, self.element) }
    }

    fn before(&self, world: &mut ExclusiveCell<'_>, _: Change<'_>) {
        self.catch_up(world.reader().only(self.element, None));
    }

    fn after(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        for rows in change.rows.ranges() {
            let values = world.reader().only(self.element, None);
            self.compare(values, change.chunk, rows.start as usize..rows.end as usize);
        }
    }
}
