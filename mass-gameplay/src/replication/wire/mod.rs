//! The three messages as bytes. Reading one checks its form, and changes nothing.

pub(super) mod bytes;
pub(super) mod hello;
pub(super) mod report;
pub(super) mod state;

use bytes::Reader;

use super::stats::Dropped;
use crate::limits;

const HELLO: u8 = 0;
const STATE: u8 = 1;
const REPORT: u8 = 2;

/// What a message needs of the transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// It must arrive, in any order. Only the handshake asks for this.
    Reliable,
    /// It may be lost, repeated or overtaken.
    Unreliable,
}

/// A message, after its first byte.
pub(super) enum Message<'a> {
    Hello(Reader<'a>),
    State(Reader<'a>),
    Report(Reader<'a>),
}

impl<'a> Message<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Dropped> {
        match bytes {
            _ if bytes.len() > limits::MESSAGE_BYTES => Err(Dropped::Oversized),
            [HELLO, rest @ ..] => Ok(Self::Hello(Reader(rest))),
            [STATE, rest @ ..] => Ok(Self::State(Reader(rest))),
            [REPORT, rest @ ..] => Ok(Self::Report(Reader(rest))),
            _ => Err(Dropped::Malformed),
        }
    }
}
