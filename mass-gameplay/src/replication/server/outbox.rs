//! Chooses the records that fit a client's budget, packs them, and remembers which message held
//! which.

use std::collections::VecDeque;

use mass::{Entity, Query, World};

use super::peer::Peer;
use super::post::Outgoing;
use super::slots::{ServerSlot, ServerSlots};
use super::values::Sampler;
use crate::replication::config::SendSettings;
use crate::replication::schema::Schema;
use crate::replication::wire::report::AckWindow;
use crate::replication::wire::state::{Header, QuantizedPose, StateWriter};
use crate::{Transform, limits};

/// What a transport adds to a message, in bytes.
const OVERHEAD: usize = 32;

/// The seconds after which a record is repeated, if it is not acknowledged and no newer record is
/// expected.
const RETRY: f32 = 0.1;

/// The seconds of budget that a client can save up.
const BURST_SECONDS: f64 = 0.25;

/// The least and the most bytes that a client can save up. The most is what the window of one
/// report can acknowledge with room to spare.
const BURST_BYTES: [f64; 2] = [(limits::MESSAGE_BYTES + OVERHEAD) as f64, 64_000.0];

/// While the budget is short, nothing is sent until this many bytes are allowed, or headers would
/// take most of it.
const WORTH_SENDING: f64 = 400.0;

/// The most messages that are remembered while they wait to be acknowledged.
const IN_FLIGHT: usize = 512;

/// Within about this many metres, all entities are as urgent.
const NEAR: f32 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Outbox {
    sent: u64,
    /// Each message's number and slots, the oldest first.
    in_flight: VecDeque<(u64, Vec<u16>)>,
    /// The bytes that may be sent now. It falls below zero when records were larger than estimated.
    allowance: f64,
    /// The part of that for messages, signals and corrections. It grows half as fast, so that they
    /// cannot starve the entities.
    mail_allowance: f64,
    /// The messages of this update, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The records of entities among them.
    pub records: usize,
}

impl Outbox {
    pub fn next_number(&self) -> u64 {
        self.sent + 1
    }

    pub fn acknowledge(&mut self, received: &AckWindow, slots: &mut ServerSlots) {
        self.in_flight.retain(|(number, slots_sent)| {
            let has = received.has(*number);
            if has == Some(true) {
                slots_sent.iter().for_each(|&at| slots.confirm(at, *number));
            }
            has == Some(false)
        });
    }

    /// The messages of this update.
    pub fn messages(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }

    fn begin(&mut self, context: &SendContext<'_>) {
        let most = (context.bytes_per_second * BURST_SECONDS.max(context.dt))
            .clamp(BURST_BYTES[0], BURST_BYTES[1]);
        let earned = context.bytes_per_second * context.dt;
        self.allowance = most.min(self.allowance + earned);
        self.mail_allowance = (most / 2.0).min(self.mail_allowance + earned / 2.0);
        self.bytes.clear();
        self.ends.clear();
        self.records = 0;
    }

    fn add(&mut self, message: &[u8]) {
        self.allowance -= (message.len() + OVERHEAD) as f64;
        self.bytes.extend(message);
        self.ends.push(self.bytes.len());
    }

    fn add_mail(&mut self, message: &[u8]) {
        self.mail_allowance -= (message.len() + OVERHEAD) as f64;
        self.add(message);
    }

    fn add_state(&mut self, message: &[u8], slots_sent: Vec<u16>) {
        (self.sent, self.records) = (self.sent + 1, self.records + slots_sent.len());
        self.add(message);
        if self.in_flight.len() == IN_FLIGHT {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back((self.sent, slots_sent));
    }
}

/// The inputs that all clients share in one update.
pub(super) struct SendContext<'a> {
    pub world: &'a World,
    pub transforms: Query<'a, &'a Transform>,
    pub schema: &'a Schema,
    pub signals: &'a [Outgoing],
    /// Whether the game has replicated signals at all.
    pub has_signals: bool,
    pub now: f64,
    pub dt: f64,
    pub bytes_per_second: f64,
}

impl SendContext<'_> {
    pub fn send_settings(&self, kind: u16) -> &SendSettings {
        &self.schema.kinds[usize::from(kind)].send_settings
    }

    fn interval(&self, slot: &ServerSlot) -> f32 {
        let intervals = &self.send_settings(slot.member.kind).intervals;
        intervals.get(slot.member.level as usize).copied().unwrap_or(RETRY)
    }
}

/// A slot with something to send.
#[derive(Clone, Copy, Debug)]
struct DirtySlot {
    at: u16,
    cost: u16,
    urgency: f32,
}

#[derive(Debug, Default)]
pub(super) struct Packer {
    pub sampler: Sampler,
    entities: Vec<(Entity, u16)>,
    waiting: Vec<DirtySlot>,
    writer: StateWriter,
}

