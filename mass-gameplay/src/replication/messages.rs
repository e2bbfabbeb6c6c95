//! The types of message, signal and input that a catalog declares.

use std::any::{Any, TypeId, type_name};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use mass::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Delivery;
use super::schema::without_paths;
use crate::catalog::Extension;
use crate::checks::Names;
use crate::config::Install;
use crate::{Catalog, Faults, Templates};

/// What a client does to the entity that it [owns](crate::ReplicationServer::set_owned). Give the type
/// to [`Catalog::input`].
///
/// - When the server moves the entity, the client smooths out the error over a few tenths of a
///   second, or snaps if it exceeds `snap_distance`.
///   [`correction`](crate::ReplicationClient::correction) returns the remaining error.
/// - `apply` may also use and change the types that the entity sends, such as stamina. Anything
///   else that it does would be done again on each correction.
/// - The server passes over inputs that claim more time than has passed. After a second without an
///   answer, the entity stands still.
pub trait ClientInput: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Moves the entity on by `dt` seconds. The client calls this at once, the server when the input
    /// arrives, and the client again after each correction. So it should change only that entity's
    /// [`Transform`](crate::Transform), its [`Velocity`](crate::Velocity) and the types that it sends.
    ///
    /// A client can send any value, so limit what you take from it.
    fn apply(&self, world: &mut World, entity: Entity, dt: f32);
}

pub(super) type Decoded = Box<dyn Any + Send + Sync>;
type Translate<'a> = &'a mut dyn FnMut(Entity) -> Entity;

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    Message,
    /// Sends the value to an entity, or announces it.
    Signal(fn(&mut World, Option<Entity>, Decoded)),
    Input(fn(&Decoded, &mut World, Entity, f32)),
}

#[derive(Clone, Debug)]
pub(super) struct MessageType {
    pub id: TypeId,
    pub name: String,
    pub role: Role,
    pub delivery: Delivery,
    pub layout: fn() -> String,
    pub decode: fn(&[u8], Translate<'_>) -> Result<Decoded, mass::Error>,
    /// Gives the bytes of the same value with other handles.
    pub translate: fn(&[u8], Translate<'_>) -> Result<Vec<u8>, mass::Error>,
}

impl MessageType {
    fn of<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        role: Role,
        delivery: Delivery,
    ) -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: without_paths(type_name::<T>()),
            role,
            delivery,
            layout: mass::encoded_layout::<T>,
            decode: |bytes, translate| Ok(Box::new(mass::decode::<T>(bytes, translate)?)),
            translate: |bytes, translate| mass::encode(&mass::decode::<T>(bytes, translate)?),
        }
    }

    /// What both sides must agree on, besides the layout.
    pub fn purpose(&self) -> &'static str {
        match (self.role, self.delivery) {
            (Role::Message, Delivery::Reliable) => "a reliable message",
            (Role::Message, Delivery::Unreliable) => "an unreliable message",
            (Role::Signal(_), Delivery::Reliable) => "a reliable signal",
            (Role::Signal(_), Delivery::Unreliable) => "an unreliable signal",
            (Role::Input(_), _) => "an input",
        }
    }
}

/// A replicated signal that the server's world has sent.
#[derive(Debug)]
pub(super) struct SentSignal {
    pub id: TypeId,
    pub target: Option<Entity>,
    pub bytes: Result<Vec<u8>, String>,
}

pub(super) type SignalQueue = Mutex<Vec<SentSignal>>;

/// A panic leaves these lists whole.
pub(super) fn lock<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The catalog's types, sorted by name.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct MessageTypes {
    pub all: Vec<MessageType>,
    /// A server only reads the world, so it leaves a queue here for the signals to be put in.
    queues: Mutex<Vec<Weak<SignalQueue>>>,
}

impl MessageTypes {
    pub fn subscribe(&self, queue: &Arc<SignalQueue>) {
        let mut queues = lock(&self.queues);
        queues.retain(|it| it.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }
}

#[processor(manual, phase = FrameEnd, flags = Server | Standalone)]
fn queue_signals<S: Signal + Serialize>(signals: Signals<S>, types: &MessageTypes) {
    for queue in lock(&types.queues).iter().filter_map(Weak::upgrade) {
        lock(&queue).extend(signals.iter().map(|(target, signal)| SentSignal {
            id: TypeId::of::<S>(),
            target,
            bytes: mass::encode(signal).map_err(|error| error.to_string()),
        }));
    }
}

#[derive(Default)]
struct Declared {
    types: Vec<MessageType>,
    processors: Vec<fn(SimulationBuilder) -> SimulationBuilder>,
}

impl Extension for Declared {
    fn compile(&mut self, _: &mut Names, _: &mut Faults) {
        self.types.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn install(&self, _: &Names, _: &Templates) -> Option<Install> {
        let types = MessageTypes { all: self.types.clone(), ..MessageTypes::default() };
        let processors = self.processors.clone();
        Some(Box::new(|builder| {
            processors.into_iter().fold(builder.subsystem(types), |builder, add| add(builder))
        }))
    }
}

impl Catalog {
    fn declare(mut self, new: MessageType) -> Self {
        let name = new.name.clone();
        let free = self.extend(|declared: &mut Declared, _| {
            let old = declared.types.iter().find(|it| it.name == name || it.id == new.id);
            let is_same = old.map(|it| it.id == new.id && it.purpose() == new.purpose());
            declared.types.extend(is_same.is_none().then_some(new));
            is_same.unwrap_or(true)
        });
        self.claim(free, "message", &name)
    }

    /// Lets a server and its clients [send](crate::ReplicationClient::send) each other values of this
    /// type. Reliable ones arrive once and in order, and unreliable ones at most once.
    pub fn message<M: Serialize + DeserializeOwned + Send + Sync + 'static>(
        self,
        delivery: Delivery,
    ) -> Self {
        self.declare(MessageType::of::<M>(Role::Message, delivery))
    }

    /// Has a server pass this signal on to the clients that have its entity, where it is sent to the
    /// copy. One that is announced goes to every client.
    pub fn replicated_signal<S: Signal + Serialize + DeserializeOwned>(
        mut self,
        delivery: Delivery,
    ) -> Self {
        let role = Role::Signal(|world, target, signal| {
            let Ok(signal) = signal.downcast::<S>() else { return };
            // The game may have despawned the copy.
            _ = match target {
                Some(target) => world.signal(target, *signal),
                None => world.announce_after(0.0, *signal),
            };
        });
        self.extend(|declared: &mut Declared, _| {
            declared.processors.push(|builder| builder.require::<queue_signals<S>>());
        });
        self.declare(MessageType {
            name: mass::TypeInfo::of::<S>().saved_name(),
            ..MessageType::of::<S>(role, delivery)
        })
    }

    /// Lets a client give this [input](crate::ReplicationClient::input) to the entity that it owns.
    pub fn input<I: ClientInput>(self) -> Self {
        let role = Role::Input(|input, world, entity, dt| {
            input.downcast_ref::<I>().inspect(|it| it.apply(world, entity, dt));
        });
        self.declare(MessageType::of::<I>(role, Delivery::Reliable))
    }
}
