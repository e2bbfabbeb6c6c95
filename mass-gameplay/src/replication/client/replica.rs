//! One entity that the server has sent, and what is done to the world for it.
//!
//! Records overtake each other, so one can bring a primary key or a unique fragment that another
//! copy has yet to give up. The server will not send it again, so it is kept until the world takes
//! it.

use mass::{Composition, Entity, TypeInfo, Value, ValueRef, World};

use super::playback::Playback;
use crate::draw::Streams;
use crate::replication::config::SendSettings;
use crate::replication::schema::ReplicatedConfig;
use crate::{Error, Force, NetId, Tilt, Transform, Velocity};

/// What a record says of one type.
#[derive(Debug)]
pub(super) enum TypeUpdate {
    Absent,
    Tag,
    Value(Value),
}

/// A value with handles in it, kept to be read again when one of their entities arrives.
#[derive(Debug)]
pub(super) struct ValueWithHandles {
    pub info: &'static TypeInfo,
    pub bytes: Vec<u8>,
    pub targets: Vec<Entity>,
}

/// One received fragment or tag, or its absence.
#[derive(Debug)]
pub(super) struct ReceivedValue {
    pub info: &'static TypeInfo,
    pub content: TypeUpdate,
    pub linked: Option<ValueWithHandles>,
}

#[derive(Debug)]
pub(super) struct Replica {
    pub on_server: Entity,
    pub local: Entity,
    pub kind: u16,
    pub playback: Playback,
    pub links: Vec<ValueWithHandles>,
    /// The received values that the world has yet to accept.
    pending: Vec<(&'static TypeInfo, TypeUpdate)>,
    /// Whether its velocity is worked out from the playback, because it is not sent.
    derives_velocity: bool,
    /// Whether the server has sent a tilt, which is played back with the poses.
    is_tilted: bool,
    /// Whether this client owns it. Corrections then take the place of records.
    pub is_predicted: bool,
}

/// Spawns from the kind's template, with the received values that the template has a place for.
pub(super) fn spawn(
    world: &mut World,
    kind: &ReplicatedConfig,
    on_server: Entity,
    pose: Transform,
    received: &[ReceivedValue],
) -> Result<Entity, Error> {
    let mut values = vec![Value::new(pose), Value::new(NetId::of(on_server))];
    for ReceivedValue { info, content, .. } in received {
        if let TypeUpdate::Value(value) = content
            && kind.template.composition().contains(info)
        {
            values.push(value.as_ref().try_clone()?);
        }
    }
    // Seeding by the server's handle makes the drawn values that are not sent the same on every
    // client, and each time that the entity comes back.
    let streams = Some((Streams::new(on_server.to_bits()), 0));
    let local = kind.template.spawn(world, 1, &values, streams, |_| {})?[0];
    // Steering, avoidance and movement skip an entity without a `Force`.
    if world.has::<Force>(local) {
        world.remove::<Force>(local)?;
    }
    Ok(local)
}

impl TypeUpdate {
    /// Applies it to the entity. Returns false if another entity still has the same primary key or
    /// unique fragment.
    fn put(
        &self,
        world: &mut World,
        entity: Entity,
        info: &'static TypeInfo,
    ) -> Result<bool, Error> {
        let only = || Composition::new().with(info);
        let outcome = match self {
            Self::Absent => world.remove_dynamic(entity, &only()),
            Self::Tag => world.insert_dynamic(entity, &only(), []),
            Self::Value(value) => {
                world.insert_dynamic(entity, &Composition::new(), [value.as_ref().try_clone()?])
            }
        };
        if let Err(mass::Error::DuplicateKey { .. } | mass::Error::NotUnique { .. }) = outcome {
            // If the entity kept the old value, two copies that swap keys would wait for each
            // other.
            world.remove_dynamic(entity, &only())?;
            return Ok(false);
        }
        Ok(outcome.map(|()| true)?)
    }
}

impl ReceivedValue {
    /// Applies it unless the entity has that value already, so that observers see only changes.
    pub fn put_if_different(self, world: &mut World, entity: Entity) -> Result<(), Error> {
        let encoded = |value: ValueRef<'_>| {
            let mut bytes = Vec::new();
            value.encode(&mut bytes).ok().map(|()| bytes)
        };
        let own = world.entity(entity)?;
        let is_same = match &self.content {
            TypeUpdate::Absent => !own.has_type(self.info),
            TypeUpdate::Tag => own.has_type(self.info),
            TypeUpdate::Value(new) => {
                own.value(self.info).map(encoded) == Some(encoded(new.as_ref()))
            }
        };
        if is_same { Ok(()) } else { self.content.put(world, entity, self.info).map(drop) }
    }
}

impl Replica {
    pub fn new(
        on_server: Entity,
        local: Entity,
        kind: u16,
        send_settings: &SendSettings,
        playback: Playback,
    ) -> Self {
        let derives_velocity = !send_settings.types.contains(&TypeInfo::of::<Velocity>());
        let (links, pending) = Default::default();
        Self {
            on_server,
            local,
            kind,
            playback,
            links,
            pending,
            derives_velocity,
            is_tilted: false,
            is_predicted: false,
        }
    }

    pub fn set(&mut self, world: &mut World, received: Vec<ReceivedValue>) -> Result<(), Error> {
        if self.is_predicted {
            return Ok(());
        }
        for ReceivedValue { info, content, linked } in received {
            if info == TypeInfo::of::<Tilt>() {
                let tilt = match &content {
                    TypeUpdate::Value(value) => value.as_ref().downcast::<Tilt>().copied(),
                    _ => None,
                };
                self.playback.set_tilt(tilt.unwrap_or_default());
                if std::mem::replace(&mut self.is_tilted, tilt.is_some()) && tilt.is_some() {
                    continue;
                }
            }
            self.links.retain(|link| link.info != info);
            self.links.extend(linked);
            self.pending.retain(|it| it.0 != info);
            self.pending.push((info, content));
        }
        self.put_pending(world)
    }

    /// Applies the pending values. It goes on after one that the world refuses for good, and
    /// returns the first such error.
    pub fn put_pending(&mut self, world: &mut World) -> Result<(), Error> {
        let mut errors = Vec::new();
        self.pending.retain(|(info, content)| {
            // The game may have despawned it.
            world.contains(self.local)
                && content.put(world, self.local, info).map_err(|it| errors.push(it)) == Ok(false)
        });
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// Writes only what differs, so that `Changed` passes over entities at rest.
    pub fn advance(&mut self, world: &mut World, dt: f32) {
        let before = self.playback.shown.position;
        self.playback.advance(dt);
        if self.is_predicted {
            return;
        }
        let shown = self.playback.shown;
        write(world, self.local, shown);
        if self.is_tilted {
            write(world, self.local, self.playback.shown_tilt);
        }
        if self.derives_velocity && dt > 0.0 {
            write(world, self.local, Velocity((shown.position - before).truncate() / dt));
        }
    }
}

pub(super) fn write<T: mass::Fragment + PartialEq>(world: &mut World, entity: Entity, value: T) {
    if world.get::<T>(entity).is_some_and(|it| *it != value)
        && let Some(place) = world.get_mut::<T>(entity)
    {
        *place = value;
    }
}
