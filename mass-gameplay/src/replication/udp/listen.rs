//! Where a server listens, and who may join it.

use std::net::{Ipv4Addr, SocketAddr};

use super::ServerKey;
use crate::replication::error::invalid;
use crate::{NetError, limits};

/// The settings of a [`UdpServer`](crate::UdpServer). By default it listens on loopback, on a port
/// that the system picks, for 64 clients.
#[derive(Clone, Debug)]
#[must_use]
pub struct Listen {
    pub(super) address: SocketAddr,
    pub(super) key: Option<ServerKey>,
    pub(super) public: Vec<SocketAddr>,
    pub(super) max_clients: usize,
    pub(super) new_tokens_only: bool,
    unauthenticated: bool,
}

impl Default for Listen {
    fn default() -> Self {
        Self::loopback(0)
    }
}

impl Listen {
    /// On 127.0.0.1, which only this machine reaches. With port 0, the system picks one.
    pub fn loopback(port: u16) -> Self {
        Self::on((Ipv4Addr::LOCALHOST, port).into())
    }

    /// On that address. Unless it is loopback, it needs [`authenticated`](Self::authenticated) or
    /// [`allow_unauthenticated`](Self::allow_unauthenticated).
    pub fn on(address: SocketAddr) -> Self {
        Self {
            address,
            key: None,
            public: Vec::new(),
            max_clients: 64,
            new_tokens_only: false,
            unauthenticated: false,
        }
    }

    /// Lets in only clients with a [token](ServerKey::token) of this key.
    pub fn authenticated(self, key: ServerKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Refuses the tokens that were made before the server was bound, by the clock of their maker. A
    /// server forgets which tokens have been used when it stops, so without this, one that is
    /// restarted lets the holder of a used token in once more.
    pub fn new_tokens_only(self) -> Self {
        Self { new_tokens_only: true, ..self }
    }

    /// Lets anyone join without a token, and lets anyone on the way read or forge the traffic.
    pub fn allow_unauthenticated(self) -> Self {
        Self { unauthenticated: true, ..self }
    }

    /// Adds an address that tokens may name besides the one it listens on, such as a router's.
    pub fn public_address(mut self, address: SocketAddr) -> Self {
        self.public.push(address);
        self
    }

    /// From 1 to [`limits::CLIENTS`].
    pub fn max_clients(self, max_clients: usize) -> Self {
        Self { max_clients, ..self }
    }

    /// Judges the settings as [`UdpServer::bind`](crate::UdpServer::bind) does, without a socket.
    ///
    /// # Errors
    /// If other machines could join without a token and that was not allowed, if no token could name
    /// the server, or if `max_clients` is out of range.
    pub fn check(&self) -> Result<(), NetError> {
        let (address, ip) = (self.address, self.address.ip().to_canonical());
        if !ip.is_loopback() && self.key.is_none() && !self.unauthenticated {
            return Err(NetError::Exposed { address });
        }
        if ip.is_unspecified() && self.key.is_some() && self.public.is_empty() {
            return Err(invalid(format!(
                "no token can name {address}; give `Listen::public_address` the address that clients use"
            )));
        }
        if !(1..=limits::CLIENTS).contains(&self.max_clients) {
            let (most, count) = (limits::CLIENTS, self.max_clients);
            return Err(invalid(format!("`max_clients` must be from 1 to {most}, not {count}")));
        }
        Ok(())
    }
}
