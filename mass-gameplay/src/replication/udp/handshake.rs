//! The two datagrams that open a connection: Noise's pattern `NNpsk0`, with a token's secret as the
//! shared key.

use snow::{Builder, HandshakeState};

use super::key::{Ticket, Token};
use super::link::Link;
use super::{REQUEST, WELCOME};
use crate::NetError;
use crate::replication::error::invalid;

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const PROLOGUE: &[u8] = b"MASS-NET";

/// Either message of the handshake: a public key and a tag.
const NOISE_BYTES: usize = 48;

fn builder(secret: &[u8; 32]) -> Result<Builder<'_>, snow::Error> {
    Builder::new(PATTERN.parse()?).prologue(PROLOGUE)?.psk(0, secret)
}

/// A client's half, until it is answered.
#[derive(Debug)]
pub(super) struct Request {
    noise: Box<HandshakeState>,
    /// It is longer than the answer, so nobody gains by sending it in another's name.
    pub datagram: Vec<u8>,
}

impl Request {
    pub fn new(token: &Token) -> Result<Self, NetError> {
        let start = || {
            let (mut noise, mut first) =
                (builder(&token.secret)?.build_initiator()?, [0; NOISE_BYTES]);
            noise.write_message(&[], &mut first)?;
            Ok(Self {
                noise: noise.into(),
                datagram: [&[REQUEST][..], &first, &token.ticket].concat(),
            })
        };
        start().map_err(|cause: snow::Error| invalid(format!("cannot connect: {cause}")))
    }

    /// Whether this is the server's answer. Anything else changes nothing.
    pub fn accepts(&mut self, datagram: &[u8]) -> bool {
        matches!(datagram, [WELCOME, noise @ ..] if self.noise.read_message(noise, &mut []).is_ok())
    }

    pub fn into_link(self) -> Option<Link> {
        self.noise.into_stateless_transport_mode().ok().map(Link::new)
    }
}

/// The message of Noise in a request, and its ticket.
pub(super) fn split_request(datagram: &[u8]) -> Option<(&[u8], &[u8])> {
    datagram.strip_prefix(&[REQUEST])?.split_at_checked(NOISE_BYTES)
}

/// The server's half, after a request that was made with the ticket's secret.
pub(super) struct Response(HandshakeState);

impl Response {
    /// This is cheap, and `answer` is not.
    pub fn to(request: &[u8], ticket: &Ticket) -> Option<Self> {
        let mut noise = builder(&ticket.secret).ok()?.build_responder().ok()?;
        noise.read_message(request, &mut []).ok().map(|_| Self(noise))
    }

    /// The connection, and the datagram that tells the client of it.
    pub fn answer(mut self) -> Option<(Link, Vec<u8>)> {
        let mut second = [0; NOISE_BYTES];
        self.0.write_message(&[], &mut second).ok()?;
        Some((
            Link::new(self.0.into_stateless_transport_mode().ok()?),
            [&[WELCOME][..], &second].concat(),
        ))
    }
}
