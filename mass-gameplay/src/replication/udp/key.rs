//! The secret of an authenticated server, and the tokens that are made with it.

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};

use crate::replication::error::invalid;
use crate::{ClientId, Error, NetError};

/// The wall-clock time, by which tokens expire.
pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives no random numbers");
    bytes
}

/// A secret that the server shares with whatever lets players in, and never with a client.
#[derive(Clone)]
pub struct ServerKey([u8; 32]);

/// What a token tells the server. The client can neither read nor change it.
#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub client: u64,
    pub server: SocketAddr,
    pub issued: Duration,
    pub expires: Duration,
    /// The client has this too, and proves in the handshake that it does.
    #[serde(with = "serde_bytes")]
    pub secret: [u8; 32],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Token {
    pub server: SocketAddr,
    #[serde(with = "serde_bytes")]
    pub secret: [u8; 32],
    /// A random nonce, and the encrypted ticket.
    #[serde(with = "serde_bytes")]
    pub ticket: Vec<u8>,
}

impl ServerKey {
    /// The key of a server that lets anyone in, with which a client makes its own token.
    pub(super) const PUBLIC: Self = Self([0; 32]);

    /// A new key from the system's random numbers.
    pub fn generate() -> Self {
        Self(random())
    }

    /// The key that [`to_bytes`](Self::to_bytes) gave.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The secret itself, to store.
    pub const fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Lets one client open one connection to the server at that address, within `seconds`. Whoever
    /// has the token can use it, so hand it over in private, such as by HTTPS.
    ///
    /// # Errors
    /// If it cannot be encrypted.
    pub fn token(
        &self,
        client: ClientId,
        server: SocketAddr,
        seconds: u32,
    ) -> Result<Vec<u8>, NetError> {
        let (issued, secret, nonce) = (since_epoch(), random(), random::<24>());
        let expires = issued + Duration::from_secs(seconds.into());
        let ticket = Ticket { client: client.0, server, issued, expires, secret };
        let sealed = XChaCha20Poly1305::new(&self.0.into())
            .encrypt(&nonce.into(), &*mass::encode(&ticket).map_err(Error::from)?)
            .map_err(|cause| invalid(format!("cannot make a token: {cause}")))?;
        let ticket = [&nonce[..], &sealed].concat();
        Ok(mass::encode(&Token { server, secret, ticket }).map_err(Error::from)?)
    }

    /// A token under a random id, for a server that lets anyone in.
    pub(super) fn public_token(server: SocketAddr) -> Result<Vec<u8>, NetError> {
        Self::PUBLIC.token(ClientId(u64::from_le_bytes(random())), server, u32::MAX)
    }

    pub(super) fn open(&self, ticket: &[u8]) -> Option<Ticket> {
        let (nonce, sealed) = ticket.split_first_chunk::<24>()?;
        let bytes =
            XChaCha20Poly1305::new(&self.0.into()).decrypt(&(*nonce).into(), sealed).ok()?;
        mass::decode(&bytes, |it| it).ok()
    }
}

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ServerKey(..)")
    }
}

impl Token {
    pub fn read(bytes: &[u8]) -> Result<Self, NetError> {
        let is_whole =
            |it: &Self| bytes.len() <= 512 && mass::encode(it).is_ok_and(|it| it == bytes);
        let token = mass::decode(bytes, |it| it).ok().filter(is_whole);
        token.ok_or_else(|| invalid("this is not a whole token from `ServerKey::token`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Through a client, a changed address would be dialled.
    #[test]
    fn no_change_to_a_byte_of_a_token_gives_another_ticket() {
        let key = ServerKey::generate();
        let token = key.token(ClientId(7), ([127, 0, 0, 1], 9).into(), 60).unwrap();
        let ticket = Token::read(&token).unwrap().ticket;
        assert_eq!(key.open(&ticket).unwrap().client, 7);
        for (at, by) in
            (0..token.len()).flat_map(|at| [1, 2, 16, 64, 128, 255].map(move |by| (at, by)))
        {
            let mut changed = token.clone();
            changed[at] ^= by;
            let Ok(read) = Token::read(&changed) else { continue };
            assert!(read.ticket == ticket || key.open(&read.ticket).is_none());
        }
    }
}
