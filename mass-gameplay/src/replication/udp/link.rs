//! One end of a connection: it encrypts each message into a datagram, refuses replayed ones, and
//! repeats the few that must arrive.

use snow::StatelessTransportState;

use super::SEALED;
use super::socket::BUFFER_BYTES;
use crate::Delivery;
use crate::replication::wire::bytes::{Reader, Writer};
use crate::replication::wire::hello;
use crate::replication::wire::report::AckWindow;

/// The first byte of what is encrypted.
const UNRELIABLE: u8 = 0;
const RELIABLE: u8 = 1;
const RECEIVED: u8 = 2;
const KEEP_ALIVE: u8 = 3;
const CLOSE: u8 = 4;

/// The seconds between two keep-alives, and between two tries of a reliable message.
const REPEAT: f32 = 0.25;

// The numbers of the reliable messages are the bits of one integer.
const _: () = assert!(hello::PARTS <= u128::BITS as usize);

/// Why a connection was closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Closing {
    Ended,
    Full,
}

/// What a datagram has brought.
pub(super) enum Payload<'a> {
    Message(&'a [u8]),
    /// With the seconds of silence that the sender puts up with.
    KeepAlive(f32),
    Close(Closing),
    Nothing,
}

#[derive(Debug)]
pub(super) struct Link {
    keys: StatelessTransportState,
    /// The last nonce. Only `seal` changes it.
    sent: u64,
    received: AckWindow,
    queued: Vec<Vec<u8>>,
    /// Each reliable frame, until the other side has it.
    reliable: Vec<Option<Vec<u8>>>,
    reliable_received: u128,
    since_repeat: f32,
}

impl Link {
    pub fn new(keys: StatelessTransportState) -> Self {
        let (received, queued, reliable) = Default::default();
        Self {
            keys,
            sent: 0,
            received,
            queued,
            reliable,
            reliable_received: 0,
            since_repeat: REPEAT,
        }
    }

    pub fn queue(&mut self, delivery: Delivery, message: &[u8]) {
        match delivery {
            Delivery::Unreliable => self.queued.push([&[UNRELIABLE], message].concat()),
            Delivery::Reliable => {
                self.reliable
                    .push(Some([&[RELIABLE, self.reliable.len() as u8], message].concat()));
                self.since_repeat = REPEAT;
            }
        }
    }

    /// Nothing acknowledges this, so it goes three times.
    pub fn queue_close(&mut self, why: Closing) {
        self.queued.extend(std::iter::repeat_n(vec![CLOSE, why as u8], 3));
    }

    fn seal(&mut self, frame: &[u8], send: &mut impl FnMut(&[u8])) {
        self.sent += 1;
        let mut datagram = vec![SEALED];
        datagram.put_varint(self.sent);
        let start = datagram.len();
        datagram.resize(start + frame.len() + 16, 0);
        if self.keys.write_message(self.sent, frame, &mut datagram[start..]).is_ok() {
            send(&datagram);
        }
    }

    /// Sends what is queued or due. `timeout` is for the other side to know.
    pub fn flush(&mut self, elapsed: f32, timeout: f32, mut send: impl FnMut(&[u8])) {
        self.since_repeat += elapsed;
        let mut frames = Vec::new();
        if self.since_repeat >= REPEAT {
            self.since_repeat = 0.0;
            frames.push([&[KEEP_ALIVE][..], &timeout.to_le_bytes()].concat());
            frames.extend(self.reliable.iter().flatten().cloned());
        }
        frames.append(&mut self.queued);
        frames.iter().for_each(|frame| self.seal(frame, &mut send));
    }

    /// The nonce and the length of a datagram that is neither forged, damaged nor replayed.
    pub fn decrypt(&self, datagram: &[u8], buffer: &mut [u8]) -> Option<(u64, usize)> {
        let mut reader = Reader(datagram.strip_prefix(&[SEALED])?);
        let nonce = reader.number().ok().filter(|&it| self.received.admits(it).is_ok())?;
        Some((nonce, self.keys.read_message(nonce, reader.0, buffer).ok()?))
    }

    pub fn open<'a>(
        &mut self,
        datagram: &[u8],
        buffer: &'a mut [u8; BUFFER_BYTES],
    ) -> Option<Payload<'a>> {
        let (nonce, length) = self.decrypt(datagram, buffer)?;
        self.received.note(nonce);
        Some(match buffer[..length] {
            [UNRELIABLE, ref message @ ..] => Payload::Message(message),
            [RELIABLE, number, ref message @ ..] => {
                let bit = 1_u128.checked_shl(number.into())?;
                let is_new = self.reliable_received & bit == 0;
                self.reliable_received |= bit;
                self.queued.push(vec![RECEIVED, number]);
                if is_new { Payload::Message(message) } else { Payload::Nothing }
            }
            [RECEIVED, number] => {
                *self.reliable.get_mut(usize::from(number))? = None;
                Payload::Nothing
            }
            [KEEP_ALIVE, a, b, c, d] => Payload::KeepAlive(f32::from_le_bytes([a, b, c, d])),
            [CLOSE, 1] => Payload::Close(Closing::Full),
            [CLOSE, _] => Payload::Close(Closing::Ended),
            _ => return None,
        })
    }
}
