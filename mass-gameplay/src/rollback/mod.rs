//! Lockstep with rollback: every peer runs the whole simulation, and only inputs are exchanged.
//!
//! This module needs the feature `rollback`. A [`Session`] ticks the simulation in place of the host,
//! and gives it each frame's [`Inputs`] as a subsystem. It guesses the inputs that have not come, and
//! when a guess was wrong it restores a checkpoint and runs the frames again. The crate `ggrs` decides
//! when.
//!
//! [`UdpPeers`] carries the datagrams, or a [`Transport`] of your own. A [`Recording`] plays a game
//! again. The example `battle` is a whole game, and the manual's page is
//! `docs/topics/gameplay/rollback.md`.

// `timeline` runs the simulation, and `adaptor` tells it what ggrs asks for. Beside ggrs's own
// datagrams, `peers` exchanges those by which `comparison` finds a desync.

mod adaptor;
mod builder;
mod comparison;
mod error;
mod inputs;
mod packet_filter;
mod peers;
mod recording;
mod session;
mod signals;
mod timeline;
mod transport;

pub use builder::SessionBuilder;
pub use error::SessionError;
pub use inputs::Inputs;
pub use recording::Recording;
pub use session::Session;
pub use transport::{Transport, UdpPeers};
