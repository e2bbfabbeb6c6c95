//! One client's table of entities, and the changes of each that the client has not acknowledged.
//!
//! A slot is the entity's short name on the wire. It stays the entity's until the client has
//! acknowledged its removal, so the client never has one entity in two slots.

use mass::Entity;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::replication::schema::Schema;
use crate::replication::wire::state::{QuantizedPose, Update};
use crate::{Level, limits};

/// An entity that has been chosen for a bubble.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub entity: Entity,
    pub kind: u16,
    /// The level becomes Off once the entity is leaving the bubble.
    pub level: Level,
    pub seen: bool,
    pub distance: f32,
}

impl Member {
    /// A key that sorts nearest first, and by handle at equal distances.
    pub fn rank(&self) -> (u32, Entity) {
        (self.distance.to_bits(), self.entity)
    }
}

/// The number of the first message that could hold a change, or 0 once it is acknowledged. Every
/// later record of the slot holds it too, so the acknowledgement of any of them will do.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unacked(pub u64);

impl Unacked {
    pub fn is_pending(self) -> bool {
        self.0 != 0
    }

    fn acknowledge(&mut self, acknowledged: u64) {
        if self.0 <= acknowledged {
            self.0 = 0;
        }
    }
}

/// The last value of one of the entity's replicated types, as it is sent.
#[derive(Clone, Debug, Default)]
pub(super) struct SentValue {
    pub present: bool,
    pub bytes: SmallVec<[u8; 16]>,
    pub unacked: Unacked,
}

impl SentValue {
    /// `None` if the entity lacks it.
    pub fn value(&self) -> Option<&[u8]> {
        self.present.then_some(&self.bytes)
    }
}

#[derive(Debug)]
pub(super) struct ServerSlot {
    pub member: Member,
    pub pose: QuantizedPose,
    /// They are stored inline, since a pointer to follow is a cache miss for each entity.
    pub values: SmallVec<[SentValue; 2]>,
    pub identity: Unacked,
    /// Whether the pose is unacknowledged, or for an entity that is leaving, its removal.
    pub pose_change: Unacked,
    /// Whether anything has changed since the last record.
    pub has_changes: bool,
    pub ever_sent: bool,
    /// Whether the client has acknowledged the entity's entry.
    pub is_known: bool,
    /// The number of the last reliable signal to the entity, which must arrive before its removal.
    pub last_signal: u64,
    pub left_at: f64,
    /// When to look at the entity next.
    pub due: f64,
    /// When it was last sent, or last found to be up to date.
    pub served_at: f64,
    chosen: bool,
}

impl ServerSlot {
    fn entering(member: Member, schema: &Schema, number: u64, now: f64) -> Self {
        let (unacked, types) =
            (Unacked(number), schema.kinds[usize::from(member.kind)].send_settings.types.len());
        Self {
            member,
            pose: QuantizedPose::default(),
            values: smallvec![SentValue { unacked, ..SentValue::default() }; types],
            identity: unacked,
            pose_change: unacked,
            has_changes: true,
            ever_sent: false,
            is_known: false,
            last_signal: 0,
            left_at: now,
            due: now,
            // A newcomer counts as having waited already, so that newcomers are ranked by their
            // distance at once.
            served_at: now - 0.25,
            chosen: true,
        }
    }

    pub fn is_leaving(&self) -> bool {
        self.member.level == Level::Off
    }

    pub fn leave(&mut self, number: u64, now: f64) {
        (self.member.level, self.values, self.left_at) = (Level::Off, SmallVec::new(), now);
        (self.identity, self.pose_change, self.due) = (Unacked(0), Unacked(number), now);
    }

    pub fn has_unacked(&self) -> bool {
        self.pose_change.is_pending() || self.values.iter().any(|it| it.unacked.is_pending())
    }

    /// A record of everything unacknowledged; `None` for a removal.
    #[inline]
    pub fn record(&self) -> Option<Update<'_>> {
        let unacked = self.values.iter().enumerate().filter(|(_, it)| it.unacked.is_pending());
        (!self.is_leaving()).then(|| Update {
            identity: self.identity.is_pending().then_some((self.member.entity, self.member.kind)),
            pose: self.pose,
            values: unacked.map(|(at, it)| (at, it.value())).collect(),
        })
    }

    /// An estimate of the bytes of its record.
    pub fn cost(&self) -> usize {
        let unacked = self.values.iter().filter(|it| it.unacked.is_pending());
        let values: usize = unacked.map(|it| 2 + it.bytes.len()).sum();
        values
            + if self.is_leaving() {
                2
            } else if self.identity.is_pending() {
                13
            } else {
                7
            }
    }
}

