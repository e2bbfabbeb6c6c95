//! The server's side of the protocol. Apart from the inputs of clients, it only reads the world.

mod bubble;
mod outbox;
mod ownership;
mod peer;
mod post;
mod search;
mod slots;
mod values;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use mass::{Entity, World};

use self::bubble::BubbleChooser;
use self::outbox::{Packer, SendContext};
use self::peer::Peer;
use self::post::Inbox;
use super::config::Replicated;
use super::error::{check_dt, invalid};
use super::messages::{MessageTypes, Role, SignalQueue};
use super::schema::Schema;
use super::stats::Dropped;
use super::wire::hello::{self, PRECISIONS, Terms};
use super::wire::mail::Mail;
use super::wire::owned::InputBatch;
use super::wire::{Message, report};
use super::{Delivery, NetError, NetStats};
use crate::{Level, Viewer, limits};

/// Names a client. The transport chooses it; a connect token fixes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// What has happened on a server since its last update. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum ServerEvent {
    /// The client has passed the handshake. It is sent no entity before the next update.
    #[non_exhaustive]
    Joined { client: ClientId },
    /// The client's version or types differ from the server's. It gets no entities, and soon leaves.
    #[non_exhaustive]
    Refused { client: ClientId, reason: String },
    /// The server has forgotten the client, and the transport should close its connection. An entity
    /// that it owned stays.
    #[non_exhaustive]
    Left { client: ClientId, reason: String, owned: Option<Entity> },
    /// A value is too large, or would not read back. Clients keep the one they have. This is
    /// reported once for each type.
    #[non_exhaustive]
    Unsendable { entity: Entity, reason: String },
    /// The same for a replicated signal, which no client gets.
    #[non_exhaustive]
    UnsendableSignal { reason: String },
}

impl fmt::Display for ServerEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joined { client } => write!(f, "{client} joined"),
            Self::Refused { client, reason } => write!(f, "{client} was refused: {reason}"),
            Self::UnsendableSignal { reason } => write!(f, "a signal is not sent: {reason}"),
            Self::Left { client, reason, .. } => write!(f, "{client} left: {reason}"),
            Self::Unsendable { entity, reason } => {
                write!(f, "a value of entity {entity} is not sent: {reason}")
            }
        }
    }
}

/// Keeps a bubble of entities for each client, and makes the messages that keep the client's copy
/// up to date. [`UdpServer`](crate::UdpServer) carries them, or a transport of your own.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{ClientId, ReplicationClient, ReplicationServer, Viewer, prelude::*};
///
/// let build = |mode| -> Result<Simulation, mass::BoxedError> {
///     let cart = "replication = true\nreplication_lod = true";
///     let content = Catalog::new().config_toml("cart", cart).build()?;
///     Ok(Simulation::builder().mode(mode).plugin(content).build()?)
/// };
/// let (mut host, mut game) = (build(NetMode::Server)?, build(NetMode::Client)?);
/// Spawn::of("cart").one(host.world_mut())?;
///
/// let mut server = ReplicationServer::new(host.world())?;
/// let mut client = ReplicationClient::new(game.world_mut())?;
/// server.connect(ClientId(1));
/// client.set_viewer(Viewer::at(Vec3::ZERO))?;
/// for _ in 0..5 {
///     let mut sent = Vec::new();
///     host.tick(0.1)?;
///     server.update(host.world(), 0.1, |_, _, message| sent.push(message.to_vec()))?;
///
///     sent.iter().try_for_each(|message| client.receive(game.world_mut(), message))?;
///     client.update(game.world_mut(), 0.1, |_, message| server.receive(ClientId(1), message))?;
///     game.tick(0.1)?;
/// }
/// assert_eq!(game.world().len(), 1);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Debug)]
pub struct ReplicationServer {
    schema: Schema,
    precision: f32,
    bytes_per_second: f64,
    upload_bytes_per_second: f64,
    pub(super) timeout: f64,
    now: f64,
    sessions: u32,
    peers: BTreeMap<ClientId, Peer>,
    chooser: BubbleChooser,
    /// One for each share of the clients that a thread takes.
    packers: Vec<Packer>,
    signals: Arc<SignalQueue>,
    inbox: Inbox,
    /// The types that could not be sent.
    reported: Vec<TypeId>,
    events: Vec<ServerEvent>,
    stats: NetStats,
}

