//! One peer's side of a game.

use std::any::Any;

use std::fmt;

use mass::{Checkpoint, Entity, Signal, Simulation};
use serde::Serialize;

use super::adaptor::Playing;
use super::error::invalid;
use super::inputs::{LocalInput, Packed};
use super::peers::Peers;
use super::recording::Playback;
use super::signals::{HeldSignals, Listener};
use super::timeline::Timeline;
use super::{Recording, SessionError};

/// A spectator that has more frames waiting than this runs several at a time.
const SPECTATOR_LAG: u64 = 8;
const CATCH_UP: u64 = 4;

/// Where the inputs come from.
pub(super) enum Source {
    Playing(Box<Playing>),
    /// A recording that is whole, or that a host is still adding to.
    Following(Box<Playback>),
}

/// Ticks a simulation with the inputs of all players, whether they are here, on other machines or in a
/// [`Recording`]. Give every call the simulation that it was started with.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{Inputs, Session};
///
/// #[derive(Subsystem, Clone, Default, serde::Serialize, serde::Deserialize)]
/// #[mass(saved)]
/// struct Rope(i32);
///
/// #[processor]
/// fn pull(rope: &mut Rope, pulls: &Inputs<i32>) {
///     rope.0 += pulls.of(0) - pulls.of(1);
/// }
///
/// let mut sim = Simulation::builder().subsystem(Rope(0)).add::<pull>().build()?;
/// let mut session = Session::builder::<i32>(2, 0.05).input_delay(0).frames(10).local(&mut sim)?;
/// session.hold(0, &1)?; // In every frame.
/// session.input(1, &3)?; // In one.
/// while !session.is_over() {
///     session.advance(&mut sim)?;
/// }
/// assert_eq!(sim.world().subsystem::<Rope>().unwrap().0, 7);
/// # Ok::<(), mass::BoxedError>(())
/// ```
pub struct Session {
    timeline: Timeline,
    source: Source,
    peers: Option<Peers>,
    is_over: bool,
    has_failed: bool,
}

impl Session {
    pub(super) fn new(timeline: Timeline, source: Source, peers: Option<Peers>) -> Self {
        Self { timeline, source, peers, is_over: false, has_failed: false }
    }

    fn local(&mut self, player: usize) -> Result<&mut LocalInput, SessionError> {
        let found = match &mut self.source {
            Source::Playing(playing) => playing.locals.iter_mut().find(|it| it.0 == player),
            _ => None,
        };
        found
            .map(|it| &mut it.1)
            .ok_or_else(|| invalid(format!("player {player} does not play here")))
    }

    /// The players whose inputs are given here.
    pub fn local_players(&self) -> Vec<usize> {
        match &self.source {
            Source::Playing(playing) => playing.locals.iter().map(|it| it.0).collect(),
            _ => Vec::new(),
        }
    }

