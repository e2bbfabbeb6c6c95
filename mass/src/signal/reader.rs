//! Reading all signals of a type at once: in a processor, or from the host.

use std::fmt;
use std::marker::PhantomData;

use super::channel;
use crate::error::OrRaise;
use crate::meta::{Signal, TypeInfo};
use crate::processor::{Run, State};
use crate::query::{Cursor, Param};
use crate::requirement::{Access, StateSpec, Usage};
use crate::{Entity, Error, World};

/// Every signal of a type since the last read, in the order sent, whoever it was sent to.
///
/// As a parameter it suits a processor that runs once a frame. It is also the only way to get the
/// signals that were sent to nobody, and those whose entity has died since.
pub struct Signals<'a, S> {
    targets: &'a [Option<Entity>],
    values: &'a [S],
}

impl<'a, S> Signals<'a, S> {
    /// Each signal, with the entity that it was sent to, if any.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Option<Entity>, &'a S)> + use<'a, S> {
        self.targets.iter().copied().zip(self.values)
    }

    /// The signals alone.
    pub fn values(&self) -> &'a [S] {
        self.values
    }

    /// The entity of each signal that was sent to one.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<'a, S> {
        self.targets.iter().flatten().copied()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

impl<S> Clone for Signals<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Signals<'_, S> {}

impl<S: fmt::Debug> fmt::Debug for Signals<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

struct Reading<S> {
    cursor: Option<channel::Cursor>,
    unread: (*const [Option<Entity>], *const [S]),
}

// SAFETY: the pointers are only followed during a run, and signals are `Sync`.
unsafe impl<S: Signal> Send for Reading<S> {}

impl<S: Signal> State for Reading<S> {
    #[cfg(feature = "serde")]
    fn kept(&mut self) -> Option<crate::processor::Kept> {
        self.cursor
            .clone()
            .map(|cursor| crate::processor::Kept::Cursor(TypeInfo::of::<S>(), cursor))
    }

    fn attach(&mut self, world: &mut World) {
        self.cursor = Some(world.channels.open::<S>().subscribe());
    }

    unsafe fn prepare(&mut self, run: &Run<'_>) -> *mut u8 {
        let log = run.world.channels.log::<S>();
        let unread = log.unread(self.cursor.as_ref().expect("it is attached"));
        self.unread = (&log.targets[unread.clone()], &log.values[unread]);
        std::ptr::from_mut(self).cast()
    }
}

// SAFETY: one global, which is its own state.
#[diagnostic::do_not_recommend]
unsafe impl<S: Signal> Param for Signals<'_, S> {
    const ACCESS: Access = Access::All(&[
        Access::State(&StateSpec {
            name: "`Signals`",
            shareable: true,
            make: || Box::new(Reading::<S> { cursor: None, unread: (&[], &[]) }),
        }),
        Access::Uses(TypeInfo::of::<S>(), Usage::Read),
    ]);
    type Item<'a> = Signals<'a, S>;
    type Fetch = *mut u8;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { cursor.global() }
    }

    #[inline(always)]
    unsafe fn item<'a>(state: *mut u8, _: usize, _: usize) -> Self::Item<'a> {
        // SAFETY: the log neither grows during a run, nor is rearranged beside a reader.
        unsafe {
            let (targets, values) = (*state.cast::<Reading<S>>()).unread;
            Signals { targets: &*targets, values: &*values }
        }
    }
}

/// A host's own place in the signals of one type. They are kept for it until it reads them or is
/// dropped.
pub struct SignalReader<S> {
    cursor: channel::Cursor,
    world: u64,
    signal: PhantomData<fn(S) -> S>,
}

impl<S: Signal> SignalReader<S> {
    /// The signals since the last call.
    ///
    /// # Errors
    /// If the reader was made for another world.
    pub fn read<'w>(&mut self, world: &'w mut World) -> Result<Signals<'w, S>, Error> {
        world.check_id(self.world, "SignalReader")?;
        let has_frames = world.time.frame() > 0;
        let log = world.channels.open::<S>();
        if !has_frames {
            // Nothing else would ever trim the log. The latest stay for receivers that are yet to come.
            log.trim(log.sent().saturating_sub(1024)).resume();
        }
        let unread = log.unread(&self.cursor);
        Ok(Signals { targets: &log.targets[unread.clone()], values: &log.values[unread] })
    }
}

impl<S: Signal> fmt::Debug for SignalReader<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SignalReader<{}>", TypeInfo::of::<S>().name())
    }
}

impl World {
    /// A reader of the signals `S`, for code outside the processors.
    ///
    /// # Panics
    /// If `S` is limited to other contexts.
    #[track_caller]
    pub fn signal_reader<S: Signal>(&mut self) -> SignalReader<S> {
        self.meet(TypeInfo::of::<S>()).or_raise();
        SignalReader {
            cursor: self.channels.open::<S>().subscribe(),
            world: self.id(),
            signal: PhantomData,
        }
    }
}