impl ReplicationServer {
    /// A server for the replicated configs of the world's catalog.
    ///
    /// # Errors
    /// If there are none, or they are past [`limits::SCHEMA_BYTES`].
    pub fn new(world: &World) -> Result<Self, NetError> {
        let (schema, signals) = (Schema::of(world)?, Arc::default());
        world.subsystem::<MessageTypes>().inspect(|it| it.subscribe(&signals));
        Ok(Self {
            inbox: Inbox(schema.messages.iter().map(|_| Vec::new()).collect()),
            schema,
            signals,
            reported: Vec::new(),
            precision: 0.01,
            bytes_per_second: 100_000.0,
            upload_bytes_per_second: 10_000.0,
            timeout: 10.0,
            now: 0.0,
            sessions: 0,
            peers: BTreeMap::new(),
            chooser: BubbleChooser::default(),
            packers: Vec::new(),
            events: Vec::new(),
            stats: NetStats::default(),
        })
    }

    /// Positions are sent in steps of this many metres; 0.01 by default. It holds for clients that
    /// connect from now on.
    ///
    /// # Errors
    /// Unless it is from 0.001 to 10.
    pub fn set_precision(&mut self, metres: f32) -> Result<(), NetError> {
        if !PRECISIONS.contains(&metres) {
            return Err(invalid(format!("the precision must be from 0.001 to 10 m, not {metres}")));
        }
        self.precision = metres;
        Ok(())
    }

    /// The bytes a second that each client is sent at most; 100,000 by default. Each message counts
    /// 32 bytes more, for its transport.
    ///
    /// # Errors
    /// If it is less than 100.
    pub fn set_budget(&mut self, bytes_per_second: u32) -> Result<(), NetError> {
        self.bytes_per_second = checked_budget(bytes_per_second)?;
        Ok(())
    }

    /// The bytes a second of messages that it takes from each client; 10,000 by default. Each counts 9
    /// bytes more. Past that, reliable ones wait and unreliable ones are dropped.
    ///
    /// # Errors
    /// If it is less than 100.
    pub fn set_upload_budget(&mut self, bytes_per_second: u32) -> Result<(), NetError> {
        self.upload_bytes_per_second = checked_budget(bytes_per_second)?;
        Ok(())
    }

    /// A client that says nothing of use for this many seconds is dropped; 10 by default.
    ///
    /// # Errors
    /// Unless it is more than zero.
    pub fn set_timeout(&mut self, seconds: f32) -> Result<(), NetError> {
        if seconds.is_nan() || seconds <= 0.0 {
            return Err(invalid(format!("the timeout must be more than zero, not {seconds}")));
        }
        self.timeout = seconds.into();
        Ok(())
    }

    /// Starts the handshake with a client that the transport has let in. One that has this id
    /// already leaves. Past [`limits::CLIENTS`], the new one leaves at once.
    pub fn connect(&mut self, client: ClientId) {
        self.remove(client, "it connected anew");
        if self.peers.len() >= limits::CLIENTS {
            let reason = format!("the server has {} clients already", limits::CLIENTS);
            return self.events.push(ServerEvent::Left { client, reason, owned: None });
        }
        self.sessions = self.sessions.wrapping_add(1).max(1);
        let terms = Terms { session: self.sessions, precision: self.precision };
        let peer = self.peers.entry(client).or_insert(Peer::new(terms, self.now));
        peer.upload_allowance = self.upload_bytes_per_second;
    }

    /// Forgets a client, if there is one of that id.
    pub fn disconnect(&mut self, client: ClientId) {
        self.remove(client, "the server disconnected it");
    }

    pub(super) fn remove(&mut self, client: ClientId, reason: &str) {
        if let Some(peer) = self.peers.remove(&client) {
            let (reason, owned) = (reason.to_owned(), peer.ownership.entity());
            self.events.push(ServerEvent::Left { client, reason, owned });
        }
    }

