//! Signals: messages that each receiver gets exactly once.
//!
//! Each type of signal has a log, and each receiver a position in it. The log only grows while the
//! world is borrowed exclusively, so it stands still while processors read it.

mod channel;
mod command;
mod inbox;
mod reader;
#[cfg(feature = "serde")]
mod saved;

pub(crate) use channel::Channels;
pub(crate) use inbox::{Inbox, Trigger};
pub use reader::{SignalReader, Signals};
#[cfg(feature = "serde")]
pub(crate) use saved::{Marks, Pending, WaitingFor};

use std::fmt::Debug;

use crate::error::OrRaise;
use crate::meta::{Signal, TypeInfo};
use crate::{Entity, Error, Time, World};

impl World {
    /// Sends a signal to an entity. Each processor that runs `on` it gets it at its next run.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn signal(&mut self, entity: Entity, value: impl Signal) -> Result<(), Error> {
        self.signal_after(entity, 0.0, value)
    }

    /// Sends a signal at the start of the first frame that ends `seconds` of simulated time from
    /// now, or later. It is skipped if the entity has died by then.
    ///
    /// # Errors
    /// If the entity is not alive, or the delay is negative or not finite.
    pub fn signal_after(
        &mut self,
        entity: Entity,
        seconds: f32,
        value: impl Signal,
    ) -> Result<(), Error> {
        self.locate(entity)?;
        self.post(Some(entity), seconds, value)
    }

    /// Sends a clone of the signal to each entity that is alive, and returns how many were sent.
    ///
    /// # Errors
    /// If its type is limited to other contexts.
    pub fn signal_batch(
        &mut self,
        entities: &[Entity],
        value: impl Signal + Clone,
    ) -> Result<usize, Error> {
        self.signal_batch_after(entities, 0.0, value)
    }

    /// As [`signal_batch`](Self::signal_batch), after a delay as in [`signal_after`](Self::signal_after).
    ///
    /// # Errors
    /// If the delay is negative or not finite.
    pub fn signal_batch_after(
        &mut self,
        entities: &[Entity],
        seconds: f32,
        value: impl Signal + Clone,
    ) -> Result<usize, Error> {
        let mut sent = 0;
        for &entity in entities {
            if self.contains(entity) {
                self.post(Some(entity), seconds, value.clone())?;
                sent += 1;
            }
        }
        Ok(sent)
    }

    /// Sends a signal to nobody in particular, for the processors that take [`Signals`].
    ///
    /// # Panics
    /// If its type is limited to other contexts.
    #[track_caller]
    pub fn announce(&mut self, value: impl Signal) {
        self.announce_after(0.0, value).or_raise();
    }

    /// As [`announce`](Self::announce), after a delay as in [`signal_after`](Self::signal_after).
    ///
    /// # Errors
    /// If the delay is negative or not finite.
    pub fn announce_after(&mut self, seconds: f32, value: impl Signal) -> Result<(), Error> {
        self.post(None, seconds, value)
    }

    /// Shows `visit` the target, the type and the value of each signal that was sent to an entity
    /// during the last frame, or just before it. No receiver misses any for that.
    pub fn visit_last_signals(
        &mut self,
        mut visit: impl FnMut(Entity, &'static TypeInfo, &dyn Debug),
    ) {
        let channels = self.extension_mut::<Channels>().into_iter().flat_map(|it| &mut it.channels);
        channels.for_each(|it| it.visit_last_frame(&mut visit));
    }

    fn post<S: Signal>(
        &mut self,
        target: Option<Entity>,
        seconds: f32,
        value: S,
    ) -> Result<(), Error> {
        Time::check_seconds("the delay of a signal", seconds)?;
        self.register_type(TypeInfo::of::<S>())?;
        let now = self.time.elapsed();
        let log = Channels::open::<S>(self);
        if seconds == 0.0 {
            log.push(target, value);
        } else {
            // A sum of `f32` steps may fall a hair short of the `f32` that it is meant to equal.
            log.delay(now + f64::from(seconds) * (1.0 - 1e-6), target, value);
        }
        Ok(())
    }
}
