//! The game's messages, signals and inputs on a client.

use mass::{Entity, World};
use serde::Serialize;

use super::ReplicationClient;
use super::prediction::PendingInput;
use super::replicas::Replicas;
use crate::replication::error::check_dt;
use crate::replication::messages::{Decoded, Role};
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::mail::Envelope;
use crate::replication::wire::owned::LONGEST_INPUT;
use crate::{ClientInput, Delivery, Error, NetError, NetId, NetStats, limits};

/// What the server is told for an entity that it did not send. No world has it.
const NOBODY: Entity = Entity::from_bits(u64::MAX).unwrap();

/// For each type, the messages that the game has yet to take.
#[derive(Debug)]
pub(super) struct Inbox(pub Vec<Vec<Decoded>>);

impl Inbox {
    /// Keeps a message, or sends a signal. Returns false if it has to wait; one that is bad is counted,
    /// and is then done with.
    pub fn accept(
        &mut self,
        message: &[u8],
        (world, replicas): (&mut World, &Replicas),
        schema: &Schema,
        stats: &mut NetStats,
    ) -> bool {
        let mut read = || {
            let Envelope { kind, target, value } = Envelope::read(message, schema.messages.len())?;
            if self.0[kind].len() >= limits::UNREAD_MESSAGES {
                return Ok(false);
            }
            let value = (schema.messages[kind].decode)(value, &mut |it| replicas.local_or_dead(it));
            match (schema.messages[kind].role, value) {
                (Role::Message, Ok(value)) => self.0[kind].push(value),
                (Role::Signal(send), Ok(value)) => {
                    send(world, target.map(|it| replicas.local_or_dead(it)), value)
                }
                _ => return Err(Dropped::Malformed),
            }
            Ok(true)
        };
        read().unwrap_or_else(|dropped| {
            stats.count(dropped);
            true
        })
    }
}

impl ReplicationClient {
    /// The envelope of a value's bytes, with the server's handles.
    fn envelope(
        &self,
        world: &World,
        kind: usize,
        bytes: &[u8],
        limit: usize,
    ) -> Result<Vec<u8>, NetError> {
        let on_server =
            &mut |it| world.get::<NetId>(it).and_then(|id| id.on_server()).unwrap_or(NOBODY);
        let value =
            (self.schema.messages[kind].translate)(bytes, on_server).map_err(Error::from)?;
        Ok(Envelope { kind, target: None, value: &self.schema.within(kind, value, limit)? }.write())
    }

    /// Sends the server a [message](crate::Catalog::message), once it has joined. The handle of a copy
    /// becomes the server's, and any other a dead one.
    ///
    /// # Errors
    /// If the type was not declared, the value is past [`limits::GAME_MESSAGE_BYTES`], or too many
    /// reliable ones wait. It is not sent then.
    pub fn send<M: Serialize + 'static>(
        &mut self,
        world: &World,
        message: &M,
    ) -> Result<(), NetError> {
        let kind = self.schema.kind_of::<M>(false)?;
        let bytes = mass::encode(message).map_err(Error::from)?;
        let envelope = self.envelope(world, kind, &bytes, limits::GAME_MESSAGE_BYTES)?;
        let delivery = self.schema.messages[kind].delivery;
        match (self.connection.mailbox.push(delivery, &envelope), delivery) {
            (false, Delivery::Reliable) => return Err(NetError::Backlog),
            (has_room, _) => self.stats.throttled += u64::from(!has_room),
        }
        Ok(())
    }

    /// Takes the messages of that type that have come.
    ///
    /// # Errors
    /// If the type was not given to [`Catalog::message`](crate::Catalog::message).
    pub fn messages<M: 'static>(&mut self) -> Result<Vec<M>, NetError> {
        let taken = self.inbox.0[self.schema.kind_of::<M>(false)?].drain(..);
        Ok(taken.filter_map(|it| Some(*it.downcast().ok()?)).collect())
    }

    /// The copy of the entity that the server has [given](crate::ReplicationServer::set_owned) it.
    pub fn owned(&self) -> Option<Entity> {
        self.connection.prediction.entity()
    }

    /// Moves the entity that it owns on by `dt` seconds, at most 0.25, and sends the input to the
    /// server. Call it once in each frame. It does nothing while it owns no entity, or while a second
    /// of inputs is unanswered.
    ///
    /// # Errors
    /// If the type was not given to [`Catalog::input`](crate::Catalog::input), the value is past
    /// [`limits::INPUT_BYTES`], or `dt` is negative or not finite.
    pub fn input<I: ClientInput>(
        &mut self,
        world: &mut World,
        input: I,
        dt: f32,
    ) -> Result<(), NetError> {
        check_dt(dt)?;
        let kind = self.schema.kind_of::<I>(true)?;
        let bytes = mass::encode(&input).map_err(Error::from)?;
        let envelope = self.envelope(world, kind, &bytes, limits::INPUT_BYTES)?;
        if let Role::Input(apply) = self.schema.messages[kind].role {
            let input =
                PendingInput { apply, value: Box::new(input), envelope, dt: dt.min(LONGEST_INPUT) };
            self.connection.prediction.add(world, input);
        }
        Ok(())
    }

    /// How far the owned entity is shown from where the server's corrections have put it. That fades
    /// within a few tenths of a second, and is zero while the predictions are right.
    pub fn correction(&self) -> glam::Vec3 {
        self.connection.prediction.offset
    }
}
