//! Chooses the records that fit a client's budget, packs them, and remembers what went where.

use std::collections::VecDeque;

use mass::{Entity, Query, World};

use super::peer::Peer;
use super::slots::{Slot, Slots};
use super::values::Sampler;
use crate::replication::config::Sending;
use crate::replication::schema::Schema;
use crate::replication::wire::report::Window;
use crate::replication::wire::state::{Header, Pose, StateWriter};
use crate::{Transform, limits};

/// What a transport adds to a message, in bytes.
const OVERHEAD: usize = 32;

/// The seconds after which a record is repeated, if it is not acknowledged and has no successor.
const RETRY: f32 = 0.1;

/// The seconds of budget that a client can save up.
const BURST: f64 = 0.25;

/// In bytes. The most is what the window of one report can acknowledge with room to spare.
const BURSTS: [f64; 2] = [(limits::MESSAGE_BYTES + OVERHEAD) as f64, 64_000.0];

/// While the budget is short, a message waits for this many bytes, or most would go on headers.
const WORTH_SENDING: f64 = 400.0;

/// The messages that can still be acknowledged.
const IN_FLIGHT: usize = 512;

/// Within about this many metres, all entities are as urgent.
const NEAR: f32 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Outbox {
    sent: u64,
    /// Each message's number and slots, the oldest first.
    in_flight: VecDeque<(u64, Vec<u16>)>,
    /// In bytes. It falls below zero when records were larger than thought.
    allowance: f64,
}

impl Outbox {
    pub fn next_number(&self) -> u64 {
        self.sent + 1
    }

    pub fn acknowledge(&mut self, received: &Window, slots: &mut Slots) {
        self.in_flight.retain(|(number, held)| {
            let has = received.has(*number);
            if has == Some(true) {
                held.iter().for_each(|&at| slots.confirm(at, *number));
            }
            has == Some(false)
        });
    }

    fn post(&mut self, message: &[u8], held: Vec<u16>) {
        self.sent += 1;
        self.allowance -= (message.len() + OVERHEAD) as f64;
        if self.in_flight.len() == IN_FLIGHT {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back((self.sent, held));
    }
}

/// What is the same for all clients in one update.
pub(super) struct Frame<'a> {
    pub world: &'a World,
    pub transforms: Query<'a, &'a Transform>,
    pub schema: &'a Schema,
    pub now: f64,
    pub dt: f64,
    pub bytes_per_second: f64,
}

impl Frame<'_> {
    pub fn sending(&self, kind: u16) -> &Sending {
        &self.schema.kinds[usize::from(kind)].sending
    }

    fn interval(&self, slot: &Slot) -> f32 {
        let intervals = &self.sending(slot.member.kind).intervals;
        intervals.get(slot.member.level as usize).copied().unwrap_or(RETRY)
    }
}

/// A slot with something to send.
#[derive(Clone, Copy, Debug)]
struct Waiting {
    at: u16,
    cost: u16,
    urgency: f32,
}

#[derive(Debug, Default)]
pub(super) struct Packer {
    pub sampler: Sampler,
    entities: Vec<(Entity, u16)>,
    waiting: Vec<Waiting>,
    writer: StateWriter,
}

impl Packer {
    /// Sends what is due and affordable, and returns the number of records.
    pub fn serve(&mut self, frame: &Frame<'_>, peer: &mut Peer, send: impl FnMut(&[u8])) -> usize {
        let most = (frame.bytes_per_second * BURST.max(frame.dt)).clamp(BURSTS[0], BURSTS[1]);
        peer.outbox.allowance = most.min(peer.outbox.allowance + frame.bytes_per_second * frame.dt);
        if frame.now < peer.slots.due {
            return 0;
        }
        self.look(frame, peer);
        if !self.ration(peer.outbox.allowance) {
            peer.slots.due = frame.now;
        }
        self.pack(frame, peer, send);
        self.waiting.len()
    }

    /// Compares the entities that are due with what the client was told.
    fn look(&mut self, frame: &Frame<'_>, peer: &mut Peer) {
        let (now, number) = (frame.now, peer.outbox.next_number());
        let due = peer.slots.all.iter().flatten().filter(|it| it.due <= now && !it.is_leaving());
        self.entities.clear();
        self.entities.extend(due.map(|slot| (slot.member.entity, slot.member.kind)));
        self.sampler.read(frame, &self.entities);

        let (mut soonest, mut nth) = (f64::INFINITY, 0);
        self.waiting.clear();
        for (at, slot) in peer.slots.all.iter_mut().enumerate() {
            let Some(slot) = slot else { continue };
            if slot.due <= now {
                if !slot.is_leaving() {
                    self.sampler.compare(frame, nth, slot, peer.terms.precision, number);
                    nth += 1;
                }
                if slot.is_owed() {
                    // It grows for as long as an entity waits, so the farthest gets its turn too.
                    let urgency = (now - slot.served) as f32 / (slot.member.distance + NEAR);
                    self.waiting.push(Waiting { at: at as u16, cost: slot.cost() as u16, urgency });
                    continue;
                }
                (slot.due, slot.served) = (peer.beat.next(now, frame.interval(slot)), now);
            }
            soonest = soonest.min(slot.due);
        }
        peer.slots.due = soonest;
    }

    /// Keeps the most urgent records that the allowance covers, and says whether that is all. None
    /// passes one that is too large, so the allowance grows until that one fits.
    fn ration(&mut self, allowance: f64) -> bool {
        let mut left = allowance - (OVERHEAD + 16) as f64;
        let cost: usize = self.waiting.iter().map(|it| usize::from(it.cost)).sum();
        if cost as f64 <= left || self.waiting.is_empty() {
            return true;
        }
        if allowance < WORTH_SENDING {
            left = 0.0;
        } else {
            self.waiting
                .sort_unstable_by(|a, b| b.urgency.total_cmp(&a.urgency).then(a.at.cmp(&b.at)));
        }
        let affordable = self.waiting.iter().take_while(|it| {
            left -= f64::from(it.cost);
            left >= 0.0
        });
        self.waiting.truncate(affordable.count());
        self.waiting.sort_unstable_by_key(|it| it.at);
        false
    }

    fn pack(&mut self, frame: &Frame<'_>, peer: &mut Peer, mut send: impl FnMut(&[u8])) {
        let centre = Transform::at(peer.viewer().map(|it| it.position).unwrap_or_default());
        let [x, y, _] = Pose::of(&centre, peer.terms.precision).position;
        let (session, millis) = (peer.terms.session, (frame.now * 1000.0).round() as u64);
        let mut rest = &self.waiting[..];
        while !rest.is_empty() {
            let number = peer.outbox.next_number();
            self.writer.begin(Header { session, number, millis, origin: [x, y] });
            let mut held = Vec::with_capacity(rest.len().min(256));
            for &Waiting { at, .. } in rest {
                let slot = peer.slots.all[usize::from(at)].as_mut().expect("it was just looked at");
                if !self.writer.add(at.into(), slot.record().as_ref()) {
                    break;
                }
                held.push(at);
                let has_successor = std::mem::take(&mut slot.has_news) && !slot.identity.is_open();
                let wait = frame.interval(slot).min(if has_successor { f32::MAX } else { RETRY });
                (slot.due, slot.served) = (peer.beat.next(frame.now, wait), frame.now);
                slot.ever_sent = true;
                peer.slots.due = peer.slots.due.min(slot.due);
            }
            assert!(!held.is_empty(), "the limits let any one record fit a message");
            rest = &rest[held.len()..];
            peer.outbox.post(&self.writer.out, held);
            send(&self.writer.out);
        }
    }
}
