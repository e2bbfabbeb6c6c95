//! The entity that a client owns. It is where the server's last correction put it, moved on by the
//! inputs that this correction does not include.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use mass::{Entity, World};

use super::replica::{ReceivedValue, write};
use super::replicas::Replicas;
use crate::replication::messages::Decoded;
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::owned::{Correction, INPUT_BACKLOG, InputBatch, SHORTEST_INPUT};
use crate::{Error, Transform, Velocity};

/// The seconds in which about two thirds of a correction are shown.
const SMOOTHING: f32 = 0.1;

/// The least seconds between two messages of inputs.
const GAP: f32 = 0.015;

#[derive(Debug)]
pub(super) struct PendingInput {
    pub apply: fn(&Decoded, &mut World, Entity, f32),
    /// With the client's handles; the envelope has the server's.
    pub value: Decoded,
    pub envelope: Vec<u8>,
    pub dt: f32,
}

#[derive(Debug)]
struct Corrected {
    transform: Transform,
    velocity: Vec2,
    values: Vec<ReceivedValue>,
    snap_distance: f32,
}

#[derive(Debug, Default)]
pub(super) struct Prediction {
    newest: u64,
    term: u32,
    on_server: Option<Entity>,
    applied: u64,
    pending: VecDeque<PendingInput>,
    /// A correction that the world has yet to be given.
    corrected: Option<Corrected>,
    /// The copy, and where it truly is. It is shown `offset` from there.
    predicted: Option<(Entity, Transform)>,
    pub offset: Vec3,
    /// Whether the server has yet to learn that its last correction came.
    owes_answer: bool,
    since_sent: f32,
}

impl Prediction {
    pub fn entity(&self) -> Option<Entity> {
        Some(self.predicted?.0)
    }

    pub fn receive(
        &mut self,
        message: &Correction<'_>,
        replicas: &mut Replicas,
        schema: &Schema,
    ) -> Result<(), Dropped> {
        if message.number <= self.newest {
            return Err(Dropped::Late);
        }
        let is_new = message.term != self.term;
        let (applied, sent) = if is_new { (0, 0) } else { (self.applied, self.pending.len()) };
        let done = message.applied.checked_sub(applied).filter(|&it| it <= sent as u64);
        let done = done.ok_or(Dropped::Malformed)? as usize;
        let mut corrected = None;
        if let Some(state) = &message.state
            && let Some(settings) = replicas.settings_of(state.entity, schema)
        {
            corrected = Some(Corrected {
                transform: state.transform,
                velocity: state.velocity,
                values: replicas.read_values(&settings.types, &state.values)?,
                snap_distance: settings.snap_distance,
            });
        }
        if is_new {
            self.on_server.inspect(|&it| replicas.set_predicted(it, false));
            *self = Self {
                term: message.term,
                on_server: message.state.as_ref().map(|it| it.entity),
                ..Self::default()
            };
        }
        self.pending.drain(..done);
        (self.newest, self.applied, self.corrected) = (message.number, message.applied, corrected);
        self.owes_answer |= message.applied == 0;
        Ok(())
    }

    /// Gives the world the newest correction, and lets its offset fade.
    pub fn advance(
        &mut self,
        world: &mut World,
        replicas: &mut Replicas,
        dt: f32,
    ) -> Result<(), Error> {
        let local =
            self.on_server.and_then(|it| replicas.local(it)).filter(|&it| world.contains(it));
        self.predicted.take_if(|it| Some(it.0) != local);
        self.offset *= SMOOTHING / (SMOOTHING + dt);
        let mut outcome = Ok(());
        if let Some((entity, corrected)) = local.zip(self.corrected.take()) {
            self.on_server.inspect(|&it| replicas.set_predicted(it, true));
            for value in corrected.values {
                outcome = outcome.and(value.put_if_different(world, entity));
            }
            write(world, entity, corrected.transform);
            write(world, entity, Velocity(corrected.velocity));
            self.pending.iter().for_each(|it| (it.apply)(&it.value, world, entity, it.dt));
            let now = world.get::<Transform>(entity).copied().unwrap_or(corrected.transform);
            let before = self.predicted.replace((entity, now));
            let offset = before.map(|it| self.offset + (it.1.position - now.position));
            self.offset =
                offset.filter(|it| it.length() <= corrected.snap_distance).unwrap_or_default();
        }
        self.show(world);
        outcome
    }

    fn show(&mut self, world: &mut World) {
        if self.offset.length() < 1e-4 {
            self.offset = Vec3::ZERO;
        }
        if let Some((entity, at)) = self.predicted {
            write(world, entity, Transform { position: at.position + self.offset, ..at });
        }
    }

    /// Applies an input at once, unless the server has been silent for too long to take it.
    pub fn add(&mut self, world: &mut World, input: PendingInput) {
        let backlog: f32 =
            self.pending.iter().chain([&input]).map(|it| it.dt.max(SHORTEST_INPUT)).sum();
        let Some((entity, at)) = self.predicted.as_mut().filter(|it| world.contains(it.0)) else {
            return;
        };
        if backlog <= INPUT_BACKLOG {
            write(world, *entity, *at);
            (input.apply)(&input.value, world, *entity, input.dt);
            *at = world.get::<Transform>(*entity).copied().unwrap_or(*at);
            self.pending.push_back(input);
            self.show(world);
        }
    }

    /// Every message has all the inputs that the server has not applied, so a lost one delays nothing
    /// for long.
    pub fn flush(&mut self, session: u32, dt: f32, send: impl FnMut(&[u8])) {
        self.since_sent += dt;
        if self.since_sent >= GAP && (self.owes_answer || !self.pending.is_empty()) {
            (self.since_sent, self.owes_answer) = (0.0, false);
            let inputs = self.pending.iter().map(|it| (it.dt, &*it.envelope)).collect();
            InputBatch { session, term: self.term, skipped: self.applied, inputs }.write(send);
        }
    }
}
