//! What snapshots need of the logs of signals.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use super::Channels;
use super::channel::Log;
use crate::meta::{AnySlice, AnyVec, Probe, SerialisersOf, SetUp, Signal, TypeInfo};
use crate::param::ReadPosition;
use crate::unwind::{FirstPanic, read, write};
use crate::{Entity, Error, World};

/// The signals of one type that a receiver has yet to read, and then the delayed ones.
pub(crate) struct Pending<'a> {
    pub info: &'static TypeInfo,
    pub values: Vec<AnySlice<'a>>,
    pub targets: Vec<Option<Entity>>,
    pub due: Vec<f64>,
    /// How many were sent before the last frame ended.
    pub old: usize,
}

type VisitPending<'v> = &'v mut dyn FnMut(Pending<'_>) -> Result<(), Error>;

pub(super) trait SavedLog {
    fn visit_pending(&self, visit: VisitPending<'_>) -> Result<(), Error>;
    /// The positions of the first signal in the log, and of the next to be sent.
    fn ends(&self) -> (u64, u64);
    fn clear(&self) -> FirstPanic;
    /// Takes a signal for each target. The last ones are delayed until they are `due`.
    fn fill(&self, values: &mut AnyVec, targets: &[Option<Entity>], due: &[f64], old: usize);
}

/// Sorts delayed signals by when they are due, then by when they were sent. It is not generic, since
/// a sort is slow to compile for each type of signal.
#[inline(never)]
fn by_due(mut delayed: Vec<(f64, u64, usize)>) -> Vec<(f64, u64, usize)> {
    delayed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    delayed
}

impl<S: Signal> SavedLog for RwLock<Log<S>> {
    fn visit_pending(&self, visit: VisitPending<'_>) -> Result<(), Error> {
        let log = read(self);
        let positions = log.positions.iter().filter(|position| Arc::strong_count(position) > 1);
        let first = positions.map(|position| position.load(Relaxed)).min().unwrap_or(log.dropped);
        let from = (first - log.dropped) as usize;
        let heap = log.delayed.as_slice();
        let order = by_due(heap.iter().zip(0..).map(|(it, at)| (it.due, it.nth, at)).collect());
        let delayed = order.iter().map(|&(_, _, at)| &heap[at]);
        let values = std::iter::once(&log.values[from..])
            .chain(delayed.clone().map(|it| std::slice::from_ref(&it.value)));
        let targets =
            log.targets[from..].iter().copied().chain(delayed.clone().map(|it| it.target));
        visit(Pending {
            info: TypeInfo::of::<S>(),
            values: values.map(AnySlice::new).collect(),
            targets: targets.collect(),
            due: delayed.clone().map(|it| it.due).collect(),
            old: log.old.saturating_sub(first) as usize,
        })
    }

    fn ends(&self) -> (u64, u64) {
        let log = read(self);
        (log.dropped, log.sent())
    }

    fn clear(&self) -> FirstPanic {
        let mut log = write(self);
        let sent = log.sent();
        log.positions.iter().for_each(|position| position.store(sent, Relaxed));
        log.old = sent;
        let mut panic = log.trim(sent);
        panic.drop_each(log.delayed.drain());
        panic
    }

    fn fill(&self, values: &mut AnyVec, targets: &[Option<Entity>], due: &[f64], old: usize) {
        let mut log = write(self);
        for (nth, (&target, value)) in targets.iter().zip(values.drain::<S>()).enumerate() {
            match (nth + due.len()).checked_sub(targets.len()) {
                Some(delayed) => log.delay(due[delayed], target, value),
                None => log.push(target, value),
            }
        }
        log.old += old as u64;
    }
}

#[allow(missing_docs)]
impl<S: Signal> Probe<S> {
    pub fn __signal(self, found: SerialisersOf<S>) -> SerialisersOf<S> {
        found.with_log(|set_up| _ = Channels::open::<S>(set_up.world()))
    }
}

impl Channels {
    fn saved_logs(world: &World) -> impl Iterator<Item = &dyn SavedLog> {
        world.extension::<Self>().into_iter().flat_map(|it| &it.channels).map(|it| it.saved())
    }

    fn saved_log<'w>(world: &'w World, info: &TypeInfo) -> Option<&'w dyn SavedLog> {
        let own = world.extension::<Self>()?;
        own.places.get(info.id).map(|&at| own.channels[at].saved())
    }

    pub fn visit_pending(world: &World, visit: VisitPending<'_>) -> Result<(), Error> {
        Self::saved_logs(world).try_for_each(|log| log.visit_pending(visit))
    }

    /// The position is one in that type's log, as in the next call.
    pub fn unread(world: &World, info: &TypeInfo, position: &ReadPosition) -> u64 {
        Self::saved_log(world, info).map_or(0, |log| log.ends().1 - position.load(Relaxed))
    }

    pub fn set_unread(world: &World, info: &TypeInfo, position: &ReadPosition, unread: u64) {
        if let Some((first, next)) = Self::saved_log(world, info).map(SavedLog::ends) {
            position.store(next.saturating_sub(unread).max(first), Relaxed);
        }
    }

    /// Drops every signal. Each receiver will read those that come next.
    pub fn clear(world: &mut World) -> FirstPanic {
        let mut panic = FirstPanic::default();
        Self::saved_logs(world).for_each(|log| panic.merge(log.clear()));
        panic
    }

    /// Gives the log of the signal `info` one of the values for each target.
    pub fn fill(
        world: &mut World,
        (info, values): (&TypeInfo, &mut AnyVec),
        targets: &[Option<Entity>],
        due: &[f64],
        old: usize,
    ) {
        info.erased.serialisers().open_log(&mut SetUp(world));
        if let Some(log) = Self::saved_log(world, info) {
            log.fill(values, targets, due, old);
        }
    }
}
