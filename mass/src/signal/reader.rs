//! Reading all signals of a type at once: in a processor, or from the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::RwLockReadGuard;

use super::channel::{Channels, Log};
use crate::change::WorldCell;
use crate::error::OrRaise;
use crate::meta::{Signal, TypeInfo};
use crate::param::{ParamState, ReadPosition, RunContext, state_param};
use crate::requirement::Usage;
use crate::unwind::read;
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
    #[inline]
    fn new(log: &'a Log<S>, unread: Range<usize>) -> Self {
        Self { targets: &log.targets[unread.clone()], values: &log.values[unread] }
    }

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

/// A processor's place in the log of `S`.
struct ReaderState<S>(Option<ReadPosition>, PhantomData<fn(S) -> S>);

impl<S> Default for ReaderState<S> {
    fn default() -> Self {
        Self(None, PhantomData)
    }
}

impl<S: Signal> ParamState for ReaderState<S> {
    /// The log, and what is unread in it.
    type View<'a> = (RwLockReadGuard<'a, Log<S>>, Range<usize>);

    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<crate::param::SavedState<'_>> {
        Some(crate::param::SavedState::Position(TypeInfo::of::<S>(), self.0.as_ref()?))
    }

    fn attach(&mut self, world: &mut World) {
        self.0 = Some(Channels::open::<S>(world).subscribe(false));
    }

    fn skip_signals(&mut self, world: WorldCell<'_>) {
        read(Channels::log::<S>(world)).unread(self.0.as_ref().expect("it is attached"));
    }

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Self::View<'a> {
        let log = read(Channels::log::<S>(run.world()));
        let unread = log.unread(self.0.as_ref().expect("it is attached"));
        (log, unread)
    }
}

state_param! {
    [S: Signal] Signals<'_, S> => Signals<'a, S>, ReaderState<S>,
    |(log, unread)| Signals::new(log, unread.clone()),
    name: "`Signals`", shareable: true, uses: S as Usage::Read
}

/// A host's own place in the signals of one type. They are kept for it until it reads them or is
/// dropped.
pub struct SignalReader<S> {
    position: ReadPosition,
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
        let log = Channels::open::<S>(world);
        if !has_frames {
            // Nothing else would ever trim the log. The latest stay for receivers that are yet to come.
            log.trim(log.sent().saturating_sub(1024)).resume();
        }
        let unread = log.unread(&self.position);
        Ok(Signals::new(log, unread))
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
        self.register_type(TypeInfo::of::<S>()).or_raise();
        SignalReader {
            position: Channels::open::<S>(self).subscribe(true),
            world: self.id(),
            signal: PhantomData,
        }
    }
}
