//! The entity that one client owns, and that client's inputs on their way to it.

use std::collections::VecDeque;

use mass::{Entity, World};

use super::outbox::SendContext;
use super::slots::ServerSlots;
use crate::replication::messages::{Decoded, Role};
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::mail::Envelope;
use crate::replication::wire::owned::{
    Correction, INPUT_BACKLOG, InputBatch, OwnedState, SHORTEST_INPUT,
};
use crate::{Transform, Velocity, limits};

/// A client's clock may be this much faster than the server's.
const CLOCK_TOLERANCE: f32 = 1.01;

/// The seconds between two corrections: the first while inputs come, and else the second.
const GAPS: [f64; 2] = [0.03, 0.095];

/// The most inputs that wait to be applied.
const QUEUED: usize = 1024;

#[derive(Debug)]
struct QueuedInput {
    apply: fn(&Decoded, &mut World, Entity, f32),
    value: Decoded,
    dt: f32,
}

#[derive(Debug, Default)]
pub(super) struct Ownership {
    /// The entity and its config.
    pub owned: Option<(Entity, u16)>,
    term: u32,
    /// The newest term that the client has heard of.
    known_term: u32,
    /// Entities of earlier terms, whose values the client has predicted.
    released: Vec<Entity>,
    queue: VecDeque<QueuedInput>,
    applied: u64,
    /// The seconds by which the applied inputs are ahead of the server's clock.
    ahead: f32,
    corrections: u64,
    corrected_at: f64,
    has_moved: bool,
}

impl Ownership {
    pub fn entity(&self) -> Option<Entity> {
        Some(self.owned?.0)
    }

    pub fn set(&mut self, owned: Option<(Entity, u16)>) {
        if owned != self.owned {
            self.released.extend(self.entity().filter(|it| !self.released.contains(it)));
            (self.owned, self.term, self.applied) = (owned, self.term.wrapping_add(1), 0);
            self.queue.clear();
            self.has_moved = true;
        }
    }

    pub fn receive(&mut self, message: &InputBatch<'_>, schema: &Schema) -> Result<(), Dropped> {
        let received = self.applied + self.queue.len() as u64;
        let known = received.checked_sub(message.skipped).filter(|_| message.term == self.term);
        let known = known.ok_or(Dropped::Late)?.min(message.inputs.len() as u64) as usize;
        let read = |&(dt, bytes): &(f32, &[u8])| {
            let envelope = Envelope::read(bytes, schema.messages.len())?;
            let kind = &schema.messages[envelope.kind];
            let Role::Input(apply) = kind.role else { return Err(Dropped::Malformed) };
            if envelope.value.len() > limits::INPUT_BYTES {
                return Err(Dropped::Oversized);
            }
            let value = (kind.decode)(envelope.value, &mut |it| it);
            Ok(QueuedInput { apply, value: value.map_err(|_| Dropped::Malformed)?, dt })
        };
        let new = message.inputs[known..].iter().take(QUEUED - self.queue.len());
        self.queue.extend(new.map(read).collect::<Result<Vec<_>, _>>()?);
        self.known_term = self.term;
        Ok(())
    }

    /// Returns how many inputs it passed over, because they claimed more time than there has been.
    pub fn apply(&mut self, world: &mut World) -> u64 {
        let mut throttled = 0;
        while let Some(QueuedInput { apply, value, dt }) = self.queue.pop_front() {
            (self.applied, self.has_moved) = (self.applied + 1, true);
            let ahead = self.ahead + dt.max(SHORTEST_INPUT);
            if ahead > INPUT_BACKLOG {
                throttled += 1;
            } else if let Some(entity) = self.entity().filter(|&it| world.contains(it)) {
                self.ahead = ahead;
                apply(&value, world, entity, dt);
            }
        }
        throttled
    }

    /// Moves the clock on, and has the slots looked at that a correction or a former owner needs.
    pub fn prepare(
        &mut self,
        context: &SendContext<'_>,
        slots: &mut ServerSlots,
        number: u64,
    ) -> bool {
        self.ahead = (self.ahead - context.dt as f32 * CLOCK_TOLERANCE).max(0.0);
        if self.entity().is_some_and(|it| !context.world.contains(it)) {
            self.set(None);
        }
        let is_known = self.known_term == self.term;
        if is_known {
            self.released.drain(..).for_each(|it| slots.resend(it, number, context.now));
        }
        let has_waited = context.now - self.corrected_at >= GAPS[usize::from(!self.has_moved)];
        let is_due = has_waited && (self.owned.is_some() || !is_known);
        self.entity().filter(|_| is_due).inspect(|&it| slots.make_due(it, context.now));
        is_due
    }

    /// The slot's values are this frame's. There is no correction until the entity has a slot.
    pub fn correction(
        &mut self,
        context: &SendContext<'_>,
        slots: &ServerSlots,
        session: u32,
    ) -> Option<Vec<u8>> {
        let state = match self.entity() {
            Some(entity) => {
                let slot = slots.of(entity).filter(|it| !it.is_leaving())?;
                let velocity = context.world.get::<Velocity>(entity).map(|it| it.0);
                Some(OwnedState {
                    entity,
                    transform: *context
                        .world
                        .get::<Transform>(entity)
                        .filter(|it| it.forward.is_finite())?,
                    velocity: velocity.filter(|it| it.is_finite()).unwrap_or_default(),
                    values: slot.values.iter().map(|it| it.value()).enumerate().collect(),
                })
            }
            None => None,
        };
        (self.corrections, self.corrected_at, self.has_moved) =
            (self.corrections + 1, context.now, false);
        let Self { corrections: number, term, applied, .. } = *self;
        Some(Correction { session, number, term, applied, state }.write())
    }
}
