//! What can go wrong between a server and a client.

use std::io;
use std::net::SocketAddr;

/// Why a server or a client could not start, or cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum NetError {
    /// A setting or an argument makes no sense.
    #[error("{message}")]
    #[non_exhaustive]
    Invalid { message: String },
    /// The two sides differ in their version, their configs or their replicated types.
    #[error("the server and the client do not match: {reason}")]
    #[non_exhaustive]
    Mismatch { reason: String },
    /// Anyone who can reach the address could join.
    #[error(
        "{address} is not a loopback address; give `Listen::authenticated` a key, or call `Listen::allow_unauthenticated` to let anyone join"
    )]
    #[non_exhaustive]
    Exposed { address: SocketAddr },
    /// The system refused to use a socket.
    #[error("cannot {verb} {address}: {cause}")]
    #[non_exhaustive]
    Socket { verb: &'static str, address: SocketAddr, cause: io::Error },
    /// The connection has ended, or never began.
    #[error("not connected to {server}: {reason}")]
    #[non_exhaustive]
    Disconnected {
        server: SocketAddr,
        reason: String,
        /// Whether the server has fallen silent, and not ended the connection itself.
        timed_out: bool,
    },
    /// A reliable message was not sent, since [`limits::WAITING_BYTES`](crate::limits::WAITING_BYTES) of
    /// earlier ones still wait.
    #[error("too many reliable messages wait for the other side; send fewer, or try again later")]
    Backlog,
    /// The world refused a change, or lacks its templates.
    #[error(transparent)]
    World(#[from] crate::Error),
}

pub(super) fn invalid(message: impl Into<String>) -> NetError {
    NetError::Invalid { message: message.into() }
}

pub(super) fn check_dt(dt: f32) -> Result<(), NetError> {
    if dt.is_finite() && dt >= 0.0 {
        return Ok(());
    }
    Err(invalid(format!("`dt` must be finite, and zero or more, not {dt}")))
}