    fn report_once(&mut self, of_type: TypeId, event: ServerEvent) {
        if !self.reported.contains(&of_type) {
            self.reported.push(of_type);
            self.events.push(event);
        }
    }

    pub(super) fn knows(&self, client: ClientId) -> bool {
        self.peers.contains_key(&client)
    }

    /// Takes a message from a client. One that is of no use is dropped, and counted.
    pub fn receive(&mut self, client: ClientId, message: &[u8]) {
        self.stats.bytes_received += message.len() as u64;
        if let Err(dropped) = self.read(client, message) {
            self.stats.count(dropped);
        }
    }

    fn read(&mut self, client: ClientId, message: &[u8]) -> Result<(), Dropped> {
        let message = Message::open(message)?;
        let peer = self.peers.get_mut(&client).ok_or(Dropped::Late)?;
        match message {
            Message::Hello(reader) => {
                let verdict = peer.read_hello(reader, &self.schema, self.now)?;
                self.events.extend(verdict.map(|verdict| match verdict {
                    Ok(_) => ServerEvent::Joined { client },
                    Err(reason) => ServerEvent::Refused { client, reason },
                }));
                Ok(())
            }
            Message::Report(reader) => peer.read_report(reader, self.now),
            Message::Mail(reader) => {
                let mail = Mail::read(reader)?;
                peer.expects(mail.session)?;
                for message in peer.mailbox.receive(mail)? {
                    let sender = (client, &mut peer.upload_allowance);
                    let is_taken =
                        self.inbox.accept(sender, message, &self.schema, &mut self.stats);
                    self.stats.throttled += u64::from(!is_taken);
                }
                self.inbox.take_reliable(client, peer, &self.schema, &mut self.stats);
                Ok(())
            }
            Message::Inputs(reader) => {
                let inputs = InputBatch::read(reader)?;
                peer.expects(inputs.session)?;
                peer.ownership.receive(&inputs, &self.schema)
            }
            Message::State(_) | Message::Correction(_) => Err(Dropped::Malformed),
        }
    }

    /// Call it after each tick, with the tick's `dt`. It makes the messages that are due on all of the
    /// world's threads, and then hands them to `send`.
    ///
    /// # Errors
    /// If `dt` is negative or not finite. Nothing changes then.
    pub fn update(
        &mut self,
        world: &World,
        dt: f32,
        mut send: impl FnMut(ClientId, Delivery, &[u8]),
    ) -> Result<Vec<ServerEvent>, NetError> {
        check_dt(dt)?;
        // Timeouts are checked before the clock moves, so that one long frame drops nobody.
        let overdue =
            |(&client, peer): (_, &Peer)| Some((client, peer.overdue(self.now, self.timeout)?));
        for (client, reason) in self.peers.iter().filter_map(overdue).collect::<Vec<_>>() {
            self.remove(client, reason);
        }
        self.now += f64::from(dt);

        self.chooser.choose_due(world, &self.schema, self.now, self.peers.values_mut());
        let signals = self.take_signals();
        let context = SendContext {
            signals: &signals,
            has_signals: self.schema.messages.iter().any(|it| matches!(it.role, Role::Signal(_))),
            world,
            transforms: world.query(),
            schema: &self.schema,
            now: self.now,
            dt: dt.into(),
            bytes_per_second: self.bytes_per_second,
        };
        for (&client, peer) in &mut self.peers {
            let budget = self.upload_bytes_per_second;
            peer.upload_allowance = budget.min(peer.upload_allowance + budget * context.dt);
            self.inbox.take_reliable(client, peer, &self.schema, &mut self.stats);
        }
        let mut peers: Vec<&mut Peer> = self.peers.values_mut().collect();
        // Only some clients are due in a frame, so there are more shares than threads.
        let share = peers.len().div_ceil(8 * world.threads().count()).max(1);
        let shares = peers.chunks_mut(share);
        self.packers.resize_with(self.packers.len().max(shares.len()), Packer::default);
        world.threads().for_each(shares.zip(&mut self.packers), |(peers, packer)| {
            peers.iter_mut().for_each(|peer| packer.serve(&context, peer));
        });
        for (&client, peer) in &mut self.peers {
            let mut send = |delivery, message: &[u8]| {
                self.stats.bytes_sent += message.len() as u64;
                send(client, delivery, message);
            };
            if !std::mem::replace(&mut peer.greeted, true) {
                hello::write(peer.terms, &self.schema, |part| send(Delivery::Reliable, part));
            }
            peer.announced = peer.has_joined();
            peer.outbox.messages().for_each(|it| send(Delivery::Unreliable, it));
            self.stats.updates += peer.outbox.records as u64;
            self.stats.throttled += std::mem::take(&mut peer.throttled);
        }
        let unsendable = self.packers.iter_mut().flat_map(|it| it.sampler.events.drain(..));
        for (of_type, event) in unsendable.collect::<Vec<_>>() {
            self.report_once(of_type, event);
        }
        Ok(std::mem::take(&mut self.events))
    }

