//! What ends a session, or keeps one from starting.

use std::io;
use std::net::SocketAddr;

/// Why a [`Session`](crate::Session) could not start, or cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum SessionError {
    /// A setting or an argument makes no sense, or differs from a peer's.
    #[error("{message}")]
    #[non_exhaustive]
    Invalid { message: String },
    /// Two runs that should be equal are not.
    #[error("{}", desync(*frame, types, with))]
    #[non_exhaustive]
    Desync {
        /// How many frames had run when they first differed.
        frame: u64,
        /// What differed then, as [`World::checksums`](mass::World::checksums) names it.
        types: Vec<String>,
        /// The other run, such as "peer 1".
        with: String,
    },
    /// A player has left, or was silent for too long.
    #[error("peer {peer} {reason}")]
    #[non_exhaustive]
    Disconnected { peer: usize, reason: String },
    /// The system refused a socket.
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Socket { address: SocketAddr, cause: io::Error },
    /// A frame has failed, or the simulation has a type that cannot be saved.
    #[error(transparent)]
    Simulation(#[from] mass::Error),
}

/// The other run of a sync test.
pub(super) const FIRST_RUN: &str = "its first run";

fn desync(frame: u64, types: &[String], with: &str) -> String {
    let types = types.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ");
    let types = if types.is_empty() { types } else { format!(", in {types}") };
    match frame {
        0 => format!(
            "the simulation differs from {with} at the start{types}; build both alike, with the same seed"
        ),
        _ if with == FIRST_RUN => format!(
            "the simulation differs from {with} after frame {frame}{types}; look for state that a checkpoint misses, such as a subsystem without `#[mass(saved)]`"
        ),
        _ => format!("the simulation differs from {with} after frame {frame}{types}"),
    }
}

pub(super) fn invalid(message: impl ToString) -> SessionError {
    SessionError::Invalid { message: message.to_string() }
}
