//! Sending signals through a buffer of commands.

use std::marker::PhantomData;

use crate::command::{Action, Addressee, Spec, Specs};
use crate::meta::{AnyVec, Signal};
use crate::{CommandKind, Commands, Entity, World};

/// A signal that waits for the flush.
struct Queued<S> {
    delay_seconds: f32,
    value: S,
}

impl<S: Signal> Queued<S> {
    const SPEC: &'static Spec =
        &Specs::<Self>::spec::<PhantomData<S>>(CommandKind::Signal, Action::Signal(Self::send_all));

    fn send_all(world: &mut World, addressees: &[Addressee], queue: &mut AnyVec) {
        for (&Addressee { target, was_alive, .. }, Self { delay_seconds, value }) in
            addressees.iter().zip(queue.drain())
        {
            if !was_alive && target.is_some_and(|target| !world.contains(target)) {
                world.skipped += 1;
            } else if let Err(error) = world.post(target, delay_seconds, value) {
                world.report(error);
            }
        }
    }
}

impl Commands {
    #[inline(always)]
    fn post<S: Signal>(&mut self, target: Option<Entity>, delay_seconds: f32, value: S) {
        self.push_signal(Queued::<S>::SPEC, target, Queued { delay_seconds, value });
    }

    /// [`World::signal`]. It is sent even if a later command destroys the entity.
    #[inline]
    pub fn signal(&mut self, entity: Entity, value: impl Signal) {
        self.post(Some(entity), 0.0, value);
    }

    /// [`World::signal_after`]. A delay that is negative or not finite is an error of the flush.
    pub fn signal_after(&mut self, entity: Entity, seconds: f32, value: impl Signal) {
        self.post(Some(entity), seconds, value);
    }

    /// Sends a clone of the signal to each entity.
    pub fn signal_batch(&mut self, entities: &[Entity], value: impl Signal + Clone) {
        self.signal_batch_after(entities, 0.0, value);
    }

    /// Sends a clone of the signal to each entity, after a delay in simulated seconds.
    pub fn signal_batch_after(
        &mut self,
        entities: &[Entity],
        seconds: f32,
        value: impl Signal + Clone,
    ) {
        entities.iter().for_each(|&entity| self.signal_after(entity, seconds, value.clone()));
    }

    /// [`World::announce`].
    pub fn announce(&mut self, value: impl Signal) {
        self.post(None, 0.0, value);
    }

    /// [`World::announce_after`].
    pub fn announce_after(&mut self, seconds: f32, value: impl Signal) {
        self.post(None, seconds, value);
    }
}
