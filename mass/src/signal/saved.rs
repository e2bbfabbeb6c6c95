//! What snapshots need of the logs of signals.

use std::sync::RwLock;
use std::sync::atomic::Ordering::Relaxed;

use super::Channels;
use super::channel::{Log, Receiver};
use crate::meta::{AnySlice, AnyVec, Probe, SerialisersOf, SetUp, Signal, TypeInfo};
use crate::param::ReadPosition;
use crate::unwind::{FirstPanic, read, write};
use crate::{Entity, Error, World};

/// The signals of one type that a receiver has yet to read or a new one would get, and then the
/// delayed ones.
pub(crate) struct Pending<'a> {
    pub info: &'static TypeInfo,
    pub values: Vec<AnySlice<'a>>,
    pub targets: Vec<Option<Entity>>,
    pub due: Vec<f64>,
    pub marks: Marks,
}

/// Places among the pending signals, each as how many come before it.
#[derive(Clone, Copy)]
pub(crate) struct Marks {
    /// The end of the last frame, and of the one before it.
    pub old: usize,
    pub older: usize,
    /// What every receiver has read.
    pub read: usize,
}

/// Which of the signals that have been sent count as pending.
#[derive(Clone, Copy)]
pub(crate) enum WaitingFor {
    /// Those that any receiver, now or later, would get.
    Anyone,
    /// Those that a receiver has yet to read.
    Receivers,
    /// Those that a processor has yet to read, which no host's reader sways.
    Processors,
}

type VisitPending<'v> = &'v mut dyn FnMut(Pending<'_>) -> Result<(), Error>;

pub(crate) trait SavedLog {
    fn visit_pending(&self, waiting: WaitingFor, visit: VisitPending<'_>) -> Result<(), Error>;
    /// The positions of the first signal in the log, of a new receiver's first, and of the next to be sent.
    fn ends(&self) -> [u64; 3];
    fn clear(&self) -> FirstPanic;
    /// Takes a signal for each target. The last ones are delayed until they are `due`.
    fn fill(&self, values: &mut AnyVec, targets: &[Option<Entity>], due: &[f64], marks: Marks);
}

/// Sorts delayed signals by when they are due, then by when they were sent. It is not generic, since
/// a sort is slow to compile for each type of signal.
#[inline(never)]
fn by_due(mut delayed: Vec<(f64, u64, usize)>) -> Vec<(f64, u64, usize)> {
    delayed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    delayed
}

impl<S: Signal> SavedLog for RwLock<Log<S>> {
    fn visit_pending(&self, waiting: WaitingFor, visit: VisitPending<'_>) -> Result<(), Error> {
        let log = read(self);
        let counts = |it: &&Receiver| {
            it.is_alive() && !(it.is_host && matches!(waiting, WaitingFor::Processors))
        };
        let positions = log.receivers.iter().filter(counts).map(|it| it.position.load(Relaxed));
        let unread = positions.min().unwrap_or(log.start());
        let first =
            if matches!(waiting, WaitingFor::Anyone) { unread.min(log.start()) } else { unread };
        let [old, older, read] =
            [log.old, log.older, unread].map(|it| it.saturating_sub(first) as usize);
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
            marks: Marks { old, older, read },
        })
    }

    fn ends(&self) -> [u64; 3] {
        let log = read(self);
        [log.dropped, log.start(), log.sent()]
    }

    fn clear(&self) -> FirstPanic {
        let mut log = write(self);
        let sent = log.sent();
        log.receivers.iter().for_each(|it| it.position.store(sent, Relaxed));
        (log.old, log.older) = (sent, sent);
        let mut panic = log.trim(sent);
        panic.drop_each(log.delayed.drain());
        panic
    }

    fn fill(&self, values: &mut AnyVec, targets: &[Option<Entity>], due: &[f64], marks: Marks) {
        let mut log = write(self);
        for (nth, (&target, value)) in targets.iter().zip(values.drain::<S>()).enumerate() {
            match (nth + due.len()).checked_sub(targets.len()) {
                Some(delayed) => log.delay(due[delayed], target, value),
                None => log.push(target, value),
            }
        }
        log.old += marks.old as u64;
        log.older += marks.older as u64;
        log.receivers.iter().for_each(|it| _ = it.position.fetch_add(marks.read as u64, Relaxed));
    }
}

#[allow(missing_docs)]
impl<S: Signal> Probe<S> {
    pub fn __signal(self, found: SerialisersOf<S>) -> SerialisersOf<S> {
        found.with_log(|set_up| _ = Channels::open::<S>(set_up.world()))
    }
}

impl Channels {
    pub fn saved_logs(world: &World) -> impl Iterator<Item = &dyn SavedLog> {
        world.extension::<Self>().into_iter().flat_map(|it| &it.channels).map(|it| it.saved())
    }

    fn saved_log<'w>(world: &'w World, info: &TypeInfo) -> Option<&'w dyn SavedLog> {
        let own = world.extension::<Self>()?;
        own.places.get(info.id).map(|&at| own.channels[at].saved())
    }

    /// The position is one in that type's log, as in the next call.
    pub fn unread(world: &World, info: &TypeInfo, position: &ReadPosition) -> u64 {
        Self::saved_log(world, info).map_or(0, |log| log.ends()[2] - position.load(Relaxed))
    }

    /// Without a count, the receiver starts as a new one does.
    pub fn set_unread(
        world: &World,
        info: &TypeInfo,
        position: &ReadPosition,
        unread: Option<u64>,
    ) {
        if let Some([first, start, next]) = Self::saved_log(world, info).map(SavedLog::ends) {
            position.store(unread.map_or(start, |it| next.saturating_sub(it).max(first)), Relaxed);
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
        marks: Marks,
    ) {
        info.erased.serialisers().open_log(&mut SetUp(world));
        if let Some(log) = Self::saved_log(world, info) {
            log.fill(values, targets, due, marks);
        }
    }
}
