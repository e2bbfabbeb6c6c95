//! The client's side of the protocol.

mod playback;
mod post;
mod prediction;
mod replica;
mod replicas;

use mass::{Entity, NetMode, World};

use self::post::Inbox;
use self::prediction::Prediction;
use self::replicas::Replicas;
use super::error::{check_dt, invalid};
use super::mailbox::Mailbox;
use super::schema::Schema;
use super::stats::Dropped;
use super::wire::bytes::Reader;
use super::wire::hello::{self, PartialHello, Terms};
use super::wire::mail::Mail;
use super::wire::owned::Correction;
use super::wire::report::{self, AckWindow, Report};
use super::wire::{Message, state};
use super::{Delivery, NetError, NetId, NetStats};
use crate::Viewer;

/// The seconds between two reports: the first if there is something new to report, and else the
/// second.
const REPORT_GAPS: [f32; 2] = [0.03, 0.095];

/// The most bytes of messages that one update sends.
const MAIL_BYTES: f64 = 32_000.0;

#[derive(Debug)]
enum Handshake {
    Waiting(PartialHello),
    Joined(Terms),
    Refused(String),
}

/// The state that starts afresh with each connection.
#[derive(Debug)]
struct Connection {
    handshake: Handshake,
    greeted: bool,
    received: AckWindow,
    reports: u64,
    since_report: f32,
    has_changes: bool,
    now: f64,
    mailbox: Mailbox,
    prediction: Prediction,
}

impl Default for Connection {
    fn default() -> Self {
        Self {
            handshake: Handshake::Waiting(PartialHello::default()),
            greeted: false,
            received: AckWindow::default(),
            reports: 0,
            since_report: f32::INFINITY,
            has_changes: false,
            now: 0.0,
            mailbox: Mailbox::default(),
            prediction: Prediction::default(),
        }
    }
}

/// Keeps a world's copies of the entities that a server sends. [`UdpClient`](crate::UdpClient)
/// carries its messages, or a transport of your own.
///
/// [`ReplicationServer`](crate::ReplicationServer) has an example of both sides.
///
/// - A copy is spawned with the server's values. A sent type that the client's template lacks is
///   inserted right after.
/// - A drawn value that is not sent is the same on all clients, but not the server's.
/// - A copy that the game despawns itself returns only after its entity has left the bubble and
///   entered again.
/// - A copy lacks its primary key or unique fragment while another copy still holds the same one.
///   Observers see the fragment removed, and added back when the clash ends.
#[derive(Debug)]
pub struct ReplicationClient {
    schema: Schema,
    viewer: Option<Viewer>,
    connection: Connection,
    replicas: Replicas,
    inbox: Inbox,
    stats: NetStats,
}

impl ReplicationClient {
    /// A client for the replicated configs of the world's catalog. Give it this world in every call.
    ///
    /// # Errors
    /// If the world is not in the mode `Client`, or as [`ReplicationServer::new`](crate::ReplicationServer::new).
    pub fn new(world: &mut World) -> Result<Self, NetError> {
        if world.mode() != NetMode::Client {
            return Err(invalid(
                "a client's simulation must be built with `mode(NetMode::Client)`",
            ));
        }
        let schema = Schema::of(world)?;
        Ok(Self {
            inbox: Inbox(schema.messages.iter().map(|_| Vec::new()).collect()),
            schema,
            viewer: None,
            connection: Connection::default(),
            replicas: Replicas::new(world)?,
            stats: NetStats::default(),
        })
    }

    /// Asks for the entities round this viewer. There are none until the server has one.
    ///
    /// # Errors
    /// If it is past [`limits::VIEWER_METRES`](crate::limits::VIEWER_METRES), or not finite.
    pub fn set_viewer(&mut self, viewer: Viewer) -> Result<(), NetError> {
        report::check(&viewer)?;
        self.connection.has_changes |= self.viewer.replace(viewer) != Some(viewer);
        Ok(())
    }

    /// Takes a message from the server, and spawns, changes and despawns as it says. One that is of
    /// no use is dropped whole, and counted.
    ///
    /// A primary key or a unique fragment that another entity still has is no error. The copy goes
    /// without that fragment until an [`update`](Self::update) finds it free.
    ///
    /// # Errors
    /// If the world refuses a change. The rest of the message is applied even so.
    pub fn receive(&mut self, world: &mut World, message: &[u8]) -> Result<(), NetError> {
        self.stats.bytes_received += message.len() as u64;
        let read = Message::open(message).and_then(|message| match message {
            Message::Hello(reader) => self.read_hello(reader).map(Ok),
            Message::State(reader) => self.read_state(world, reader),
            Message::Mail(reader) => self.read_mail(world, Mail::read(reader)?).map(Ok),
            Message::Correction(reader) => {
                let correction = Correction::read(reader)?;
                self.terms(correction.session)?;
                self.connection
                    .prediction
                    .receive(&correction, &mut self.replicas, &self.schema)
                    .map(Ok)
            }
            Message::Report(_) | Message::Inputs(_) => Err(Dropped::Malformed),
        });
        read.unwrap_or_else(|dropped| {
            self.stats.count(dropped);
            Ok(())
        })
    }

