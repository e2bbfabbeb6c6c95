//! What peers tell each other besides their inputs: their settings, their checksums, and that they leave.

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use flate2::Crc;
use mass::Simulation;
use serde::{Deserialize, Serialize};

use super::comparison::{Checksums, Comparison, digest};
use super::error::invalid;
use super::recording::Stretch;
use super::session::Source;
use super::timeline::Timeline;
use super::{SessionError, Transport};

/// The most datagrams that one call reads.
const READS: usize = 1024;

/// The most digests of one peer that wait to be compared.
const PENDING_CHECKS: usize = 1024;

/// The seconds between two statuses.
const GAP: f32 = 0.02;

/// The most stretches that go with one status.
const STRETCHES: usize = 8;

/// The seconds of silence after which a peer is taken to have all that it needs, and to have gone.
const LINGER: f32 = 2.0;

/// A longer time between two calls is the game's own pause, and no silence of a peer.
const LONGEST_STEP: f32 = 0.5;

/// What all peers of a session must agree on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub players: usize,
    pub dt: f32,
    pub check_every: u64,
    pub frames: u64,
    /// A hash of the layout of the input.
    pub input: u32,
}

impl Terms {
    fn difference(&self, theirs: &Self) -> Option<String> {
        let values = |it: &Self| {
            let frames =
                if it.frames == u64::MAX { "no end".to_owned() } else { it.frames.to_string() };
            [it.players.to_string(), it.dt.to_string(), it.check_every.to_string(), frames]
        };
        let names = ["number of players", "`dt`", "`check_every`", "number of `frames`"];
        let mut all = names.into_iter().zip(values(theirs).into_iter().zip(values(self)));
        let found = all
            .find(|it| it.1.0 != it.1.1)
            .map(|(name, (a, b))| format!("{name}: {a}, against {b} here"));
        found.or((self.input != theirs.input).then(|| "type of input".to_owned()))
    }
}

#[derive(Serialize, Deserialize)]
struct Status {
    terms: Terms,
    /// The sender's player; `None` from a spectator.
    player: Option<usize>,
    equal_before: u64,
    /// Frames with their digests, from where the receiver's comparison stands.
    checks: Vec<(u64, u64)>,
    wanted: Option<u64>,
    answer: Option<(u64, Option<Checksums>)>,
    /// Whether the sender has found a desync, and needs no more answers.
    has_searched: bool,
    /// The changes and the frames of the host's recording that a spectator has.
    received: (usize, u64),
    is_leaving: bool,
}

#[derive(Serialize, Deserialize)]
enum Datagram {
    Inputs(ggrs::Message),
    Status(Status),
    Stretch(Stretch),
}

