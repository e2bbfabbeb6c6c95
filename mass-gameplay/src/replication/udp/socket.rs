//! A socket that never waits, counts its bytes, and passes on only what netcode can safely read.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use renetcode::NETCODE_MAX_PACKET_BYTES;

use crate::{NetError, NetStats};

/// One byte more than a packet, to notice a datagram that was cut.
pub(super) const BUFFER_BYTES: usize = NETCODE_MAX_PACKET_BYTES + 1;

const MAC_BYTES: usize = 16;
const PAYLOAD: u8 = 5;
const LAST_TYPE: u8 = 6;

/// The wall-clock time, by which tokens expire.
pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Whether the datagram claims to carry messages.
pub(super) fn is_payload(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|prefix| prefix & 15 == PAYLOAD)
}

/// Whether netcode can read the datagram without a panic. It slices by the length of the sequence
/// number, and adds to that number, before it checks who sent it.
fn is_well_formed(datagram: &[u8]) -> bool {
    let Some((prefix, rest)) = datagram.split_first() else { return false };
    let length = usize::from(prefix >> 4);
    (prefix & 15 <= LAST_TYPE && length <= 8 && rest.len() >= length + MAC_BYTES)
        && !(length == 8 && rest[7] == u8::MAX)
}

pub(super) enum Received<'a> {
    Datagram(SocketAddr, &'a mut [u8]),
    Dropped,
    Nothing,
}

#[derive(Debug)]
pub(super) struct Socket {
    socket: UdpSocket,
    pub address: SocketAddr,
    pub stats: NetStats,
    polled: Instant,
}

impl Socket {
    pub fn bind(address: SocketAddr) -> Result<Self, NetError> {
        let bind = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            let (address, stats) = (socket.local_addr()?, NetStats::default());
            Ok(Self { socket, address, stats, polled: Instant::now() })
        };
        bind().map_err(|cause| NetError::Socket { verb: "listen on", address, cause })
    }

    /// The real time since the last call.
    pub fn take_elapsed(&mut self) -> Duration {
        let last = std::mem::replace(&mut self.polled, Instant::now());
        self.polled - last
    }

    /// Reads one datagram. An error is about an earlier datagram to one peer, so it must not stop
    /// the others.
    pub fn receive<'a>(&mut self, buffer: &'a mut [u8; BUFFER_BYTES]) -> Received<'a> {
        let (length, from) = match self.socket.recv_from(buffer) {
            Ok(received) => received,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Received::Nothing,
            Err(_) => return Received::Dropped,
        };
        self.stats.bytes_received += length as u64;
        if length == BUFFER_BYTES {
            self.stats.oversized += 1;
        } else if is_well_formed(&buffer[..length]) {
            return Received::Datagram(from, &mut buffer[..length]);
        } else {
            self.stats.malformed += 1;
        }
        Received::Dropped
    }

    /// A datagram that finds no room is lost, as it could be on the way.
    pub fn send(&mut self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        match self.socket.send_to(datagram, to) {
            Ok(sent) => self.stats.bytes_sent += sent as u64,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