impl Packer {
    /// Puts what is due and affordable into the client's outbox.
    pub fn serve(&mut self, context: &SendContext<'_>, peer: &mut Peer) {
        peer.outbox.begin(context);
        if peer.has_joined() {
            peer.post_signals(context.signals);
        }
        peer.served_at = context.now;
        if !peer.is_listening() {
            return;
        }
        let (session, number) = (peer.terms.session, peer.outbox.next_number());
        let corrects = peer.ownership.prepare(context, &mut peer.slots, number);
        self.waiting.clear();
        if context.now >= peer.slots.due {
            self.find_changes(context, peer);
        }
        // Both go while there is any allowance, so that neither can starve the other.
        let allowance = peer.outbox.mail_allowance;
        if corrects
            && allowance > 0.0
            && let Some(correction) = peer.ownership.correction(context, &peer.slots, session)
        {
            peer.outbox.add_mail(&correction);
        }

        peer.throttled +=
            peer.mailbox.flush(session, context.now, allowance, |it| peer.outbox.add_mail(it));
        if !self.fit_budget(peer.outbox.allowance) {
            peer.slots.due = context.now;
        }
        self.pack(context, peer);
    }

    /// Compares the entities that are due with what the client was sent.
    fn find_changes(&mut self, context: &SendContext<'_>, peer: &mut Peer) {
        let (now, number) = (context.now, peer.outbox.next_number());
        let due = peer.slots.all.iter().flatten().filter(|it| it.due <= now && !it.is_leaving());
        self.entities.clear();
        self.entities.extend(due.map(|slot| (slot.member.entity, slot.member.kind)));
        self.sampler.read(context, &self.entities);

        let (mut soonest, mut nth) = (f64::INFINITY, 0);
        for (at, slot) in peer.slots.all.iter_mut().enumerate() {
            let Some(slot) = slot else { continue };
            if slot.due <= now {
                if !slot.is_leaving() {
                    self.sampler.compare(context, nth, slot, peer.terms.precision, number);
                    nth += 1;
                }
                // A signal that is sent at the end of a frame is a frame late.
                let awaits_signal = slot.is_leaving()
                    && context.has_signals
                    && (slot.left_at == now || slot.last_signal > peer.mailbox.acknowledged);
                if awaits_signal {
                    soonest = now;
                    continue;
                }
                if slot.has_unacked() {
                    // The urgency grows for as long as an entity waits, so the farthest gets its
                    // turn too.
                    let urgency = (now - slot.served_at) as f32 / (slot.member.distance + NEAR);
                    self.waiting.push(DirtySlot {
                        at: at as u16,
                        cost: slot.cost() as u16,
                        urgency,
                    });
                    continue;
                }
                (slot.due, slot.served_at) = (peer.stagger.next(now, context.interval(slot)), now);
            }
            soonest = soonest.min(slot.due);
        }
        peer.slots.due = soonest;
    }

    /// Keeps the most urgent records that the allowance covers, and says whether that is all. A
    /// small record never overtakes one that is too large, so the allowance grows until the large
    /// one fits.
    fn fit_budget(&mut self, allowance: f64) -> bool {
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

    fn pack(&mut self, context: &SendContext<'_>, peer: &mut Peer) {
        let centre = Transform::at(peer.viewer().map(|it| it.position).unwrap_or_default());
        let [x, y, _] = QuantizedPose::of(&centre, peer.terms.precision).position;
        let (session, millis) = (peer.terms.session, (context.now * 1000.0).round() as u64);
        let mut rest = &self.waiting[..];
        while !rest.is_empty() {
            let number = peer.outbox.next_number();
            self.writer.begin(Header { session, number, millis, origin: [x, y] });
            let mut slots_sent = Vec::with_capacity(rest.len().min(256));
            for &DirtySlot { at, .. } in rest {
                let slot = peer.slots.all[usize::from(at)].as_mut().expect("it was just looked at");
                if !self.writer.add(at.into(), slot.record().as_ref()) {
                    break;
                }
                slots_sent.push(at);
                let has_successor =
                    std::mem::take(&mut slot.has_changes) && !slot.identity.is_pending();
                let wait = context.interval(slot).min(if has_successor { f32::MAX } else { RETRY });
                (slot.due, slot.served_at) = (peer.stagger.next(context.now, wait), context.now);
                slot.ever_sent = true;
                peer.slots.due = peer.slots.due.min(slot.due);
            }
            assert!(!slots_sent.is_empty(), "the limits let any one record fit a message");
            rest = &rest[slots_sent.len()..];
            peer.outbox.add_state(&self.writer.out, slots_sent);
        }
    }
}
