//! The messages as bytes. Reading one checks its form, and changes nothing.

pub(super) mod bytes;
pub(super) mod hello;
pub(super) mod mail;
pub(super) mod owned;
pub(super) mod report;
pub(super) mod state;

use bytes::Reader;

use super::stats::Dropped;
use crate::limits;

const HELLO: u8 = 0;
const STATE: u8 = 1;
const REPORT: u8 = 2;
const MAIL: u8 = 3;
const INPUTS: u8 = 4;
const CORRECTION: u8 = 5;

/// Whether a message may be lost: one of a game's, or one of the protocol's on its transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// It must arrive. Of a transport, only the handshake asks this, and takes any order.
    Reliable,
    /// It may be lost, repeated or overtaken.
    Unreliable,
}

/// A message, after its first byte.
pub(super) enum Message<'a> {
    Hello(Reader<'a>),
    State(Reader<'a>),
    Report(Reader<'a>),
    Mail(Reader<'a>),
    Inputs(Reader<'a>),
    Correction(Reader<'a>),
}

impl<'a> Message<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Dropped> {
        match bytes {
            _ if bytes.len() > limits::MESSAGE_BYTES => Err(Dropped::Oversized),
            [HELLO, rest @ ..] => Ok(Self::Hello(Reader(rest))),
            [STATE, rest @ ..] => Ok(Self::State(Reader(rest))),
            [REPORT, rest @ ..] => Ok(Self::Report(Reader(rest))),
            [MAIL, rest @ ..] => Ok(Self::Mail(Reader(rest))),
            [INPUTS, rest @ ..] => Ok(Self::Inputs(Reader(rest))),
            [CORRECTION, rest @ ..] => Ok(Self::Correction(Reader(rest))),
            _ => Err(Dropped::Malformed),
        }
    }
}