#[derive(Debug, Default)]
pub(super) struct ServerSlots {
    pub all: Vec<Option<ServerSlot>>,
    /// No slot is due before this.
    pub due: f64,
    free: Vec<u16>,
    by_entity: FxHashMap<Entity, u16>,
}

impl ServerSlots {
    pub fn is_empty(&self) -> bool {
        self.by_entity.is_empty()
    }

    pub fn members(&self) -> impl Iterator<Item = (Entity, Level)> {
        let staying = self.all.iter().flatten().filter(|slot| !slot.is_leaving());
        staying.map(|slot| (slot.member.entity, slot.member.level))
    }

    #[inline]
    pub fn of(&self, entity: Entity) -> Option<&ServerSlot> {
        self.all[usize::from(*self.by_entity.get(&entity)?)].as_ref()
    }

    pub fn of_mut(&mut self, entity: Entity) -> Option<&mut ServerSlot> {
        self.all[usize::from(*self.by_entity.get(&entity)?)].as_mut()
    }

    pub fn make_due(&mut self, entity: Entity, now: f64) {
        if let Some(slot) = self.of_mut(entity) {
            slot.due = now;
            self.due = now;
        }
    }

    /// Has all of the entity's values sent again, from the message of that number on.
    pub fn resend(&mut self, entity: Entity, number: u64, now: f64) {
        let values = self.of_mut(entity).into_iter().flat_map(|it| &mut it.values);
        values.for_each(|it| it.unacked = Unacked(number));
        self.make_due(entity, now);
    }

    /// The entity's level, and whether it was seen.
    #[inline]
    pub fn previous_level(&self, entity: Entity) -> (Level, bool) {
        self.of(entity).map_or((Level::Off, false), |slot| (slot.member.level, slot.member.seen))
    }

    /// Makes the `chosen` the bubble. `number` is that of the next message.
    pub fn renew(&mut self, chosen: &mut [Member], schema: &Schema, number: u64, now: f64) {
        let mut chosen = chosen;
        if chosen.len() > limits::BUBBLE {
            chosen = chosen.select_nth_unstable_by_key(limits::BUBBLE, Member::rank).0;
        }
        for &mut member in chosen {
            let Some(at) = self.slot_for(member.entity) else { continue };
            match &mut self.all[usize::from(at)] {
                // After a load, a handle can be that of an entity of another kind.
                Some(slot) if !slot.is_leaving() && slot.member.kind == member.kind => {
                    if member.level < slot.member.level {
                        slot.due = slot.due.min(now);
                    }
                    (slot.member, slot.chosen) = (member, true);
                }
                place => {
                    let (ever_sent, last_signal) =
                        place.as_ref().map_or((false, 0), |it| (it.ever_sent, it.last_signal));
                    *place = Some(ServerSlot {
                        ever_sent,
                        last_signal,
                        ..ServerSlot::entering(member, schema, number, now)
                    });
                }
            }
        }
        for at in 0..self.all.len() {
            let Some(slot) = &mut self.all[at] else { continue };
            if !std::mem::take(&mut slot.chosen) && !slot.is_leaving() {
                slot.leave(number, now);
            }
            self.due = self.due.min(slot.due);
            if slot.is_leaving() && !slot.ever_sent {
                self.release(at as u16);
            }
        }
    }

    /// The entity's slot or a free one, unless the table is full.
    fn slot_for(&mut self, entity: Entity) -> Option<u16> {
        if let Some(&at) = self.by_entity.get(&entity) {
            return Some(at);
        }
        if self.free.is_empty() && self.all.len() < limits::BUBBLE {
            self.free.push(self.all.len() as u16);
            self.all.push(None);
        }
        self.free.pop().inspect(|&at| _ = self.by_entity.insert(entity, at))
    }

    fn release(&mut self, at: u16) {
        if let Some(slot) = self.all[usize::from(at)].take() {
            self.by_entity.remove(&slot.member.entity);
            self.free.push(at);
        }
    }

    /// Notes that the client has acknowledged the message of that number, which held a record of
    /// the slot.
    pub fn confirm(&mut self, at: u16, number: u64) {
        let Some(slot) = &mut self.all[usize::from(at)] else { return };
        slot.identity.acknowledge(number);
        slot.is_known |= !slot.identity.is_pending() && !slot.is_leaving();
        slot.pose_change.acknowledge(number);
        slot.values.iter_mut().for_each(|it| it.unacked.acknowledge(number));
        if slot.is_leaving() && !slot.pose_change.is_pending() {
            self.release(at);
        }
    }
}
