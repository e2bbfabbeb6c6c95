//! The log of each type of signal.
//!
//! A signal stays until every receiver has read it and the frame after its own has ended, so a
//! receiver that is made just after the sending still gets it.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::meta::{Signal, TypeInfo, TypeMap};
use crate::storage::Slots;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::{Entity, ValueRef};

/// How many signals of its log a receiver has read. The log forgets one that only it still holds.
pub(crate) type Cursor = Arc<AtomicU64>;

pub(super) struct Delayed<S> {
    pub due: f64,
    pub nth: u64,
    pub target: Option<Entity>,
    pub value: S,
}

impl<S> Ord for Delayed<S> {
    /// The heap gives its greatest first.
    fn cmp(&self, other: &Self) -> Ordering {
        other.due.total_cmp(&self.due).then(other.nth.cmp(&self.nth))
    }
}

impl<S> PartialOrd for Delayed<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> PartialEq for Delayed<S> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<S> Eq for Delayed<S> {}

pub(crate) struct Log<S> {
    pub(super) targets: Vec<Option<Entity>>,
    pub(super) values: Vec<S>,
    /// How many signals have been dropped from the front.
    pub(super) dropped: u64,
    /// How many had been sent when the last frame ended.
    pub(super) old: u64,
    /// And when the one before it did.
    older: u64,
    pub(super) cursors: Vec<Cursor>,
    pub(super) delayed: BinaryHeap<Delayed<S>>,
    delayed_ever: u64,
}

impl<S> Log<S> {
    pub fn push(&mut self, target: Option<Entity>, value: S) {
        self.values.push(value);
        self.targets.push(target);
    }

    pub(super) fn delay(&mut self, due: f64, target: Option<Entity>, value: S) {
        self.delayed.push(Delayed { due, nth: self.delayed_ever, target, value });
        self.delayed_ever += 1;
    }

    pub(super) fn sent(&self) -> u64 {
        self.dropped + self.targets.len() as u64
    }

    pub(super) fn subscribe(&mut self) -> Cursor {
        let cursor = Arc::new(AtomicU64::new(self.dropped));
        self.cursors.push(Arc::clone(&cursor));
        cursor
    }

    /// The positions that the cursor has not read, which count as read from now on.
    pub(super) fn unread(&self, cursor: &Cursor) -> Range<usize> {
        (cursor.swap(self.sent(), Relaxed) - self.dropped) as usize..self.targets.len()
    }

    /// Drops what every receiver has read of the first `most` signals ever sent.
    pub(super) fn trim(&mut self, most: u64) -> FirstPanic {
        self.cursors.retain(|cursor| Arc::strong_count(cursor) > 1);
        let read = self
            .cursors
            .iter()
            .map(|cursor| cursor.load(Relaxed))
            .fold(most.min(self.sent()), u64::min);
        let count = read.saturating_sub(self.dropped) as usize;
        self.dropped += count as u64;
        self.targets.drain(..count);
        let mut panic = FirstPanic::default();
        panic.drop_each(self.values.drain(..count));
        panic
    }
}

impl<S> Drop for Log<S> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        panic.drop_each(self.values.drain(..));
        panic.drop_each(self.delayed.drain());
        panic.resume_unless_unwinding();
    }
}

pub(super) type Visit<'a> = &'a mut dyn FnMut(Entity, &'static TypeInfo, &dyn Debug);

pub(super) trait Channel: Any + Send + Sync {
    #[cfg(feature = "serde")]
    fn saved(&self) -> &dyn super::saved::SavedLog;
    /// Returns how many were skipped.
    fn release_due(&mut self, now: f64, slots: &Slots) -> u64;
    fn end_frame(&mut self) -> FirstPanic;
    fn visit_last_frame(&mut self, visit: Visit<'_>);
}

impl<S: Signal> Channel for Mutex<Log<S>> {
    #[cfg(feature = "serde")]
    fn saved(&self) -> &dyn super::saved::SavedLog {
        self
    }

    fn release_due(&mut self, now: f64, slots: &Slots) -> u64 {
        let (log, mut skipped) = (lock_mut(self), 0);
        while log.delayed.peek().is_some_and(|next| next.due <= now) {
            let Some(Delayed { target, value, .. }) = log.delayed.pop() else { break };
            if target.is_none_or(|target| slots.locate(target).is_some()) {
                log.push(target, value);
            } else {
                skipped += 1;
            }
        }
        skipped
    }

    fn end_frame(&mut self) -> FirstPanic {
        let log = lock_mut(self);
        let sent = log.sent();
        log.older = std::mem::replace(&mut log.old, sent);
        log.trim(log.older)
    }

    fn visit_last_frame(&mut self, visit: Visit<'_>) {
        let log = lock_mut(self);
        let [from, to] = [log.older, log.old].map(|sent| sent.saturating_sub(log.dropped) as usize);
        for (target, value) in log.targets.iter().zip(&log.values).take(to).skip(from) {
            if let Some(target) = *target {
                visit(target, TypeInfo::of::<S>(), &ValueRef::of_signal(value));
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Channels {
    pub(super) channels: Vec<Box<dyn Channel>>,
    pub(super) places: TypeMap<usize>,
}

impl Channels {
    pub fn open<S: Signal>(&mut self) -> &mut Log<S> {
        let at = self.places.get(TypeId::of::<S>()).copied().unwrap_or_else(|| {
            self.places.insert(TypeId::of::<S>(), self.channels.len());
            self.channels.push(Box::new(Mutex::new(Log::<S> {
                targets: Vec::new(),
                values: Vec::new(),
                dropped: 0,
                old: 0,
                older: 0,
                cursors: Vec::new(),
                delayed: BinaryHeap::new(),
                delayed_ever: 0,
            })));
            self.channels.len() - 1
        });
        let channel: &mut dyn Any = &mut *self.channels[at];
        lock_mut(channel.downcast_mut::<Mutex<Log<S>>>().expect("the place is that type's"))
    }

    /// The log of a type that has been opened.
    pub fn log<S: Signal>(&self) -> MutexGuard<'_, Log<S>> {
        let channel: &dyn Any =
            &*self.channels[*self.places.get(TypeId::of::<S>()).expect("it is open")];
        lock(channel.downcast_ref::<Mutex<Log<S>>>().expect("the place is that type's"))
    }

    /// Sends the delayed signals that are due, and returns how many of them were skipped.
    #[inline]
    pub fn release_due(&mut self, now: f64, slots: &Slots) -> u64 {
        self.channels.iter_mut().map(|channel| channel.release_due(now, slots)).sum()
    }

    #[inline]
    pub fn end_frame(&mut self) {
        let mut panic = FirstPanic::default();
        self.channels.iter_mut().for_each(|channel| panic.merge(channel.end_frame()));
        panic.resume();
    }
}
