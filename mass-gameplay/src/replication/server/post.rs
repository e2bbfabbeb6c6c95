//! The game's messages and signals on a server: to its clients, and from them.

use mass::Entity;
use serde::Serialize;

use super::peer::Peer;
use super::{ClientId, ReplicationServer, ServerEvent};
use crate::replication::error::invalid;
use crate::replication::mailbox::MESSAGE_OVERHEAD;
use crate::replication::messages::{Decoded, Role, SentSignal, lock};
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::mail::Envelope;
use crate::{Delivery, Error, NetError, NetStats, limits};

/// The most signals that wait for one client to acknowledge their entities.
const EARLY_SIGNALS: usize = 4096;

/// A replicated signal, as it is sent.
#[derive(Clone, Debug)]
pub(super) struct Outgoing {
    target: Option<Entity>,
    delivery: Delivery,
    envelope: Vec<u8>,
}

/// For each type, the messages that the game has yet to take.
#[derive(Debug)]
pub(super) struct Inbox(pub Vec<Vec<(ClientId, Decoded)>>);

impl Inbox {
    /// Takes the client's reliable messages, as far as there is room.
    pub fn take_reliable(
        &mut self,
        client: ClientId,
        peer: &mut Peer,
        schema: &Schema,
        stats: &mut NetStats,
    ) {
        peer.mailbox
            .deliver(|it| self.accept((client, &mut peer.upload_allowance), it, schema, stats));
    }

    /// Takes a client's message out of its `allowance` of bytes. Returns false if it has to wait; one
    /// that is bad is counted, and is then done with.
    pub fn accept(
        &mut self,
        (client, allowance): (ClientId, &mut f64),
        message: &[u8],
        schema: &Schema,
        stats: &mut NetStats,
    ) -> bool {
        let envelope = Envelope::read(message, schema.messages.len());
        let is_full = |it: &Envelope<'_>| self.0[it.kind].len() >= limits::UNREAD_MESSAGES;
        if *allowance <= 0.0 || envelope.as_ref().is_ok_and(is_full) {
            return false;
        }
        *allowance -= (message.len() + MESSAGE_OVERHEAD) as f64;
        let read = envelope.and_then(|Envelope { kind, value, .. }| {
            let declared =
                Some(&schema.messages[kind]).filter(|it| matches!(it.role, Role::Message));
            let value = declared.and_then(|it| (it.decode)(value, &mut |it| it).ok());
            Ok((kind, value.ok_or(Dropped::Malformed)?))
        });
        match read {
            Ok((kind, value)) => self.0[kind].push((client, value)),
            Err(dropped) => stats.count(dropped),
        }
        true
    }
}

impl Peer {
    /// Queues the signals whose entities the client has. One whose entity is on its way waits for it.
    pub fn post_signals(&mut self, new: &[Outgoing]) {
        for signal in std::mem::take(&mut self.early_signals).iter().chain(new) {
            let slot = signal.target.map(|it| self.slots.of_mut(it));
            let has_room = match slot {
                Some(None) => continue,
                // Further signals would put off its removal for ever.
                Some(Some(slot)) if slot.is_leaving() && slot.left_at < self.served_at => continue,
                Some(Some(slot)) if !slot.is_known && !slot.is_leaving() => {
                    let has_room = self.early_signals.len() < EARLY_SIGNALS;
                    self.early_signals.extend(has_room.then(|| signal.clone()));
                    has_room
                }
                _ => {
                    let has_room = self.mailbox.push(signal.delivery, &signal.envelope);
                    if let Some(slot) =
                        slot.flatten().filter(|_| signal.delivery == Delivery::Reliable)
                    {
                        slot.last_signal = self.mailbox.newest();
                    }
                    has_room
                }
            };
            self.throttled += u64::from(!has_room);
            self.is_overrun |= !has_room && signal.delivery == Delivery::Reliable;
        }
    }
}

