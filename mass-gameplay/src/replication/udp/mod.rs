//! The protocol over UDP, with a connection that is encrypted by the Noise framework.
//!
//! A token only lets a client in. Each connection has keys of its own, from random keys that both
//! sides make for that one handshake, and each datagram's nonce is a counter. So no nonce is used
//! twice under a key, whatever is restarted and however often a token is shown.

mod admission;
mod client;
mod handshake;
mod key;
mod link;
mod listen;
mod server;
mod socket;

pub use client::UdpClient;
pub use key::ServerKey;
pub use listen::Listen;
pub use server::UdpServer;

/// The first byte of each kind of datagram.
const REQUEST: u8 = b'M';
const WELCOME: u8 = b'W';
const SEALED: u8 = b'S';
