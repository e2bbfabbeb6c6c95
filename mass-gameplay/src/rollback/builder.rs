//! A session's settings, and the ways to start one.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use ggrs::PlayerType;
use mass::Simulation;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::adaptor::{self, Playing};
use super::comparison::{compare, digests};
use super::error::{FIRST_RUN, invalid};
use super::inputs::InputType;
use super::peers::{Peers, Terms, crc};
use super::recording::Playback;
use super::session::Source;
use super::timeline::Timeline;
use super::{Session, SessionError, Transport};
use crate::limits;

/// How many frames the sync test goes back, in each frame.
const TESTED_FRAMES: usize = 3;

/// The settings of a [`Session`] whose players give inputs of the type `I`.
#[must_use]
pub struct SessionBuilder<I> {
    players: usize,
    dt: f32,
    spectators: usize,
    input_delay: usize,
    max_prediction: usize,
    check_every: u64,
    frames: u64,
    timeout: f32,
    input: PhantomData<fn(I)>,
}

impl Session {
    /// Starts to set up a game of that many players, whose frames last `dt` seconds. The default of `I`
    /// stands for no input.
    pub fn builder<I>(players: usize, dt: f32) -> SessionBuilder<I> {
        SessionBuilder {
            players,
            dt,
            spectators: 0,
            input_delay: 2,
            max_prediction: 8,
            check_every: 15,
            frames: u64::MAX,
            timeout: 10.0,
            input: PhantomData,
        }
    }
}

