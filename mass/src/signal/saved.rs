//! What snapshots need of the logs of signals.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::Channels;
use super::channel::{Cursor, Log};
use crate::Entity;
use crate::meta::{Signal, TypeInfo};
use crate::unwind::{FirstPanic, lock};

/// The signals of one type that a receiver has yet to read, and then the delayed ones.
pub(crate) struct Pending {
    pub info: &'static TypeInfo,
    pub values: Vec<(*const u8, usize)>,
    pub targets: Vec<Option<Entity>>,
    pub due: Vec<f64>,
    /// How many were sent before the last frame ended.
    pub old: usize,
}

pub(super) trait SavedLog {
    fn pending(&self) -> Pending;
    /// The positions of the first signal in the log, and of the next to be sent.
    fn ends(&self) -> (u64, u64);
    fn clear(&self) -> FirstPanic;
    /// # Safety
    /// `values` has a signal of the log's type for each target, and they are not used again.
    unsafe fn fill(&self, values: *const u8, targets: &[Option<Entity>], due: &[f64], old: usize);
}

/// Sorts delayed signals by when they are due, then by when they were sent. It is not generic, since
/// a sort is slow to compile for each type of signal.
#[inline(never)]
fn by_due(mut delayed: Vec<(f64, u64, usize)>) -> Vec<(f64, u64, usize)> {
    delayed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    delayed
}

impl<S: Signal> SavedLog for Mutex<Log<S>> {
    fn pending(&self) -> Pending {
        let log = lock(self);
        let cursors = log.cursors.iter().filter(|cursor| Arc::strong_count(cursor) > 1);
        let first = cursors.map(|cursor| cursor.load(Relaxed)).min().unwrap_or(log.dropped);
        let from = (first - log.dropped) as usize;
        let heap = log.delayed.as_slice();
        let order = by_due(heap.iter().zip(0..).map(|(it, at)| (it.due, it.nth, at)).collect());
        let delayed = order.iter().map(|&(_, _, at)| &heap[at]);
        let values = std::iter::once(&log.values[from..])
            .chain(delayed.clone().map(|it| std::slice::from_ref(&it.value)));
        Pending {
            info: TypeInfo::of::<S>(),
            values: values.map(|run| (run.as_ptr().cast(), run.len())).collect(),
            targets: log.targets[from..]
                .iter()
                .copied()
                .chain(delayed.clone().map(|it| it.target))
                .collect(),
            due: delayed.clone().map(|it| it.due).collect(),
            old: log.old.saturating_sub(first) as usize,
        }
    }

    fn ends(&self) -> (u64, u64) {
        let log = lock(self);
        (log.dropped, log.sent())
    }

    fn clear(&self) -> FirstPanic {
        let mut log = lock(self);
        let sent = log.sent();
        log.cursors.iter().for_each(|cursor| cursor.store(sent, Relaxed));
        log.old = sent;
        let mut panic = log.trim(sent);
        panic.drop_each(log.delayed.drain());
        panic
    }

    unsafe fn fill(&self, values: *const u8, targets: &[Option<Entity>], due: &[f64], old: usize) {
        let mut log = lock(self);
        for (nth, &target) in targets.iter().enumerate() {
            // SAFETY: the caller's promise.
            let value = unsafe { values.cast::<S>().add(nth).read() };
            match (nth + due.len()).checked_sub(targets.len()) {
                Some(delayed) => log.delay(due[delayed], target, value),
                None => log.push(target, value),
            }
        }
        log.old += old as u64;
    }
}

impl Channels {
    fn saved(&self, info: &TypeInfo) -> Option<&dyn SavedLog> {
        self.places.get(info.id).map(|&at| self.channels[at].saved())
    }

    pub fn pending(&self) -> impl Iterator<Item = Pending> {
        self.channels.iter().map(|channel| channel.saved().pending())
    }

    /// The cursor is one of that type's log, as in the next call.
    pub fn unread(&self, info: &TypeInfo, cursor: &Cursor) -> u64 {
        self.saved(info).map_or(0, |log| log.ends().1 - cursor.load(Relaxed))
    }

    pub fn set_unread(&self, info: &TypeInfo, cursor: &Cursor, unread: u64) {
        if let Some((first, next)) = self.saved(info).map(SavedLog::ends) {
            cursor.store(next.saturating_sub(unread).max(first), Relaxed);
        }
    }

    /// Drops every signal. Each receiver will read those that come next.
    pub fn clear(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        self.channels.iter().for_each(|channel| panic.merge(channel.saved().clear()));
        panic
    }

    /// # Safety
    /// `values` has a signal of that type for each target, and they are not used again.
    pub unsafe fn fill(
        &mut self,
        info: &TypeInfo,
        values: *const u8,
        targets: &[Option<Entity>],
        due: &[f64],
        old: usize,
    ) {
        info.erased.serialisers().open.inspect(|open| open(self));
        if let Some(log) = self.saved(info) {
            // SAFETY: the caller's promise.
            unsafe { log.fill(values, targets, due, old) };
        }
    }
}
