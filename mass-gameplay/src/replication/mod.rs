//! A server simulates, and each client holds copies of the entities round its viewer.
//!
//! This module needs the feature `replication`. Server and clients use the same configs. The
//! [`ReplicationTrait`] lists what is sent of an entity, its [replication LOD](crate::lod) says to whom
//! and how often, and its [`NetId`] names it on both sides.
//!
//! ```toml
//! movement = true
//! replication_lod = true
//! replication.send = ["Velocity"]
//! ```
//!
//! The catalog also declares the game's own [messages](Catalog::message), the
//! [signals](Catalog::replicated_signal) that reach clients, and the [`ClientInput`] with which a
//! client moves an entity of its own.
//!
//! [`ReplicationServer`] and [`ReplicationClient`] make and read the messages, and leave it to you to
//! carry them, each by its [`Delivery`]. [`UdpServer`] and [`UdpClient`] carry them over UDP. Both
//! servers have an example. The manual's pages are `docs/topics/gameplay/replication.md` and
//! `docs/background/protocol.md`.
//!
//! # Limits
//!
//! | what | [limit](crate::limits) | past it |
//! |---|---|---|
//! | a message | 1,180 bytes | dropped |
//! | types that a config sends | 32 | a fault of the catalog |
//! | the sent values of one entity | 1,024 bytes | `ServerEvent::Unsendable`; the value is not sent |
//! | a game's message or signal; an input | 1,024 bytes; 126 bytes | an error of the call; `ServerEvent::UnsendableSignal` |
//! | reliable messages that wait for one receiver | 1 MiB | `NetError::Backlog` |
//! | messages of one type that the game has not taken | 16,384 | reliable ones wait |
//! | the description of all replicated configs | 32 KiB, and 128 KiB with nested types and messages | an error of `new` |
//! | a bubble, with removals not yet acknowledged | 32,768 entities | further ones wait |
//! | clients | 1,024 | turned away |
//! | a viewer from the origin, along each axis | 1,000 km | refused |
//!
//! - A value must nest fewer than 128 levels deep, and read back from MessagePack without field
//!   names, so `skip_serializing_if` does not work. A `HashMap` may be sent again when only its
//!   order has changed.
//! - One update sends a client at most about 64 kB. It reads at most 1,024 datagrams, and 32 more
//!   for each client.

// `server` and `client` speak the protocol, whose messages are in `wire`, and know of no socket.
// `udp` encrypts and carries those messages. A message of state is never sent again: each record
// repeats all that the client has not acknowledged, so any one that arrives is enough.

mod client;
mod config;
mod error;
mod mailbox;
mod messages;
mod schema;
mod server;
mod stats;
mod udp;
mod wire;

pub use client::ReplicationClient;
pub use config::{NetId, ReplicationTrait};
pub use error::NetError;
pub use messages::ClientInput;
pub use server::{ClientId, ReplicationServer, ServerEvent};
pub use stats::NetStats;
pub use udp::{Listen, ServerKey, UdpClient, UdpServer};
pub use wire::Delivery;

use crate::Catalog;

pub(crate) fn register(mut catalog: Catalog) -> Catalog {
    catalog.server_marker = Some(mass::TypeInfo::of::<NetId>());
    catalog.entity_trait::<ReplicationTrait>()
}
