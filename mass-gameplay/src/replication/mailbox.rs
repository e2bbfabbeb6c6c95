//! One side's end of the game's messages: what waits to be sent, and what waits to be taken.
//!
//! Reliable messages are numbered, and repeated until the other side has delivered them. That side
//! acknowledges only what it has had room for, so a sender that is too quick waits and loses nothing.

use std::collections::{BTreeMap, VecDeque};

use super::Delivery;
use super::stats::Dropped;
use super::wire::mail::{Mail, MailWriter};
use super::wire::report::AckWindow;
use crate::limits;

/// The most reliable messages, and the most bytes of them, that are on the way at once.
const WINDOW: u64 = 1024;
const WINDOW_BYTES: usize = 16 << 10;

/// The seconds after which a reliable message is repeated.
const RETRY: f64 = 0.25;

/// What a message counts besides its bytes, in limits and budgets.
pub(super) const MESSAGE_OVERHEAD: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Mailbox {
    /// The reliable messages that are not acknowledged, each with when it is next due.
    waiting: VecDeque<(Vec<u8>, f64)>,
    waiting_bytes: usize,
    /// How many of ours the other side has delivered.
    pub acknowledged: u64,
    unreliable: Vec<Vec<u8>>,
    unreliable_bytes: usize,
    sent: u64,

    received: AckWindow,
    /// The reliable messages that have come and are not yet delivered, by their number.
    arrived: BTreeMap<u64, Vec<u8>>,
    delivered: u64,
    owes_acknowledgement: bool,
}

impl Mailbox {
    /// The number of the newest reliable message.
    pub fn newest(&self) -> u64 {
        self.acknowledged + self.waiting.len() as u64
    }

    pub fn has_room(&self, delivery: Delivery, message: &[u8]) -> bool {
        let held = match delivery {
            Delivery::Reliable => self.waiting_bytes,
            Delivery::Unreliable => self.unreliable_bytes,
        };
        held + message.len() + MESSAGE_OVERHEAD <= limits::WAITING_BYTES
    }

    /// Queues a message, and returns whether there was room.
    pub fn push(&mut self, delivery: Delivery, message: &[u8]) -> bool {
        let (has_room, size) = (self.has_room(delivery, message), message.len() + MESSAGE_OVERHEAD);
        match delivery {
            Delivery::Reliable if has_room => {
                self.waiting.push_back((message.to_vec(), 0.0));
                self.waiting_bytes += size;
            }
            Delivery::Unreliable if has_room => {
                self.unreliable.push(message.to_vec());
                self.unreliable_bytes += size;
            }
            _ => {}
        }
        has_room
    }

    /// Sends what is due, for as long as it has sent less than `allowance` bytes. Returns how many
    /// unreliable messages it had to drop.
    pub fn flush(
        &mut self,
        session: u32,
        now: f64,
        allowance: f64,
        mut send: impl FnMut(&[u8]),
    ) -> u64 {
        let mut writer = MailWriter::new(session, &mut self.sent, self.delivered, &mut send);
        let mut window = 0;
        for (number, (message, due)) in
            (self.acknowledged + 1..).zip(&mut self.waiting).take(WINDOW as usize)
        {
            window += message.len();
            if window > WINDOW_BYTES || writer.written as f64 >= allowance {
                break;
            }
            if *due <= now {
                *due = now + RETRY;
                writer.add(number, message);
            }
        }
        let mut dropped = 0;
        for message in self.unreliable.drain(..) {
            if (writer.written as f64) < allowance {
                writer.add(0, &message);
            } else {
                dropped += 1;
            }
        }
        self.unreliable_bytes = 0;
        writer.finish(allowance > 0.0 && std::mem::take(&mut self.owes_acknowledgement));
        dropped
    }

    /// Takes the other side's mail, and returns its unreliable messages.
    pub fn receive<'a>(&mut self, mail: Mail<'a>) -> Result<Vec<&'a [u8]>, Dropped> {
        let is_beyond = |it: &(u64, &[u8])| it.0 > self.delivered + WINDOW;
        if mail.delivered > self.newest() || mail.messages.iter().any(is_beyond) {
            return Err(Dropped::Malformed);
        }
        self.received.admits(mail.number)?;
        self.received.note(mail.number);
        while self.acknowledged < mail.delivered {
            let (message, _) = self.waiting.pop_front().expect("the number was checked");
            self.waiting_bytes -= message.len() + MESSAGE_OVERHEAD;
            self.acknowledged += 1;
        }
        let mut unreliable = Vec::new();
        for (number, message) in mail.messages {
            if number == 0 {
                unreliable.push(message);
            } else if number > self.delivered {
                self.arrived.entry(number).or_insert_with(|| message.to_vec());
            } else {
                self.owes_acknowledgement = true;
            }
        }
        Ok(unreliable)
    }

    /// Offers `take` the reliable messages in order, until one is missing or is refused.
    pub fn deliver(&mut self, mut take: impl FnMut(&[u8]) -> bool) {
        while let Some(next) = self.arrived.first_entry()
            && *next.key() == self.delivered + 1
            && take(next.get())
        {
            next.remove();
            (self.delivered, self.owes_acknowledgement) = (self.delivered + 1, true);
        }
    }
}
