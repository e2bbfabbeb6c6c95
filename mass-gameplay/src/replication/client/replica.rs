//! One entity that the server has sent, and what is done to the world for it.

use mass::{Composition, Entity, TypeInfo, Value, World};

use super::playback::Playback;
use crate::draw::Streams;
use crate::replication::schema::Kind;
use crate::{Error, Force, NetId, Transform, Velocity};

/// What a record says of one type.
pub(super) enum Content {
    Absent,
    Tag,
    Value(Value),
}

/// A value with handles in it, kept to be read again when one of their entities arrives.
#[derive(Debug)]
pub(super) struct Linked {
    pub info: &'static TypeInfo,
    pub bytes: Vec<u8>,
    pub targets: Vec<Entity>,
}

pub(super) struct Told {
    pub info: &'static TypeInfo,
    pub content: Content,
    pub linked: Option<Linked>,
}

#[derive(Debug)]
pub(super) struct Replica {
    pub on_server: Entity,
    pub local: Entity,
    pub kind: u16,
    pub playback: Playback,
    pub links: Vec<Linked>,
    /// Its velocity is not sent, so it follows from the playback.
    pub derives_velocity: bool,
}

/// Spawns from the kind's template, with the told values that the template has a place for.
pub(super) fn spawn(
    world: &mut World,
    kind: &Kind,
    on_server: Entity,
    pose: Transform,
    told: &[Told],
) -> Result<Entity, Error> {
    let mut values = vec![Value::new(pose), Value::new(NetId::of(on_server))];
    for Told { info, content, .. } in told {
        if let Content::Value(value) = content
            && kind.template.composition().contains(info)
        {
            values.push(value.as_ref().try_clone()?);
        }
    }
    // What is drawn and not sent is then the same on every client, and at every return.
    let streams = Some((Streams::new(on_server.to_bits()), 0));
    let local = kind.template.spawn(world, 1, &values, streams, |_| {})?[0];
    // Steering, avoidance and movement pass over an entity without it.
    if world.has::<Force>(local) {
        world.remove::<Force>(local)?;
    }
    Ok(local)
}

impl Replica {
    /// Goes on after a value that the world refuses, and returns the first such error.
    pub fn set(&mut self, world: &mut World, told: Vec<Told>) -> Result<(), Error> {
        let mut outcome = Ok(());
        for Told { info, content, linked } in told {
            self.links.retain(|link| link.info != info);
            self.links.extend(linked);
            // The game may have despawned it.
            if !world.contains(self.local) {
                continue;
            }
            let only = || Composition::new().with(info);
            outcome = outcome.and(match content {
                Content::Absent => world.remove_dynamic(self.local, &only()),
                Content::Tag => world.insert_dynamic(self.local, &only(), []),
                Content::Value(it) => world.insert_dynamic(self.local, &Composition::new(), [it]),
            });
        }
        Ok(outcome?)
    }

    /// Writes only what differs, so that `Changed` passes over entities at rest.
    pub fn advance(&mut self, world: &mut World, dt: f32) {
        let before = self.playback.shown.position;
        self.playback.advance(dt);
        let shown = self.playback.shown;
        write(world, self.local, shown);
        if self.derives_velocity && dt > 0.0 {
            write(world, self.local, Velocity((shown.position - before).truncate() / dt));
        }
    }
}

fn write<T: mass::Fragment + PartialEq>(world: &mut World, entity: Entity, value: T) {
    if world.get::<T>(entity).is_some_and(|it| *it != value)
        && let Some(place) = world.get_mut::<T>(entity)
    {
        *place = value;
    }
}
