//! Finds out whether one peer's run is the same as ours, and if not, from which frame on.
//!
//! Hashing a world takes about as long as a frame, so peers compare only every few frames. Each keeps
//! its checkpoints since the last that agreed. When one differs, they halve that stretch until they
//! have the first frame. So it also finds what would not happen again if the frames were repeated.

use std::collections::BTreeMap;

use mass::Simulation;

use super::SessionError;
use crate::fault;

/// As [`Checkpoint::digests`](mass::Checkpoint::digests) gives them.
pub(super) type Checksums = Vec<(String, u64)>;

pub(super) fn digests(sim: &Simulation) -> Result<Checksums, mass::Error> {
    sim.checkpoint()?.digests()
}

/// One number for all of them.
pub(super) fn digest(checksums: &Checksums) -> u64 {
    checksums
        .iter()
        .fold(0, |all: u64, it| (all.rotate_left(23) ^ it.1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The names whose checksums differ, or that only one side has.
fn differing(ours: &Checksums, theirs: &Checksums) -> Vec<String> {
    let only = |a: &Checksums, b: &Checksums| {
        Vec::from_iter(a.iter().filter(|it| !b.contains(it)).cloned())
    };
    let all = only(ours, theirs).into_iter().chain(only(theirs, ours));
    // Half of these are a peer's text.
    let mut names: Vec<String> =
        all.map(|it| fault::clipped(&it.0).replace(char::is_control, "?")).collect();
    names.sort();
    names.dedup();
    names
}

pub(super) fn compare(
    frame: u64,
    ours: &Checksums,
    theirs: &Checksums,
    with: &str,
) -> Result<(), SessionError> {
    match differing(ours, theirs) {
        types if types.is_empty() => Ok(()),
        types => Err(SessionError::Desync { frame, types, with: with.to_owned() }),
    }
}

#[derive(Debug, Default)]
pub(super) struct Comparison {
    /// The runs are known to be equal before this frame.
    pub equal_before: u64,
    /// The peer's digests that we have yet to reach.
    pub theirs: BTreeMap<u64, u64>,
    /// The first frame that is known to differ, and once the peer has said so, in what.
    pub differs: Option<(u64, Option<Vec<String>>)>,
    /// Whether one side no longer has a frame that the search needs.
    is_stuck: bool,
}

impl Comparison {
    pub fn check(&mut self, ours: &BTreeMap<u64, Checksums>) {
        let newest = ours.last_key_value().map_or(0, |it| *it.0);
        while self.differs.is_none()
            && let Some(entry) = self.theirs.first_entry().filter(|it| *it.key() <= newest)
        {
            let (frame, theirs) = entry.remove_entry();
            match ours.get(&frame).filter(|_| frame >= self.equal_before).map(digest) {
                Some(own) if own == theirs => self.equal_before = frame + 1,
                Some(_) => self.differs = Some((frame, None)),
                None => {}
            }
        }
    }

    /// The frame whose checksums the search needs next.
    pub fn wanted(&self) -> Option<u64> {
        match self.differs.as_ref().filter(|_| !self.is_stuck)? {
            (frame, None) => Some(*frame),
            (frame, Some(_)) => {
                (self.equal_before < *frame).then(|| self.equal_before.midpoint(*frame))
            }
        }
    }

    /// Takes both sides' checksums of the wanted frame.
    pub fn learn(&mut self, frame: u64, both: Option<(&Checksums, &Checksums)>) {
        match both.map(|(ours, theirs)| differing(ours, theirs)) {
            Some(types) if !types.is_empty() => self.differs = Some((frame, Some(types))),
            Some(_) if self.differs.as_ref().is_some_and(|it| it.0 > frame) => {
                self.equal_before = frame + 1
            }
            _ => self.is_stuck = true,
        }
    }

    /// What is known so far.
    pub fn desync(&self, peer: usize) -> Option<SessionError> {
        let (frame, types) = self.differs.clone()?;
        Some(SessionError::Desync {
            frame,
            types: types.unwrap_or_default(),
            with: format!("that of peer {peer}"),
        })
    }
}
