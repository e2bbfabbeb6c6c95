//! All that the server keeps of one client, and what the client's messages do to it.

use super::outbox::Outbox;
use super::ownership::Ownership;
use super::post::Outgoing;
use super::slots::ServerSlots;
use crate::Viewer;
use crate::replication::mailbox::Mailbox;
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::bytes::Reader;
use crate::replication::wire::hello::{PartialHello, Terms, Verdict};
use crate::replication::wire::report::{AckWindow, Report};

/// The seconds that a refused client is kept, so that the server's hello can tell it why.
const GRACE: f64 = 3.0;

/// About this many clients have their bubbles chosen together, and share one pass over the world.
const CLIENTS_PER_SEARCH: u32 = 12;

#[derive(Debug)]
pub(super) enum PeerHandshake {
    Waiting(PartialHello),
    Joined,
    Refused,
}

/// The offset of a client's schedule, in seconds. Clients have different offsets, so that their
/// work falls into different frames, while the entities of one client fill messages together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stagger(f64);

impl Stagger {
    /// Steps of the golden ratio spread evenly, however many there are.
    fn nth(nth: u32) -> Self {
        Self(f64::from(nth % 4096) * 0.618_033_988_75)
    }

    /// The first multiple of `interval` after `now`.
    pub fn next(self, now: f64, interval: f32) -> f64 {
        let interval = f64::from(interval).max(1e-6);
        (((now + self.0) / interval) as u64 as f64 + 1.0) * interval - self.0
    }
}

#[derive(Debug)]
pub(super) struct Peer {
    pub terms: Terms,
    pub handshake: PeerHandshake,
    pub greeted: bool,
    /// Whether an update has told the game that the client joined, so that the game could override
    /// its viewer.
    pub announced: bool,
    pub viewer_override: Option<Viewer>,
    pub stagger: Stagger,
    pub bubble_stagger: Stagger,
    pub bubble_due: f64,
    /// For each group of LOD settings, the radius that the next search starts with.
    pub search_radii: Vec<f32>,
    pub slots: ServerSlots,
    pub outbox: Outbox,
    pub ownership: Ownership,
    pub mailbox: Mailbox,
    /// The signals whose entities the client has yet to acknowledge.
    pub early_signals: Vec<Outgoing>,
    /// The bytes of messages that the client may send now.
    pub upload_allowance: f64,
    /// What was dropped for want of room, since the last update.
    pub throttled: u64,
    /// Whether something reliable has found no room.
    pub is_overrun: bool,
    /// The time of the last update.
    pub served_at: f64,
    reported_viewer: Option<Viewer>,
    heard_at: f64,
    reports: AckWindow,
}

impl Peer {
    pub fn new(terms: Terms, now: f64) -> Self {
        Self {
            terms,
            handshake: PeerHandshake::Waiting(PartialHello::default()),
            greeted: false,
            announced: false,
            viewer_override: None,
            stagger: Stagger::nth(terms.session),
            bubble_stagger: Stagger::nth(terms.session / CLIENTS_PER_SEARCH),
            bubble_due: now,
            search_radii: Vec::new(),
            slots: ServerSlots::default(),
            outbox: Outbox::default(),
            ownership: Ownership::default(),
            mailbox: Mailbox::default(),
            early_signals: Vec::new(),
            upload_allowance: 0.0,
            throttled: 0,
            is_overrun: false,
            served_at: now,
            reported_viewer: None,
            heard_at: now,
            reports: AckWindow::default(),
        }
    }

    pub fn has_joined(&self) -> bool {
        matches!(self.handshake, PeerHandshake::Joined)
    }

    /// A message that is not of this connection, or comes before its handshake, is late.
    pub fn expects(&self, session: u32) -> Result<(), Dropped> {
        (session == self.terms.session && self.has_joined()).then_some(()).ok_or(Dropped::Late)
    }

    /// Whether entities may be sent. The client's first report shows that it has accepted the
    /// server's hello.
    pub fn is_listening(&self) -> bool {
        self.announced && self.reports.newest > 0
    }

    pub fn viewer(&self) -> Option<Viewer> {
        self.viewer_override.or(self.reported_viewer)
    }

    /// Why the client should be dropped, if it should.
    pub fn overdue(&self, now: f64, timeout: f64) -> Option<&'static str> {
        if self.is_overrun {
            return Some("it cannot keep up with the reliable signals and messages");
        }
        let (limit, reason) = match self.handshake {
            PeerHandshake::Waiting(_) => (timeout, "it did not finish the handshake"),
            PeerHandshake::Joined => (timeout, "it timed out"),
            PeerHandshake::Refused => (GRACE, "it was refused"),
        };
        (now - self.heard_at > limit).then_some(reason)
    }

    pub fn read_hello(
        &mut self,
        reader: Reader<'_>,
        schema: &Schema,
        now: f64,
    ) -> Result<Option<Verdict>, Dropped> {
        let PeerHandshake::Waiting(greeting) = &mut self.handshake else {
            return Err(Dropped::Duplicated);
        };
        let verdict = greeting.read(reader, schema, ["server", "client"])?;
        if let Some(verdict) = &verdict {
            self.handshake =
                if verdict.is_ok() { PeerHandshake::Joined } else { PeerHandshake::Refused };
            self.heard_at = now;
        }
        Ok(verdict)
    }

    pub fn read_report(&mut self, reader: Reader<'_>, now: f64) -> Result<(), Dropped> {
        let report = Report::read(reader)?;
        self.expects(report.session)?;
        if report.received.newest >= self.outbox.next_number() {
            return Err(Dropped::Malformed);
        }
        self.reports.admits(report.number)?;
        self.reports.note(report.number);
        if report.number < self.reports.newest {
            return Err(Dropped::Late);
        }
        (self.reported_viewer, self.heard_at) = (report.viewer, now);
        self.outbox.acknowledge(&report.received, &mut self.slots);
        Ok(())
    }
}
