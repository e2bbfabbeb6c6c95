//! The log of each type of signal.
//!
//! A signal stays until every receiver has read it and the frame after its own has ended. A new
//! receiver starts with the signals of the last frame, so one that is made just after the sending still
//! gets them, and what it gets does not depend on how far others lag.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use crate::change::WorldCell;
use crate::meta::{Signal, TypeInfo, TypeMap};
use crate::param::ReadPosition;
use crate::storage::Slots;
use crate::unwind::{FirstPanic, write_mut};
use crate::{Entity, ValueRef, World};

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

pub(super) struct Receiver {
    pub position: ReadPosition,
    /// Whether it is a host's reader, which other players need not have.
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only checksums ask"))]
    pub is_host: bool,
}

impl Receiver {
    pub fn is_alive(&self) -> bool {
        Arc::strong_count(&self.position) > 1
    }
}

pub(crate) struct Log<S> {
    pub(super) targets: Vec<Option<Entity>>,
    pub(super) values: Vec<S>,
    /// How many signals have been dropped from the front.
    pub(super) dropped: u64,
    /// How many had been sent when the last frame ended.
    pub(super) old: u64,
    /// And when the one before it did.
    pub(super) older: u64,
    pub(super) receivers: Vec<Receiver>,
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

    /// Where a new receiver starts.
    pub(super) fn start(&self) -> u64 {
        self.older.max(self.dropped)
    }

    pub(super) fn subscribe(&mut self, is_host: bool) -> ReadPosition {
        let position = Arc::new(AtomicU64::new(self.start()));
        self.receivers.push(Receiver { position: Arc::clone(&position), is_host });
        position
    }

    /// The positions that a receiver has not read, which count as read from now on.
    pub(super) fn unread(&self, position: &ReadPosition) -> Range<usize> {
        (position.swap(self.sent(), Relaxed) - self.dropped) as usize..self.targets.len()
    }

    /// Drops what every receiver has read of the first `most` signals ever sent.
    pub(super) fn trim(&mut self, most: u64) -> FirstPanic {
        self.receivers.retain(Receiver::is_alive);
        let read = self
            .receivers
            .iter()
            .map(|receiver| receiver.position.load(Relaxed))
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

    fn shrink(&mut self);
}

impl<S: Signal> Channel for RwLock<Log<S>> {
    #[cfg(feature = "serde")]
    fn saved(&self) -> &dyn super::saved::SavedLog {
        self
    }

    fn release_due(&mut self, now: f64, slots: &Slots) -> u64 {
        let (log, mut skipped) = (write_mut(self), 0);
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
        let log = write_mut(self);
        let sent = log.sent();
        log.older = std::mem::replace(&mut log.old, sent);
        log.trim(log.older)
    }

    fn shrink(&mut self) {
        let log = write_mut(self);
        log.targets.shrink_to_fit();
        log.values.shrink_to_fit();
        log.delayed.shrink_to_fit();
    }

    fn visit_last_frame(&mut self, visit: Visit<'_>) {
        let log = write_mut(self);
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
    /// The world's log of `S`, which is made if there is none.
    #[inline]
    pub fn open<S: Signal>(world: &mut World) -> &mut Log<S> {
        let Self { channels, places } = world.extension_or(|_| Self::default());
        let at = places.get(TypeId::of::<S>()).copied().unwrap_or_else(|| {
            places.insert(TypeId::of::<S>(), channels.len());
            channels.push(Box::new(RwLock::new(Log::<S> {
                targets: Vec::new(),
                values: Vec::new(),
                dropped: 0,
                old: 0,
                older: 0,
                receivers: Vec::new(),
                delayed: BinaryHeap::new(),
                delayed_ever: 0,
            })));
            channels.len() - 1
        });
        let channel: &mut dyn Any = &mut *channels[at];
        write_mut(channel.downcast_mut::<RwLock<Log<S>>>().expect("the place is that type's"))
    }

    /// The log of a type that has been opened.
    pub fn log<S: Signal>(world: WorldCell<'_>) -> &RwLock<Log<S>> {
        let find = |it: &'_ Self| it.places.get(TypeId::of::<S>()).copied();
        let (channels, at) =
            world.extension::<Self>().and_then(|it| Some((it, find(it)?))).expect("it is open");
        let channel: &dyn Any = &*channels.channels[at];
        channel.downcast_ref().expect("the place is that type's")
    }

    pub fn shrink(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.shrink());
    }

    /// Sends the delayed signals that are due. Those whose entity has died are skipped.
    #[inline]
    pub fn release_due(world: &mut World) {
        let now = world.time.elapsed();
        let Some((own, storage)) = world.extension_and_storage::<Self>() else { return };
        let skipped: u64 =
            own.channels.iter_mut().map(|it| it.release_due(now, &storage.slots)).sum();
        world.skipped += skipped;
    }

    #[inline]
    pub fn end_frame(world: &mut World) {
        let Some(own) = world.extension_mut::<Self>() else { return };
        let mut panic = FirstPanic::default();
        own.channels.iter_mut().for_each(|channel| panic.merge(channel.end_frame()));
        panic.resume();
    }
}
