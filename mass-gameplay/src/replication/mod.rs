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
