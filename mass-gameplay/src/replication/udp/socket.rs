//! A socket that never waits, and counts its bytes.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::{REQUEST, SEALED, WELCOME};
use crate::{NetError, NetStats, limits};

/// One byte more than any datagram, to notice one that was cut.
pub(super) const BUFFER_BYTES: usize = limits::MESSAGE_BYTES + 32;

/// A longer time between two updates is the game's own pause, and no silence of the other side.
const LONGEST_STEP: f32 = 1.0;

pub(super) enum Received<'a> {
    Datagram(SocketAddr, &'a [u8]),
    Dropped,
    Nothing,
}

#[derive(Debug)]
pub(super) struct Socket {
    socket: UdpSocket,
    pub address: SocketAddr,
    pub counts: NetStats,
    /// Several threads send at once.
    bytes_sent: AtomicU64,
    polled: Instant,
}

impl Socket {
    pub fn bind(address: SocketAddr) -> Result<Self, NetError> {
        let bind = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            let (address, (counts, bytes_sent)) = (socket.local_addr()?, Default::default());
            Ok(Self { socket, address, counts, bytes_sent, polled: Instant::now() })
        };
        bind().map_err(|cause| NetError::Socket { verb: "listen on", address, cause })
    }

    pub fn stats(&self) -> NetStats {
        NetStats { bytes_sent: self.bytes_sent.load(Relaxed), ..self.counts }
    }

    /// The real seconds since the last call.
    pub fn take_elapsed(&mut self) -> f32 {
        let last = std::mem::replace(&mut self.polled, Instant::now());
        (self.polled - last).as_secs_f32().min(LONGEST_STEP)
    }

    /// Reads one datagram. An error is about an earlier datagram to one peer, so it must not stop
    /// the others.
    pub fn receive<'a>(&mut self, buffer: &'a mut [u8; BUFFER_BYTES]) -> Received<'a> {
        let (length, from) = match self.socket.recv_from(buffer) {
            Ok(received) => received,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Received::Nothing,
            Err(_) => return Received::Dropped,
        };
        self.counts.bytes_received += length as u64;
        match &buffer[..length] {
            _ if length == BUFFER_BYTES => self.counts.oversized += 1,
            datagram @ [REQUEST | WELCOME | SEALED, ..] => {
                return Received::Datagram(from, datagram);
            }
            _ => self.counts.malformed += 1,
        }
        Received::Dropped
    }

    /// A datagram that finds no room is lost, as it could be on the way.
    pub fn send(&self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        match self.socket.send_to(datagram, to) {
            Ok(sent) => _ = self.bytes_sent.fetch_add(sent as u64, Relaxed),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
