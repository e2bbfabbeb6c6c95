//! The protocol over UDP: renet's channels, inside netcode's connections and encryption.
//!
//! The socket is ours and not `renet_netcode`'s, which reads for as long as datagrams come, counts
//! nothing, and passes on some that make those libraries panic.

mod channels;
mod client;
mod key;
mod listen;
mod server;
mod socket;

pub use client::UdpClient;
pub use key::ServerKey;
pub use listen::Listen;
pub use server::UdpServer;

/// netcode ignores a peer with another id, so this never changes. The handshake compares versions.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"MASS-NET");