impl<I: Default + Serialize + DeserializeOwned + Send + Sync + 'static> SessionBuilder<I> {
    /// How many frames after it is given an input takes effect; 2 by default, and at most 30. Each
    /// frame of delay is one less to roll back.
    pub fn input_delay(self, frames: usize) -> Self {
        Self { input_delay: frames, ..self }
    }

    /// How many frames it runs ahead of a peer's inputs before it waits; 8 by default, from 2 to 30.
    pub fn max_prediction(self, frames: usize) -> Self {
        Self { max_prediction: frames, ..self }
    }

    /// How often peers compare checksums; every 15 frames by default, from 1 to 600. A checksum takes
    /// time, and the frames between two take memory, since each is kept to find a desync's first.
    pub fn check_every(self, frames: u64) -> Self {
        Self { check_every: frames, ..self }
    }

    /// Ends the game after that many frames. By default it goes on until the session is dropped.
    pub fn frames(self, frames: u64) -> Self {
        Self { frames, ..self }
    }

    /// The seconds of silence after which a peer has gone; 10 by default, and three times as many
    /// until it has first been heard.
    pub fn timeout(self, seconds: f32) -> Self {
        Self { timeout: seconds, ..self }
    }

    /// Has this peer pass the inputs on to that many spectators. They may come and go at any time.
    pub fn spectators(self, count: usize) -> Self {
        Self { spectators: count, ..self }
    }

    fn check(
        &self,
        player: Option<usize>,
    ) -> Result<ggrs::SessionBuilder<adaptor::Config>, SessionError> {
        let most = limits::PLAYERS as u64;
        let ranges = [
            ("the number of players", self.players as u64, 1, most),
            ("the player", player.unwrap_or(0) as u64, 0, (self.players as u64).saturating_sub(1)),
            ("`spectators`", self.spectators as u64, 0, most),
            ("`input_delay`", self.input_delay as u64, 0, 30),
            ("`max_prediction`", self.max_prediction as u64, 2, 30),
            ("`check_every`", self.check_every, 1, 600),
        ];
        if let Some((name, value, least, most)) =
            ranges.into_iter().find(|it| !(it.2..=it.3).contains(&it.1))
        {
            return Err(invalid(format!("{name} must be from {least} to {most}, not {value}")));
        }
        for (name, seconds) in [("`dt`", self.dt), ("the timeout", self.timeout)] {
            if !(seconds.is_finite() && seconds > 0.0) {
                return Err(invalid(format!(
                    "{name} must be finite and more than zero, not {seconds}"
                )));
            }
        }
        let builder = adaptor::builder(self.players, self.dt).map_err(invalid)?;
        Ok(builder
            .with_input_delay(self.input_delay)
            .with_max_prediction_window(self.max_prediction))
    }

    /// With one player here, or with all.
    fn playing(&self, own: Option<usize>) -> Result<Source, SessionError> {
        let kind = |it| {
            if own.is_none_or(|own| own == it) { PlayerType::Local } else { PlayerType::Remote(it) }
        };
        let builder =
            (0..self.players).try_fold(self.check(own)?, |all, it| all.add_player(kind(it), it));
        Ok(Source::Playing(builder.and_then(Playing::new).map_err(invalid)?.into()))
    }

    fn timeline(
        &self,
        sim: &mut Simulation,
        has_peers: bool,
        rolls_back: bool,
    ) -> Result<Timeline, SessionError> {
        let game = (InputType::of::<I>(), self.players, self.dt);
        Timeline::new(sim, game, self.frames, has_peers.then_some(self.check_every), rolls_back)
    }

    fn peers(
        &self,
        transport: Box<dyn Transport>,
        player: Option<usize>,
        peers: &[usize],
    ) -> Peers {
        let Self { players, dt, check_every, frames, .. } = *self;
        let terms = Terms {
            players,
            dt,
            check_every,
            frames,
            input: crc(mass::encoded_layout::<I>().as_bytes()),
        };
        Peers::new(transport, terms, player, peers, self.timeout)
    }

    /// Starts a game with all its players on this machine.
    ///
    /// # Errors
    /// If a setting is out of range, or the simulation has a type that cannot be saved.
    pub fn local(self, sim: &mut Simulation) -> Result<Session, SessionError> {
        let playing = self.playing(None)?;
        Ok(Session::new(self.timeline(sim, false, false)?, playing, None))
    }

    /// Starts a game as one player. Each other player is the peer of that number.
    ///
    /// # Errors
    /// As [`local`](Self::local), or if there is no such player.
    pub fn join(
        self,
        sim: &mut Simulation,
        player: usize,
        transport: impl Transport,
    ) -> Result<Session, SessionError> {
        let playing = self.playing(Some(player))?;
        let others: Vec<usize> =
            (0..self.players + self.spectators).filter(|&it| it != player).collect();
        let (timeline, peers) = (
            self.timeline(sim, true, true)?,
            self.peers(Box::new(transport), Some(player), &others),
        );
        Ok(Session::new(timeline, playing, Some(peers)))
    }

    /// Starts to watch the game of the player `host`, who must expect [`spectators`](Self::spectators).
    /// It runs confirmed frames only, from the first, and four at a time while it is behind.
    ///
    /// # Errors
    /// As [`join`](Self::join).
    pub fn watch(
        self,
        sim: &mut Simulation,
        host: usize,
        transport: impl Transport,
    ) -> Result<Session, SessionError> {
        _ = self.check(Some(host))?;
        let (timeline, peers) =
            (self.timeline(sim, true, false)?, self.peers(Box::new(transport), None, &[host]));
        let source = Source::Following(Playback::of(timeline.recording.clone()).into());
        Ok(Session::new(timeline, source, Some(peers)))
    }

    /// Runs ggrs's sync test: in each of the frames it goes back a few, runs them again, and compares. That
    /// finds state which a checkpoint misses, such as a subsystem without `#[mass(saved)]`. `input` is given
    /// the frame and the player.
    ///
    /// # Errors
    /// [`SessionError::Desync`] if the game fails the test; or as [`local`](Self::local).
    pub fn sync_test(
        self,
        sim: &mut Simulation,
        frames: u64,
        mut input: impl FnMut(u64, usize) -> I,
    ) -> Result<(), SessionError> {
        let builder = self.check(None)?.with_max_prediction_window(TESTED_FRAMES + 1);
        let mut session =
            builder.with_check_distance(TESTED_FRAMES).start_synctest_session().map_err(invalid)?;
        let (mut timeline, mut first_runs) = (self.timeline(sim, false, true)?, BTreeMap::new());
        for frame in 0..frames.min(self.frames) {
            for player in 0..self.players {
                let packed = timeline.input.pack(&input(frame, player), false)?;
                session.add_local_input(player, packed).map_err(invalid)?;
            }
            adaptor::follow(
                session.advance_frame().map_err(invalid)?,
                (&mut timeline, sim),
                |frame, sim| {
                    let now = digests(sim)?;
                    compare(
                        frame,
                        &now,
                        first_runs.entry(frame).or_insert_with(|| now.clone()),
                        FIRST_RUN,
                    )
                },
            )?;
            let past = frame.saturating_sub(TESTED_FRAMES as u64);
            timeline.confirm(sim, past)?;
            timeline.forget_before(past);
            first_runs.retain(|&frame, _| frame >= past);
        }
        Ok(())
    }
}

impl<I> fmt::Debug for SessionBuilder<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionBuilder").field("players", &self.players).finish_non_exhaustive()
    }
}