    /// Gives an input for one frame, such as an order. Several take a frame each, in order, so none is
    /// lost while the session waits. The default is no input, and takes no frame.
    ///
    /// # Errors
    /// If the player is not one of this peer's, the type is not the session's, or the value is past
    /// [`limits::INPUT_BYTES`](crate::limits::INPUT_BYTES).
    pub fn input<I: Serialize + 'static>(
        &mut self,
        player: usize,
        input: &I,
    ) -> Result<(), SessionError> {
        let packed = self.timeline.input.pack(input, false)?;
        self.local(player)?.queued.extend(Some(packed).filter(|it| *it != Packed::default()));
        Ok(())
    }

    /// Gives an input for every frame from now on that has no other, such as the keys that are down.
    /// Peers guess that it goes on.
    ///
    /// # Errors
    /// As [`input`](Self::input).
    pub fn hold<I: Serialize + 'static>(
        &mut self,
        player: usize,
        input: &I,
    ) -> Result<(), SessionError> {
        self.local(player)?.held = self.timeline.input.pack(input, true)?;
        Ok(())
    }

    /// Call it in place of each tick. It exchanges inputs, rolls back if a guess was wrong, and runs the
    /// next frame. It never waits: while a peer is missing or behind, it runs no frame and returns false.
    ///
    /// # Errors
    /// If a frame fails, after which it can go on. Or if the peers' runs or settings differ, or a player
    /// has gone, which ends the session at its confirmed frame.
    pub fn advance(&mut self, sim: &mut Simulation) -> Result<bool, SessionError> {
        let Self { timeline, source, peers, is_over, has_failed } = self;
        let before = timeline.frame;
        if sim.world().time().frame() != timeline.first_frame + before {
            let rule = "call `advance` in place of `tick`, with the simulation that the session started with";
            return Err(invalid(format!("the simulation is not at the session's frame; {rule}")));
        }
        if let Some(peers) = peers {
            peers.receive(source, timeline, sim)?;
        }
        let is_stalled = match source {
            _ if *is_over || *has_failed || peers.as_ref().is_some_and(Peers::differ) => Ok(true),
            Source::Playing(playing) => playing.advance(timeline, sim),
            Source::Following(playback) => {
                let waiting = playback.received().1.min(timeline.last).saturating_sub(before);
                let count = if peers.is_some() && waiting > SPECTATOR_LAG {
                    CATCH_UP
                } else {
                    waiting.min(1)
                };
                (0..count).try_for_each(|_| playback.advance(timeline, sim)).map(|()| count == 0)
            }
        };
        if let Some(peers) = peers {
            peers.send(source, timeline);
        }
        timeline.forget_before(peers.as_ref().map_or(u64::MAX, Peers::equal_before));
        *is_over |= timeline.confirmed() == timeline.last
            && peers.as_ref().is_none_or(Peers::have_finished);
        let is_stalled = is_stalled? && !*is_over;
        if let Some(Err(error)) = peers.as_ref().map(|it| it.check(is_stalled)) {
            *has_failed = true;
            timeline.roll_back(sim, timeline.confirmed())?;
            return Err(error);
        }
        Ok(timeline.frame > before)
    }

    /// Whether the last of its [`frames`](crate::SessionBuilder::frames) is confirmed, and the peers have
    /// the same.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// The seconds of a frame.
    pub fn dt(&self) -> f32 {
        self.timeline.recording.dt()
    }

    /// How many frames have run, not counting those that were run again.
    pub fn frame(&self) -> u64 {
        self.timeline.frame
    }

    /// How many of those had every player's real input, and are final.
    pub fn confirmed_frame(&self) -> u64 {
        self.timeline.confirmed()
    }

    /// How often it has gone back.
    pub fn rollbacks(&self) -> u64 {
        self.timeline.rollbacks
    }

    /// The world's [checksum](mass::World::checksum) at the confirmed frame. It is slow, and the session
    /// compares the peers' runs without it.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn checksum(&mut self, sim: &mut Simulation) -> Result<u64, SessionError> {
        let found = self.timeline.look_at(sim, self.timeline.confirmed(), Checkpoint::checksum)?;
        Ok(found.expect("a checkpoint is kept at or before the confirmed frame"))
    }

    /// The signals of that type from the frames that have been confirmed since the last call. Each comes
    /// once, and none from a frame that was undone. They are kept from the first call on, so make one
    /// before the first frame.
    ///
    /// # Errors
    /// If the simulation is another than before.
    pub fn signals<S: Signal + Clone>(
        &mut self,
        sim: &mut Simulation,
    ) -> Result<Vec<(Option<Entity>, S)>, SessionError> {
        let (confirmed, Timeline { listeners, frame, .. }) =
            (self.timeline.confirmed(), &mut self.timeline);
        let mut all = listeners.iter_mut().map(|it| &mut **it as &mut dyn Any);
        if let Some(held) = all.find_map(|it| it.downcast_mut::<HeldSignals<S>>()) {
            return Ok(held.take(confirmed));
        }
        let mut held = HeldSignals::new(sim.world_mut());
        held.collect(sim.world_mut(), *frame)?;
        let signals = held.take(confirmed);
        listeners.push(Box::new(held));
        Ok(signals)
    }

    /// The game up to the confirmed frame.
    ///
    /// # Errors
    /// If a type cannot be saved.
    pub fn recording(&mut self, sim: &mut Simulation) -> Result<Recording, SessionError> {
        let end = self.timeline.checksums(sim, self.timeline.confirmed())?;
        Ok(self.timeline.recording.ending_in(end))
    }
}

/// Tells the peers, so that they need not wait for the timeout.
impl Drop for Session {
    fn drop(&mut self) {
        if let Some(peers) = &mut self.peers {
            (0..3).for_each(|_| peers.send_statuses(&self.source, &self.timeline, true));
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (frame, confirmed) = (self.frame(), self.confirmed_frame());
        f.debug_struct("Session")
            .field("frame", &frame)
            .field("confirmed", &confirmed)
            .finish_non_exhaustive()
    }
}
