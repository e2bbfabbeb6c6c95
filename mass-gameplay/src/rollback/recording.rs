//! A game as its inputs, to play it again.

use std::path::Path;

use mass::{Simulation, SnapshotFormat, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::comparison::{Checksums, compare, digests};
use super::error::invalid;
use super::inputs::{InputType, Packed};
use super::session::Source;
use super::timeline::Timeline;
use super::{Session, SessionError};
use crate::{limits, value_file};

const STRETCH_BYTES: usize = 1000;

/// From this frame on, a player's input is these bytes; none stand for the default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Change {
    frame: u64,
    player: usize,
    #[serde(with = "serde_bytes")]
    input: Vec<u8>,
}

impl Change {
    fn is_sound(&self, players: usize) -> bool {
        self.player < players && self.input.len() <= limits::INPUT_BYTES
    }
}

/// A part of a recording, for a spectator.
#[derive(Serialize, Deserialize)]
pub(super) struct Stretch {
    /// How many changes come before it.
    skipped: usize,
    changes: Vec<Change>,
    /// How many frames are complete with it.
    frames: u64,
}

/// The inputs of a game, from [`Session::recording`]. It holds nothing of the world, so it needs the
/// same program and the same start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    dt: f32,
    frames: u64,
    /// The layout of the type of input.
    layout: String,
    changes: Vec<Change>,
    /// Each player's last input.
    latest: Vec<Vec<u8>>,
    start: Checksums,
    end: Option<Checksums>,
}

impl Recording {
    pub(super) fn new(players: usize, dt: f32, layout: String, start: Checksums) -> Self {
        Self {
            dt,
            frames: 0,
            layout,
            changes: Vec::new(),
            latest: vec![Vec::new(); players],
            start,
            end: None,
        }
    }

    pub(super) fn add(&mut self, inputs: &[Packed]) {
        for (player, (latest, input)) in self.latest.iter_mut().zip(inputs).enumerate() {
            if latest != input.bytes() {
                *latest = input.bytes().to_vec();
                self.changes.push(Change { frame: self.frames, player, input: latest.clone() });
            }
        }
        self.frames += 1;
    }

    /// All that follows the first `skipped` changes, in parts that each fit a datagram.
    pub(super) fn stretches(&self, skipped: usize) -> impl Iterator<Item = Stretch> {
        let (all, mut next) = (&self.changes, Some(skipped.min(self.changes.len())));
        std::iter::from_fn(move || {
            let (skipped, mut bytes) = (next?, 0);
            let fits = |it: &&Change| {
                bytes += it.input.len() + 12;
                bytes <= STRETCH_BYTES
            };
            let changes: Vec<Change> = all[skipped..].iter().take_while(fits).cloned().collect();
            next = Some(skipped + changes.len()).filter(|&it| it < all.len());
            Some(Stretch { skipped, changes, frames: next.map_or(self.frames, |it| all[it].frame) })
        })
    }

    pub(super) fn ending_in(&self, end: Option<Checksums>) -> Self {
        Self { end, ..self.clone() }
    }

    pub(super) fn dt(&self) -> f32 {
        self.dt
    }

    /// How many frames it has.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// A session that plays it, one frame in each [`advance`](Session::advance). The last one fails if
    /// the game has come out differently.
    ///
    /// # Errors
    /// If `I` is not the input that was recorded, or the simulation does not start as it did.
    pub fn replay<I>(&self, sim: &mut Simulation) -> Result<Session, SessionError>
    where
        I: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let (input, players) = (InputType::of::<I>(), self.latest.len());
        if input.layout != self.layout {
            let shown = |text: &str| crate::fault::clipped(text).replace(char::is_control, "?");
            let (theirs, ours) = (shown(&self.layout), shown(&input.layout));
            return Err(invalid(format!(
                "the recording's input is `{theirs}`, and this game's is `{ours}`"
            )));
        }
        compare(0, &digests(sim)?, &self.start, "the recorded one")?;
        let timeline = Timeline::new(sim, (input, players, self.dt), self.frames, None, false)?;

        Ok(Session::new(timeline, Source::Following(Playback::of(self.clone()).into()), None))
    }

    /// Writes it to a file, which is a snapshot that holds nothing else.
    ///
    /// # Errors
    /// As [`World::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SessionError> {
        Ok(value_file::holding(self.clone()).save(path)?)
    }

    /// As [`save`](Self::save), without a file.
    ///
    /// # Errors
    /// As [`World::to_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, SessionError> {
        Ok(value_file::holding(self.clone()).to_bytes(SnapshotFormat::Binary)?)
    }

    /// Reads a file that [`save`](Self::save) has written.
    ///
    /// # Errors
    /// If it cannot be read, is damaged, or holds no recording.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SessionError> {
        Self::from_world(|world| world.load(path))
    }

    /// As [`load`](Self::load), without a file.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SessionError> {
        Self::from_world(|world| world.load_bytes(bytes))
    }

    fn from_world(
        load: impl FnOnce(&mut World) -> Result<(), mass::Error>,
    ) -> Result<Self, SessionError> {
        let recording: Self = value_file::read(load)?.ok_or_else(|| {
            invalid("this snapshot holds no recording; write one with `Recording::save`")
        })?;
        let (players, changes) = (recording.latest.len(), &recording.changes);
        let is_sound = (1..=limits::PLAYERS).contains(&players)
            && recording.dt.is_finite()
            && recording.dt > 0.0
            && changes.is_sorted_by_key(|it| it.frame)
            && changes.iter().all(|it| it.is_sound(players));
        is_sound
            .then_some(recording)
            .ok_or_else(|| invalid("the recording's players, `dt` or inputs are out of range"))
    }
}

/// A place in a recording.
pub(super) struct Playback {
    recording: Recording,
    next: usize,
    inputs: Vec<Packed>,
}

impl Playback {
    pub fn of(recording: Recording) -> Self {
        Self { inputs: vec![Packed::default(); recording.latest.len()], recording, next: 0 }
    }

    /// How many changes and how many frames it has.
    pub fn received(&self) -> (usize, u64) {
        (self.recording.changes.len(), self.recording.frames)
    }

    /// One that leaves a gap is dropped, and comes again.
    pub fn extend(&mut self, stretch: Stretch) {
        let (Recording { changes, frames, .. }, players) = (&mut self.recording, self.inputs.len());
        if let Some(known) = changes.len().checked_sub(stretch.skipped)
            && stretch.changes.iter().all(|it| it.is_sound(players))
        {
            changes.extend(stretch.changes.into_iter().skip(known));
            *frames = stretch.frames.max(*frames);
        }
    }

    pub fn advance(
        &mut self,
        timeline: &mut Timeline,
        sim: &mut Simulation,
    ) -> Result<(), SessionError> {
        while let Some(change) =
            self.recording.changes.get(self.next).filter(|it| it.frame <= timeline.frame)
        {
            self.inputs[change.player] = Packed::new(&change.input, false).unwrap_or_default();
            self.next += 1;
        }
        let ticked = timeline.tick(sim, self.inputs.clone());
        timeline.confirm(sim, u64::MAX).and(ticked)?;
        match self.recording.end.as_ref().filter(|_| timeline.frame == timeline.last) {
            Some(end) => compare(timeline.frame, &digests(sim)?, end, "the recorded one"),
            None => Ok(()),
        }
    }
}
