//! ggrs's sessions, and their requests as calls on a timeline.
//!
//! ggrs never learns that a player has gone, since its peers can disagree on when that was. Nor does it
//! learn where the game ends: it goes on past the last frame, and so goes on repeating its inputs.
//! Spectators follow the host's recording, because those of ggrs must be there from the start and can
//! lag by only 60 frames.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ggrs::{GgrsError, GgrsEvent, GgrsRequest, P2PSession, SessionState};
use mass::Simulation;

use super::error::invalid;
use super::inputs::{LocalInput, Packed};
use super::timeline::Timeline;
use super::{SessionError, packet_filter};

/// The most frames that it skips on one advice, which follows from what a peer says.
const MOST_SKIPPED: u32 = 60;

type Messages = Vec<(usize, ggrs::Message)>;

pub(super) struct Config;

impl ggrs::Config for Config {
    type Input = Packed;
    type InputPredictor = Self;
    /// The timeline keeps the checkpoints, for longer than ggrs would.
    type State = ();
    type Address = usize;
}

impl ggrs::InputPredictor<Packed> for Config {
    fn predict(previous: Packed) -> Packed {
        previous.next()
    }
}

pub(super) fn builder(players: usize, dt: f32) -> Result<ggrs::SessionBuilder<Config>, GgrsError> {
    let never = Duration::from_secs(1 << 28);
    let builder = ggrs::SessionBuilder::new()
        .with_disconnect_timeout(never)
        .with_disconnect_notify_delay(never);
    builder.with_num_players(players)?.with_fps(dt.recip().round().clamp(1.0, 1000.0) as usize)
}

/// What ggrs takes for its socket: the messages for it, and those from it.
#[derive(Clone, Default)]
pub(super) struct Relay(Arc<Mutex<[Messages; 2]>>);

impl Relay {
    fn lock(&self) -> MutexGuard<'_, [Messages; 2]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The messages from ggrs. It also drops those that ggrs has not read, as when the game stands.
    pub fn take(&self) -> Messages {
        let [_, outgoing] = std::mem::take(&mut *self.lock());
        outgoing
    }
}

impl ggrs::NonBlockingSocket<usize> for Relay {
    fn send_to(&mut self, message: &ggrs::Message, peer: &usize) {
        self.lock()[1].push((*peer, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Messages {
        std::mem::take(&mut self.lock()[0])
    }
}

/// Follows the requests, and calls `after_tick` after each frame. It goes on after a frame's error.
pub(super) fn follow(
    requests: Vec<GgrsRequest<Config>>,
    (timeline, sim): (&mut Timeline, &mut Simulation),
    mut after_tick: impl FnMut(u64, &Simulation) -> Result<(), SessionError>,
) -> Result<(), SessionError> {
    let mut outcome = Ok(());
    for request in requests {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(()), None),
            GgrsRequest::LoadGameState { frame, .. } => timeline.roll_back(sim, frame as u64)?,
            GgrsRequest::AdvanceFrame { inputs } => {
                let ticked = timeline.tick(sim, inputs.into_iter().map(|it| it.0).collect());
                outcome = outcome
                    .and(ticked.map_err(Into::into))
                    .and_then(|()| after_tick(timeline.frame, sim));
            }
        }
    }
    outcome
}

/// A peer with players.
pub(super) struct Playing {
    session: P2PSession<Config>,
    pub relay: Relay,
    pub locals: Vec<(usize, LocalInput)>,
    /// The frame whose inputs ggrs has. While it waits, it ignores any others for that frame.
    given: Option<i32>,
    /// The calls still to be counted down, of which every fourth runs no frame.
    slowing: u32,
}

impl Playing {
    pub fn new(builder: ggrs::SessionBuilder<Config>) -> Result<Self, GgrsError> {
        let relay = Relay::default();
        let session = builder.start_p2p_session(relay.clone())?;
        let mut players = session.local_player_handles();
        players.sort_unstable();
        let locals = players.into_iter().map(|it| (it, LocalInput::default())).collect();
        Ok(Self { session, relay, locals, given: None, slowing: 0 })
    }

    /// Hands ggrs a peer's message, if it is one that a peer could have sent.
    pub fn receive(&mut self, peer: usize, message: ggrs::Message) {
        if packet_filter::admits(&message, self.session.current_frame()) {
            self.relay.lock()[0].push((peer, message));
        }
    }

    /// Returns whether it lacks inputs to go on with.
    pub fn advance(
        &mut self,
        timeline: &mut Timeline,
        sim: &mut Simulation,
    ) -> Result<bool, SessionError> {
        self.session.poll_remote_clients();
        for event in self.session.events() {
            // A peer that is ahead would do all the rolling back.
            if let GgrsEvent::WaitRecommendation { skip_frames } = event {
                self.slowing = 4 * skip_frames.min(MOST_SKIPPED);
            }
        }
        if self.session.current_state() != SessionState::Running {
            return Ok(true);
        }
        self.slowing = self.slowing.saturating_sub(1);
        if self.slowing % 4 == 3 {
            return Ok(false);
        }
        let frame = self.session.current_frame();
        let is_new = self.given.replace(frame) != Some(frame);
        for (player, input) in &mut self.locals {
            let input = if is_new { input.take() } else { Packed::default() };
            self.session.add_local_input(*player, input).map_err(invalid)?;
        }
        let requests = self.session.advance_frame().map_err(invalid)?;
        let outcome = follow(requests, (timeline, sim), |_, _| Ok(()));
        timeline.confirm(sim, (self.session.confirmed_frame() + 1) as u64)?;
        outcome.map(|()| self.session.current_frame() == frame)
    }
}
