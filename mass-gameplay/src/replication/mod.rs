//! A server simulates, and each client holds the entities round its viewer.
//!
//! `server` and `client` speak the protocol, whose messages are in `wire`, and know of no socket.
//! `udp` carries those messages over renet. A message of state is never sent again: each record
//! repeats all that the client has not acknowledged, so any one that arrives is enough.

mod client;
mod config;
mod error;
mod schema;
mod server;
mod stats;
mod udp;
mod wire;

pub use client::ReplicationClient;
pub use config::{NetId, ReplicationTrait};
pub use error::NetError;
pub use server::{ClientId, ReplicationServer, ServerEvent};
pub use stats::NetStats;
pub use udp::{Listen, ServerKey, UdpClient, UdpServer};
pub use wire::Delivery;

use crate::Catalog;

pub(crate) fn register(mut catalog: Catalog) -> Catalog {
    catalog.server_marker = Some(mass::TypeInfo::of::<NetId>());
    catalog.entity_trait::<ReplicationTrait>()
}
