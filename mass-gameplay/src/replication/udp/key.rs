//! The secret of an authenticated server, and the tokens that are made with it.

use std::fmt;
use std::net::SocketAddr;

use renetcode::ConnectToken;

use super::PROTOCOL_ID;
use super::socket::since_epoch;
use crate::replication::error::invalid;
use crate::{ClientId, NetError};

/// The seconds of silence after which netcode ends a connection.
const TIMEOUT: i32 = 15;

/// A secret that the server shares with whatever lets players in, and never with a client.
#[derive(Clone)]
pub struct ServerKey(pub(super) [u8; 32]);

impl ServerKey {
    /// A new key from the system's random numbers.
    pub fn generate() -> Self {
        Self(renetcode::generate_random_bytes())
    }

    /// The key that [`to_bytes`](Self::to_bytes) gave.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The secret itself, to store.
    pub const fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Lets one client open one connection to the server at that address, within `seconds`. The
    /// token holds that connection's keys, so hand it over in private, such as by HTTPS.
    ///
    /// # Errors
    /// If it cannot be encrypted.
    pub fn token(
        &self,
        client: ClientId,
        server: SocketAddr,
        seconds: u32,
    ) -> Result<Vec<u8>, NetError> {
        let fail = |cause: &dyn fmt::Display| invalid(format!("cannot make a token: {cause}"));
        let (now, servers) = (since_epoch(), vec![server]);
        let token = ConnectToken::generate(
            now,
            PROTOCOL_ID,
            seconds.into(),
            client.0,
            TIMEOUT,
            servers,
            None,
            &self.0,
        );
        let mut bytes = Vec::new();
        token.map_err(|it| fail(&it))?.write(&mut bytes).map_err(|it| fail(&it))?;
        Ok(bytes)
    }
}

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ServerKey(..)")
    }
}

pub(super) fn read_token(mut bytes: &[u8]) -> Result<ConnectToken, NetError> {
    let is_valid = |it: &ConnectToken| {
        it.protocol_id == PROTOCOL_ID
            && it.server_addresses[0].is_some()
            && it.create_timestamp <= it.expire_timestamp
    };
    let token = ConnectToken::read(&mut bytes).ok().filter(is_valid).filter(|_| bytes.is_empty());
    token.ok_or_else(|| invalid("this is not a whole token from `ServerKey::token`"))
}
