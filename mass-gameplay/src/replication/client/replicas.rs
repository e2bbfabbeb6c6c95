//! The client's copy of the server's slots. A message is checked whole before any of it is applied.

use std::collections::HashMap;

use mass::{Entity, Kind, TypeInfo, Value, World};

use super::playback::Playback;
use super::replica::{self, ReceivedValue, Replica, TypeUpdate, ValueWithHandles};
use crate::replication::config::SendSettings;
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped::{self, Malformed};
use crate::replication::wire::state::{EncodedValue, Header, Record, Update};
use crate::{Error, Tilt, Transform};

#[derive(Debug, Default)]
struct ClientSlot {
    /// The number of the newest message that had a record of this slot. It outlasts the entity, so
    /// that older records are ignored.
    number: u64,
    replica: Option<Replica>,
}

/// An update that has been checked.
pub(super) struct CheckedUpdate {
    on_server: Entity,
    kind: u16,
    pose: Transform,
    received: Vec<ReceivedValue>,
}

pub(super) type SlotChange = (usize, Option<CheckedUpdate>);

#[derive(Debug)]
pub(super) struct Replicas {
    slots: Vec<ClientSlot>,
    /// The slot of each entity, by the server's handle. The server chooses the keys, so this uses a
    /// keyed hash.
    slot_of: HashMap<Entity, usize>,
    /// A dead handle, which stands for any entity that is not in the bubble.
    nobody: Entity,
}

impl Replicas {
    pub fn new(world: &mut World) -> Result<Self, Error> {
        let nobody = world.reserve();
        world.release(nobody)?;
        Ok(Self { slots: Vec::new(), slot_of: HashMap::new(), nobody })
    }

    fn replica(&self, at: usize) -> Option<&Replica> {
        self.slots.get(at)?.replica.as_ref()
    }

    pub fn local(&self, on_server: Entity) -> Option<Entity> {
        Some(self.replica(*self.slot_of.get(&on_server)?)?.local)
    }

    pub fn local_or_dead(&self, on_server: Entity) -> Entity {
        self.local(on_server).unwrap_or(self.nobody)
    }