impl ReplicationServer {
    /// Takes the signals that the world has sent since the last update.
    pub(super) fn take_signals(&mut self) -> Vec<Outgoing> {
        let (sent, mut outgoing) = (std::mem::take(&mut *lock(&self.signals)), Vec::new());
        for SentSignal { id, target, bytes } in sent {
            let Some(kind) = self.schema.messages.iter().position(|it| it.id == id) else {
                continue;
            };
            let within = |it| self.schema.within(kind, it, limits::GAME_MESSAGE_BYTES);
            let decode = self.schema.messages[kind].decode;
            let readable = |it: Vec<u8>| {
                decode(&it, &mut |it| it).map(|_| it).map_err(|error| error.to_string())
            };
            match bytes
                .and_then(|it| within(it).map_err(|error| error.to_string()))
                .and_then(readable)
            {
                Ok(value) => outgoing.push(Outgoing {
                    target,
                    delivery: self.schema.messages[kind].delivery,
                    envelope: Envelope { kind, target, value: &value }.write(),
                }),
                Err(reason) => self.report_once(id, ServerEvent::UnsendableSignal { reason }),
            }
        }
        outgoing
    }

    fn envelope<M: Serialize + 'static>(
        &self,
        message: &M,
    ) -> Result<(Delivery, Vec<u8>), NetError> {
        let kind = self.schema.kind_of::<M>(false)?;
        let value = &self.schema.encode(kind, message, limits::GAME_MESSAGE_BYTES)?;
        let declared = &self.schema.messages[kind];
        (declared.decode)(value, &mut |it| it).map_err(Error::from)?;
        Ok((declared.delivery, Envelope { kind, target: None, value }.write()))
    }

    /// Sends a client a [message](crate::Catalog::message) with the next updates. A handle in it becomes
    /// that of the client's copy, or a dead one if the client has none when the message arrives.
    ///
    /// # Errors
    /// If the client has not joined, the type was not declared, the value is past
    /// [`limits::GAME_MESSAGE_BYTES`], or too many reliable ones wait. It is not sent then.
    pub fn send<M: Serialize + 'static>(
        &mut self,
        client: ClientId,
        message: &M,
    ) -> Result<(), NetError> {
        let (delivery, envelope) = self.envelope(message)?;
        let peer = self.peers.get_mut(&client).filter(|it| it.has_joined());
        let peer = peer.ok_or_else(|| invalid(format!("{client} has not joined")))?;
        match (peer.mailbox.push(delivery, &envelope), delivery) {
            (false, Delivery::Reliable) => return Err(NetError::Backlog),
            (has_room, _) => self.stats.throttled += u64::from(!has_room),
        }
        Ok(())
    }

    /// Sends it to every client that has joined. One for whom too many reliable messages wait is
    /// dropped, so that it cannot hold up the others.
    ///
    /// # Errors
    /// If the type was not declared, or the value is past [`limits::GAME_MESSAGE_BYTES`].
    pub fn broadcast<M: Serialize + 'static>(&mut self, message: &M) -> Result<(), NetError> {
        let (delivery, envelope) = self.envelope(message)?;
        let message = [Outgoing { target: None, delivery, envelope }];
        self.peers
            .values_mut()
            .filter(|it| it.has_joined())
            .for_each(|it| it.post_signals(&message));
        Ok(())
    }

    /// Takes the messages of that type that have come, each with its sender. Their handles are the
    /// server's, but a client can name any entity, dead or alive, so check that it may.
    ///
    /// # Errors
    /// If the type was not given to [`Catalog::message`](crate::Catalog::message).
    pub fn messages<M: 'static>(&mut self) -> Result<Vec<(ClientId, M)>, NetError> {
        let taken = self.inbox.0[self.schema.kind_of::<M>(false)?].drain(..);
        Ok(taken.filter_map(|(client, it)| Some((client, *it.downcast().ok()?))).collect())
    }
}