pub(super) fn crc(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

impl Datagram {
    /// With the ids of its sender's session and of its receiver's. A damaged input that
    /// was taken for the real one would be a desync, hence the checksum.
    fn read(bytes: &[u8]) -> Option<([u32; 2], Self)> {
        let (body, _) =
            bytes.split_last_chunk().filter(|it| crc(it.0) == u32::from_le_bytes(*it.1))?;
        mass::decode(body, |it| it).ok()
    }

    fn send(&self, transport: &mut dyn Transport, own_id: u32, to: &Peer) {
        if let Ok(mut bytes) = mass::encode(&([own_id, to.id], self)) {
            bytes.extend(crc(&bytes).to_le_bytes());
            transport.send(to.number, &bytes);
        }
    }
}

#[derive(Default)]
struct Peer {
    number: usize,
    is_spectator: bool,
    /// The id of its session, or 0. It is settled once that session has named ours.
    id: u32,
    comparison: Comparison,
    /// Where its own comparison stands.
    equal_before: u64,
    answer: Option<(u64, Option<Checksums>)>,
    has_searched: bool,
    /// How its settings differ from ours.
    mismatch: Option<String>,
    was_heard: bool,
    silence: f32,
    has_left: bool,
    received: (usize, u64),
}

pub(super) struct Peers {
    /// Tells this session from an earlier one between the same addresses.
    id: u32,
    transport: Box<dyn Transport>,
    terms: Terms,
    player: Option<usize>,
    timeout: f32,
    all: Vec<Peer>,
    polled: Instant,
    since_status: f32,
}

impl Peers {
    pub fn new(
        transport: Box<dyn Transport>,
        terms: Terms,
        player: Option<usize>,
        peers: &[usize],
        timeout: f32,
    ) -> Self {
        let peer = |&number: &usize| Peer {
            number,
            is_spectator: number >= terms.players,
            ..Peer::default()
        };
        let all = peers.iter().map(peer).collect();
        let id = RandomState::new().hash_one(0) as u32 | 1;
        Self {
            id,
            transport,
            terms,
            player,
            timeout,
            all,
            polled: Instant::now(),
            since_status: GAP,
        }
    }

    /// Reads the statuses that have come, and gives the inputs to the source.
    pub fn receive(
        &mut self,
        source: &mut Source,
        timeline: &mut Timeline,
        sim: &mut Simulation,
    ) -> Result<(), mass::Error> {
        let before = std::mem::replace(&mut self.polled, Instant::now());
        let elapsed = (self.polled - before).as_secs_f32().min(LONGEST_STEP);
        self.since_status += elapsed;
        self.all.iter_mut().for_each(|it| it.silence += elapsed);

        for (from, bytes) in std::iter::from_fn(|| self.transport.receive()).take(READS) {
            let peer = self.all.iter_mut().find(|it| it.number == from);
            let Some((peer, (ids, datagram))) = peer.zip(Datagram::read(&bytes)) else { continue };
            if !peer.admits(ids, self.id) {
                continue;
            }
            match (datagram, &mut *source) {
                (Datagram::Status(status), _) => peer.read(status, &self.terms, timeline, sim)?,
                // Until its settings are known to be ours, its inputs could be of any form.
                _ if !peer.was_heard || peer.mismatch.is_some() => {}
                (Datagram::Inputs(message), Source::Playing(playing)) => {
                    playing.receive(from, message)
                }
                (Datagram::Stretch(stretch), Source::Following(playback)) => {
                    playback.extend(stretch)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Sends ggrs's messages, and the statuses if they are due.
    pub fn send(&mut self, source: &Source, timeline: &Timeline) {
        self.all.iter_mut().for_each(|it| it.comparison.check(&timeline.checks));
        if self.since_status >= GAP {
            self.since_status = 0.0;
            self.send_statuses(source, timeline, false);
        }
        if let Source::Playing(playing) = source {
            for (number, message) in playing.relay.take() {
                let Some(peer) = self.all.iter().find(|it| it.number == number) else { continue };
                Datagram::Inputs(message).send(&mut *self.transport, self.id, peer);
            }
        }
    }

    pub fn send_statuses(&mut self, source: &Source, timeline: &Timeline, is_leaving: bool) {
        let received = match source {
            Source::Following(playback) => playback.received(),
            Source::Playing(_) => (0, 0),
        };
        for peer in
            self.all.iter().filter(|it| !it.is_spectator || it.id != 0 && it.silence <= LINGER)
        {
            let (comparison, wanted) = (&peer.comparison, peer.comparison.wanted());
            let checks = timeline.checks.range(peer.equal_before..);
            let status = Status {
                terms: self.terms.clone(),
                player: self.player,
                equal_before: comparison.equal_before,
                checks: checks.map(|(&frame, it)| (frame, digest(it))).collect(),
                wanted,
                answer: peer.answer.clone(),
                has_searched: comparison.differs.is_some() && wanted.is_none(),
                received,
                is_leaving,
            };
            Datagram::Status(status).send(&mut *self.transport, self.id, peer);
            for stretch in timeline
                .recording
                .stretches(peer.received.0)
                .take(STRETCHES * usize::from(peer.is_spectator && peer.is_present()))
            {
                Datagram::Stretch(stretch).send(&mut *self.transport, self.id, peer);
            }
        }
    }

    fn players(&self) -> impl Iterator<Item = &Peer> {
        self.all.iter().filter(|it| !it.is_spectator)
    }

    /// The first frame that a search could ask for.
    pub fn equal_before(&self) -> u64 {
        // The peer's own search may still ask for a frame that ours is done with.
        let first = |it: &Comparison| if it.differs.is_some() { 0 } else { it.equal_before };
        self.players().map(|it| first(&it.comparison)).min().unwrap_or(u64::MAX)
    }

    /// Whether a desync has been found. The game then stands.
    pub fn differ(&self) -> bool {
        self.players().any(|it| it.comparison.differs.is_some())
    }

    /// Whether everyone has the last frame, and knows that it is the same here.
    pub fn have_finished(&self) -> bool {
        let last = self.terms.frames;
        self.all.iter().all(|it| {
            let is_equal = it.comparison.equal_before > last;
            match self.player {
                None => it.comparison.differs.is_none() && (is_equal || !it.is_present()),
                Some(_) if it.is_spectator => {
                    it.received.1 == last || it.mismatch.is_some() || !it.is_present()
                }
                Some(_) => is_equal && (it.equal_before > last || !it.is_present()),
            }
        })
    }

    /// The error that ends the session, once the peers have what they need to find it too.
    /// `is_stalled` says whether all the inputs that have come are used up.
    pub fn check(&self, is_stalled: bool) -> Result<(), SessionError> {
        for peer in self.players() {
            let (comparison, absence) = (&peer.comparison, peer.absence(self.timeout));
            if let Some(mismatch) = &peer.mismatch {
                return Err(invalid(format!("peer {} {mismatch}", peer.number)));
            }
            // A host does not wait for a spectator's search, nor compare with it.
            let is_served = peer.has_searched || peer.silence > LINGER || self.player.is_none();
            if absence.is_some() || comparison.wanted().is_none() && is_served {
                comparison.desync(peer.number).map_or(Ok(()), Err)?;
            }
            if let Some(reason) =
                absence.filter(|_| is_stalled && comparison.equal_before <= self.terms.frames)
            {
                return Err(SessionError::Disconnected { peer: peer.number, reason });
            }
        }
        Ok(())
    }
}

impl Peer {
    /// Whether a datagram is of the session that this one plays with.
    fn admits(&mut self, [from, to]: [u32; 2], own_id: u32) -> bool {
        if to != 0 && to != own_id {
            return false;
        }
        if from != self.id {
            // Another spectator may take the place of one that has gone.
            if self.was_heard && (!self.is_spectator || self.is_present()) {
                return false;
            }
            *self = Self {
                number: self.number,
                is_spectator: self.is_spectator,
                id: from,
                ..Self::default()
            };
        }
        self.silence = 0.0;
        to == own_id
    }

    fn is_present(&self) -> bool {
        self.was_heard && !self.has_left && self.silence <= LINGER
    }

    fn absence(&self, timeout: f32) -> Option<String> {
        // Two players seldom start at the same moment.
        let timeout = if self.was_heard { timeout } else { 3.0 * timeout };
        match self.was_heard {
            _ if self.has_left => Some("has left".to_owned()),
            _ if self.silence <= timeout => None,
            true => Some(format!("has been silent for {timeout} s")),
            false => Some(format!(
                "has not answered in {timeout:.1} s; check that it runs, that each side has the other's address under the right number, and that a host expects its `spectators`"
            )),
        }
    }

    fn read(
        &mut self,
        status: Status,
        terms: &Terms,
        timeline: &mut Timeline,
        sim: &mut Simulation,
    ) -> Result<(), mass::Error> {
        (self.was_heard, self.has_left) = (true, status.is_leaving || self.has_left);
        let role = |player: Option<usize>| {
            player.map_or("a spectator".to_owned(), |it| format!("player {it}"))
        };
        let expected = (!self.is_spectator).then_some(self.number);
        self.mismatch = match terms.difference(&status.terms) {
            Some(setting) => Some(format!("has another {setting}")),
            None if status.player != expected => {
                Some(format!("has joined as {}, not as {}", role(status.player), role(expected)))
            }
            None => None,
        };
        self.equal_before = self.equal_before.max(status.equal_before);
        self.received = self.received.max(status.received);
        self.has_searched |= status.has_searched;
        if !self.is_spectator && self.comparison.theirs.len() < PENDING_CHECKS {
            self.comparison.theirs.extend(status.checks);
        }
        if let Some(frame) =
            status.wanted.filter(|&it| self.answer.as_ref().is_none_or(|old| old.0 != it))
        {
            self.answer = Some((frame, timeline.checksums(sim, frame)?));
        }
        if let Some((frame, theirs)) =
            status.answer.filter(|it| self.comparison.wanted() == Some(it.0))
        {
            let ours = timeline.checksums(sim, frame)?;
            self.comparison.learn(frame, ours.as_ref().zip(theirs.as_ref()));
        }
        Ok(())
    }
}