    pub fn settings_of<'s>(
        &self,
        on_server: Entity,
        schema: &'s Schema,
    ) -> Option<&'s SendSettings> {
        let kind = self.replica(*self.slot_of.get(&on_server)?)?.kind;
        Some(&schema.kinds[usize::from(kind)].send_settings)
    }

    pub fn set_predicted(&mut self, on_server: Entity, is_predicted: bool) {
        let slot = self.slot_of.get(&on_server).map(|&at| &mut self.slots[at]);
        slot.into_iter()
            .flat_map(|it| &mut it.replica)
            .for_each(|it| it.is_predicted = is_predicted);
    }

    fn decode(&self, info: &'static TypeInfo, bytes: &[u8]) -> Result<ReceivedValue, Dropped> {
        let mut targets = Vec::new();
        let value = Value::decode(info, bytes, |target| {
            targets.push(target);
            self.local_or_dead(target)
        });
        let linked = (!targets.is_empty()).then(|| ValueWithHandles {
            info,
            bytes: bytes.to_vec(),
            targets,
        });
        Ok(ReceivedValue {
            info,
            content: TypeUpdate::Value(value.map_err(|_| Malformed)?),
            linked,
        })
    }

    /// The changes of the records that no newer message has outdated.
    pub fn prepare(
        &self,
        schema: &Schema,
        header: &Header,
        mut records: Vec<Record<'_>>,
        precision: f32,
    ) -> Result<Vec<SlotChange>, Dropped> {
        records.retain(|(at, _)| self.slots.get(*at).is_none_or(|it| it.number < header.number));
        let identities = records.iter().filter_map(|(_, update)| update.as_ref()?.identity);
        let mut entering: Vec<Entity> = identities.map(|it| it.0).collect();
        entering.sort_unstable();
        if entering.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(Malformed);
        }
        let check = |(at, update): Record<'_>| {
            Ok((at, update.map(|it| self.check(schema, at, &it, precision)).transpose()?))
        };
        records.into_iter().map(check).collect()
    }

    fn check(
        &self,
        schema: &Schema,
        at: usize,
        update: &Update<'_>,
        precision: f32,
    ) -> Result<CheckedUpdate, Dropped> {
        let known = self.replica(at).map(|it| (it.on_server, it.kind));
        let (on_server, kind) = update.identity.or(known).ok_or(Malformed)?;
        let types = &schema.kinds.get(usize::from(kind)).ok_or(Malformed)?.send_settings.types;
        if update.identity.is_some() {
            let elsewhere = self.slot_of.get(&on_server).is_some_and(|&other| other != at);
            if elsewhere || update.values.len() != types.len() {
                return Err(Malformed);
            }
        }
        let received = self.read_values(types, &update.values)?;
        Ok(CheckedUpdate { on_server, kind, pose: update.pose.transform(precision), received })
    }

    pub fn read_values(
        &self,
        types: &[&'static TypeInfo],
        values: &[EncodedValue<'_>],
    ) -> Result<Vec<ReceivedValue>, Dropped> {
        let read = |&(nth, bytes): &(usize, Option<&[u8]>)| {
            let info = *types.get(nth).ok_or(Malformed)?;
            match bytes {
                None => Ok(ReceivedValue { info, content: TypeUpdate::Absent, linked: None }),
                Some([]) if info.kind() == Kind::Tag => {
                    Ok(ReceivedValue { info, content: TypeUpdate::Tag, linked: None })
                }
                Some(bytes) => self.decode(info, bytes),
            }
        };
        values.iter().map(read).collect()
    }

    /// Applies the changes. It goes on after one that the world refuses, and returns the first such
    /// error.
    pub fn apply(
        &mut self,
        world: &mut World,
        schema: &Schema,
        header: &Header,
        changes: Vec<SlotChange>,
    ) -> Result<(), Error> {
        // Entities that leave are despawned first, since one that enters may take over a primary
        // key.
        let mut gone = Vec::new();
        for (at, update) in &changes {
            self.slots.resize_with(self.slots.len().max(at + 1), ClientSlot::default);
            let (slot, stays) =
                (&mut self.slots[*at], update.as_ref().map(|it| (it.on_server, it.kind)));
            slot.number = header.number;
            if let Some(old) = slot.replica.take_if(|it| stays != Some((it.on_server, it.kind))) {
                self.slot_of.remove(&old.on_server);
                gone.push(old.local);
            }
        }
        world.despawn_batch(&gone);

        let (time, mut entered, mut outcome) = (header.millis as f64 / 1000.0, Vec::new(), Ok(()));
        for (at, update) in changes {
            let Some(CheckedUpdate { on_server, kind, pose, received }) = update else { continue };
            let config = &schema.kinds[usize::from(kind)];
            let replica = match &mut self.slots[at].replica {
                Some(replica) => {
                    replica.playback.add(time, pose, &config.send_settings);
                    replica
                }
                place => {
                    let spawned = replica::spawn(world, config, on_server, pose, &received);
                    let local = *spawned.as_ref().unwrap_or(&self.nobody);
                    outcome = outcome.and(spawned.map(drop));
                    self.slot_of.insert(on_server, at);
                    entered.push(on_server);
                    let playback = Playback::new(time, pose, Tilt::default());
                    place.insert(Replica::new(
                        on_server,
                        local,
                        kind,
                        &config.send_settings,
                        playback,
                    ))
                }
            };
            outcome = outcome.and(replica.set(world, received));
        }
        outcome.and(self.relink(world, entered))
    }

    /// Reads the values again that name an entity which has just entered.
    fn relink(&mut self, world: &mut World, mut entered: Vec<Entity>) -> Result<(), Error> {
        let mut outcome = Ok(());
        if entered.is_empty() {
            return outcome;
        }
        entered.sort_unstable();
        let is_stale = |link: &&ValueWithHandles| {
            link.targets.iter().any(|it| entered.binary_search(it).is_ok())
        };
        for at in 0..self.slots.len() {
            let stale = self.replica(at).into_iter().flat_map(|it| &it.links).filter(is_stale);
            let received: Vec<ReceivedValue> =
                stale.flat_map(|it| self.decode(it.info, &it.bytes)).collect();
            if let Some(replica) = &mut self.slots[at].replica {
                outcome = outcome.and(replica.set(world, received));
            }
        }
        outcome
    }

    /// Tries the values again that wait for a key, and returns the first error.
    pub fn retry(&mut self, world: &mut World) -> Result<(), Error> {
        let replicas = self.slots.iter_mut().flat_map(|it| &mut it.replica);
        replicas.map(|it| it.put_pending(world)).fold(Ok(()), Result::and)
    }

    pub fn advance(&mut self, world: &mut World, dt: f32) {
        self.slots.iter_mut().flat_map(|it| &mut it.replica).for_each(|it| it.advance(world, dt));
    }

    pub fn clear(&mut self, world: &mut World) {
        let all: Vec<Entity> =
            self.slots.drain(..).flat_map(|it| it.replica).map(|it| it.local).collect();
        self.slot_of.clear();
        world.despawn_batch(&all);
    }
}
