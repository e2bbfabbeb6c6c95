//! All that the server keeps of one client, and what the client's messages do to it.

use super::outbox::Outbox;
use super::slots::Slots;
use crate::Viewer;
use crate::replication::schema::Schema;
use crate::replication::stats::Dropped;
use crate::replication::wire::bytes::Reader;
use crate::replication::wire::hello::{Greeting, Terms, Verdict};
use crate::replication::wire::report::{Report, Window};

/// The seconds that a refused client is kept, so that the server's hello can tell it why.
const GRACE: f64 = 3.0;

/// About this many clients have their bubbles chosen together, and share one pass over the world.
const COHORT: u32 = 12;

#[derive(Debug)]
pub(super) enum Stage {
    Greeting(Greeting),
    Joined,
    Refused,
}

/// The moments at which a client is served. Each client's are shifted, so that they take different
/// frames, and the entities of one client fill messages together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beat(f64);

impl Beat {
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
    pub stage: Stage,
    pub greeted: bool,
    /// An update has told the game that it joined, so the game could override its viewer.
    pub announced: bool,
    pub imposed: Option<Viewer>,
    pub beat: Beat,
    pub review_beat: Beat,
    pub review_at: f64,
    /// For each group of settings, how far the last review had to look.
    pub reaches: Vec<f32>,
    pub slots: Slots,
    pub outbox: Outbox,
    own: Option<Viewer>,
    heard_at: f64,
    reports: Window,
}

impl Peer {
    pub fn new(terms: Terms, now: f64) -> Self {
        Self {
            terms,
            stage: Stage::Greeting(Greeting::default()),
            greeted: false,
            announced: false,
            imposed: None,
            beat: Beat::nth(terms.session),
            review_beat: Beat::nth(terms.session / COHORT),
            review_at: now,
            reaches: Vec::new(),
            slots: Slots::default(),
            outbox: Outbox::default(),
            own: None,
            heard_at: now,
            reports: Window::default(),
        }
    }

    /// A report shows that the client has accepted the server's hello too.
    pub fn is_listening(&self) -> bool {
        self.announced && self.reports.newest > 0
    }

    pub fn viewer(&self) -> Option<Viewer> {
        self.imposed.or(self.own)
    }

    /// Why it should be dropped.
    pub fn overdue(&self, now: f64, timeout: f64) -> Option<&'static str> {
        let (patience, reason) = match self.stage {
            Stage::Greeting(_) => (timeout, "it did not finish the handshake"),
            Stage::Joined => (timeout, "it timed out"),
            Stage::Refused => (GRACE, "it was refused"),
        };
        (now - self.heard_at > patience).then_some(reason)
    }

    pub fn read_hello(
        &mut self,
        reader: Reader<'_>,
        schema: &Schema,
        now: f64,
    ) -> Result<Option<Verdict>, Dropped> {
        let Stage::Greeting(greeting) = &mut self.stage else { return Err(Dropped::Duplicated) };
        let verdict = greeting.read(reader, schema, ["server", "client"])?;
        if let Some(verdict) = &verdict {
            self.stage = if verdict.is_ok() { Stage::Joined } else { Stage::Refused };
            self.heard_at = now;
        }
        Ok(verdict)
    }

    pub fn read_report(&mut self, reader: Reader<'_>, now: f64) -> Result<(), Dropped> {
        let report = Report::read(reader)?;
        if report.session != self.terms.session || !matches!(self.stage, Stage::Joined) {
            return Err(Dropped::Late);
        }
        if report.received.newest >= self.outbox.next_number() {
            return Err(Dropped::Malformed);
        }
        self.reports.admits(report.number)?;
        self.reports.note(report.number);
        if report.number < self.reports.newest {
            return Err(Dropped::Late);
        }
        (self.own, self.heard_at) = (report.viewer, now);
        self.outbox.acknowledge(&report.received, &mut self.slots);
        Ok(())
    }
}