    /// The clients that have passed the handshake, in order.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.peers.iter().filter(|(_, peer)| peer.has_joined()).map(|(&client, _)| client)
    }

    /// Gives the client an entity to move by its [inputs](crate::ClientInput), in place of any that it
    /// had. The entity is always in that client's bubble, and any other client loses it.
    ///
    /// # Errors
    /// If the client has not joined, or the entity is not alive or not replicated.
    pub fn set_owned(
        &mut self,
        world: &World,
        client: ClientId,
        entity: Option<Entity>,
    ) -> Result<(), NetError> {
        let with_kind = |entity| {
            let kind =
                world.get::<Replicated>(entity).and_then(|it| self.schema.position(&it.template));
            let rule = "is not alive, or its config lacks the trait `replication`";
            Ok::<_, NetError>((
                entity,
                kind.ok_or_else(|| invalid(format!("entity {entity} {rule}")))?,
            ))
        };
        let owned = entity.map(with_kind).transpose()?;
        if !self.peers.get(&client).is_some_and(Peer::has_joined) {
            return Err(invalid(format!("{client} has not joined")));
        }
        for (&id, peer) in &mut self.peers {
            let new = if id == client {
                owned
            } else {
                peer.ownership.owned.filter(|&it| Some(it) != owned)
            };
            if new != peer.ownership.owned {
                peer.ownership.set(new);
                peer.bubble_due = self.now;
            }
        }
        Ok(())
    }

    /// The entity that the client owns.
    pub fn owned(&self, client: ClientId) -> Option<Entity> {
        self.peers.get(&client)?.ownership.entity()
    }

    /// Call it before each tick, if any client owns an entity. It applies the inputs that have come.
    /// Those that would take an entity over a second ahead of the server's clock are passed over.
    pub fn apply_inputs(&mut self, world: &mut World) {
        for peer in self.peers.values_mut() {
            self.stats.throttled += peer.ownership.apply(world);
        }
    }

    /// The viewer that the client's bubble is round.
    pub fn viewer(&self, client: ClientId) -> Option<Viewer> {
        self.peers.get(&client)?.viewer()
    }

    /// Puts this viewer in place of the client's own, or with `None` gives the choice back.
    ///
    /// # Errors
    /// If there is no such client, or the viewer is past [`limits::VIEWER_METRES`].
    pub fn override_viewer(
        &mut self,
        client: ClientId,
        viewer: Option<Viewer>,
    ) -> Result<(), NetError> {
        viewer.as_ref().map_or(Ok(()), report::check)?;
        let peer = self.peers.get_mut(&client);
        peer.ok_or_else(|| invalid(format!("{client} is not connected")))?.viewer_override = viewer;
        Ok(())
    }

    /// The entities that the client is meant to have, with their levels.
    pub fn bubble(&self, client: ClientId) -> impl Iterator<Item = (Entity, Level)> {
        self.peers.get(&client).into_iter().flat_map(|peer| peer.slots.members())
    }

    /// The counts of all clients together.
    pub fn stats(&self) -> NetStats {
        self.stats
    }
}

fn checked_budget(bytes_per_second: u32) -> Result<f64, NetError> {
    if bytes_per_second < 100 {
        let rule = "the budget must be at least 100 bytes a second";
        return Err(invalid(format!("{rule}, not {bytes_per_second}")));
    }
    Ok(bytes_per_second.into())
}