    fn read_hello(&mut self, reader: Reader<'_>) -> Result<(), Dropped> {
        let handshake = &mut self.connection.handshake;
        let Handshake::Waiting(greeting) = handshake else { return Err(Dropped::Duplicated) };
        match greeting.read(reader, &self.schema, ["client", "server"])? {
            Some(Ok(terms)) if terms == Terms::default() => return Err(Dropped::Malformed),
            Some(verdict) => {
                *handshake = verdict.map_or_else(Handshake::Refused, Handshake::Joined)
            }
            None => {}
        }
        Ok(())
    }

    /// A message that is not of this connection, or comes before its handshake, is late.
    fn terms(&self, session: u32) -> Result<Terms, Dropped> {
        match self.connection.handshake {
            Handshake::Joined(terms) if terms.session == session => Ok(terms),
            _ => Err(Dropped::Late),
        }
    }

    fn read_mail(&mut self, world: &mut World, mail: Mail<'_>) -> Result<(), Dropped> {
        self.terms(mail.session)?;
        for message in self.connection.mailbox.receive(mail)? {
            let is_taken =
                self.inbox.accept(message, (world, &self.replicas), &self.schema, &mut self.stats);
            self.stats.throttled += u64::from(!is_taken);
        }
        self.take_reliable(world);
        Ok(())
    }

    fn take_reliable(&mut self, world: &mut World) {
        let Self { connection, inbox, replicas, schema, stats, .. } = self;
        connection.mailbox.deliver(|it| inbox.accept(it, (world, replicas), schema, stats));
    }

    fn read_state(
        &mut self,
        world: &mut World,
        reader: Reader<'_>,
    ) -> Result<Result<(), NetError>, Dropped> {
        let (header, records) = state::read(reader)?;
        let terms = self.terms(header.session)?;
        self.connection.received.admits(header.number)?;
        let changes = self.replicas.prepare(&self.schema, &header, records, terms.precision)?;
        self.connection.received.note(header.number);
        self.connection.has_changes = true;
        if changes.is_empty() {
            return Err(Dropped::Late);
        }
        self.stats.updates += changes.len() as u64;
        Ok(self.replicas.apply(world, &self.schema, &header, changes).map_err(NetError::World))
    }

    /// Call it before each tick, with the tick's `dt`. It moves the entities on between their
    /// updates, and hands `send` the messages that are due.
    ///
    /// # Errors
    /// If the handshake has found a mismatch, or `dt` is negative or not finite; or as
    /// [`receive`](Self::receive), for a change that has waited.
    pub fn update(
        &mut self,
        world: &mut World,
        dt: f32,
        mut send: impl FnMut(Delivery, &[u8]),
    ) -> Result<(), NetError> {
        check_dt(dt)?;
        let retried = self.replicas.retry(world);
        self.replicas.advance(world, dt);
        let corrected = self.connection.prediction.advance(world, &mut self.replicas, dt);
        self.take_reliable(world);
        let mut send = |delivery, message: &[u8]| {
            self.stats.bytes_sent += message.len() as u64;
            send(delivery, message);
        };
        let connection = &mut self.connection;
        if !std::mem::replace(&mut connection.greeted, true) {
            hello::write(Terms::default(), &self.schema, |part| send(Delivery::Reliable, part));
        }
        connection.since_report += dt;
        match &connection.handshake {
            Handshake::Refused(reason) => {
                return Err(NetError::Mismatch { reason: reason.clone() });
            }
            Handshake::Joined(terms)
                if connection.since_report >= REPORT_GAPS[usize::from(!connection.has_changes)] =>
            {
                (connection.reports, connection.since_report, connection.has_changes) =
                    (connection.reports + 1, 0.0, false);
                let (session, number, received) =
                    (terms.session, connection.reports, connection.received);
                let report = Report { session, number, received, viewer: self.viewer };
                send(Delivery::Unreliable, &report.write());
            }
            _ => {}
        }
        connection.now += f64::from(dt);
        if let Handshake::Joined(Terms { session, .. }) = connection.handshake {
            let mut send = |message: &[u8]| send(Delivery::Unreliable, message);
            connection.prediction.flush(session, dt, &mut send);
            self.stats.throttled +=
                connection.mailbox.flush(session, connection.now, MAIL_BYTES, send);
        }
        Ok(retried.and(corrected)?)
    }

    /// Despawns all that the server has sent, and starts a new handshake. Call it when a connection
    /// has ended. The viewer, the counts and the messages that have come stay.
    pub fn reset(&mut self, world: &mut World) {
        self.replicas.clear(world);
        self.connection = Connection::default();
    }

    /// Whether it has accepted the server's version and types.
    pub fn has_joined(&self) -> bool {
        matches!(self.connection.handshake, Handshake::Joined(_))
    }

    /// This world's entity for the id, while that is in the bubble.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.replicas.local(id.on_server()?)
    }

    /// What it has counted, over all its connections.
    pub fn stats(&self) -> NetStats {
        self.stats
    }
}
