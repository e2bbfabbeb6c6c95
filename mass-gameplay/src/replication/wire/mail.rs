//! The message that carries a game's own messages and signals, in either direction.

use mass::Entity;

use super::MAIL;
use super::bytes::{Reader, Writer};
use crate::limits;
use crate::replication::stats::Dropped;

pub(crate) struct Mail<'a> {
    pub session: u32,
    pub number: u64,
    /// How many reliable messages its sender has delivered.
    pub delivered: u64,
    /// Each with its number if it is reliable, and else 0.
    pub messages: Vec<(u64, &'a [u8])>,
}

impl<'a> Mail<'a> {
    pub fn read(mut reader: Reader<'a>) -> Result<Self, Dropped> {
        let (session, number, delivered) = (reader.word()?, reader.number()?, reader.number()?);
        let mut messages = Vec::new();
        while !reader.0.is_empty() {
            messages.push((reader.number()?, reader.bytes()?));
        }
        Ok(Self { session, number, delivered, messages })
    }
}

/// Fills as many messages as it needs.
pub(crate) struct MailWriter<'a> {
    session: u32,
    sent: &'a mut u64,
    delivered: u64,
    send: &'a mut dyn FnMut(&[u8]),
    out: Vec<u8>,
    /// The bytes that have been added.
    pub written: usize,
}

impl<'a> MailWriter<'a> {
    pub fn new(
        session: u32,
        sent: &'a mut u64,
        delivered: u64,
        send: &'a mut dyn FnMut(&[u8]),
    ) -> Self {
        Self { session, sent, delivered, send, out: Vec::new(), written: 0 }
    }

    fn begin(&mut self) {
        *self.sent += 1;
        self.out.push(MAIL);
        [self.session.into(), *self.sent, self.delivered]
            .into_iter()
            .for_each(|it| self.out.put_varint(it));
    }

    pub fn add(&mut self, number: u64, message: &[u8]) {
        // The number and the length take at most 12 bytes.
        if self.out.len() + message.len() + 12 > limits::MESSAGE_BYTES {
            (self.send)(&self.out);
            self.out.clear();
        }
        let before = self.out.len();
        if before == 0 {
            self.begin();
        }
        self.out.put_varint(number);
        self.out.put_bytes(message);
        self.written += self.out.len() - before;
    }

    /// With `must_send`, a message goes even if it only acknowledges.
    pub fn finish(mut self, must_send: bool) {
        if must_send && self.out.is_empty() {
            self.begin();
        }
        if !self.out.is_empty() {
            (self.send)(&self.out);
        }
    }
}

/// One message, signal or input of a game.
pub(crate) struct Envelope<'a> {
    /// The position of its type in the schema.
    pub kind: usize,
    /// The server's handle of the entity that a signal is sent to.
    pub target: Option<Entity>,
    pub value: &'a [u8],
}

impl<'a> Envelope<'a> {
    pub fn write(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_varint((self.kind as u64) << 1 | u64::from(self.target.is_some()));
        self.target.inspect(|&it| out.put_entity(it));
        out.extend(self.value);
        out
    }

    pub fn read(bytes: &'a [u8], kinds: usize) -> Result<Self, Dropped> {
        let mut reader = Reader(bytes);
        let head = reader.below(kinds << 1)?;
        let target = if head & 1 == 1 { Some(reader.entity()?) } else { None };
        if reader.0.len() > limits::GAME_MESSAGE_BYTES {
            return Err(Dropped::Oversized);
        }
        Ok(Self { kind: head >> 1, target, value: reader.0 })
    }
}
