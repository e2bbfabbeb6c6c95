//! How datagrams get to the peers.

use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};

use super::SessionError;

/// Carries a session's datagrams, such as over a platform's relay. They may be lost, repeated or
/// overtaken. Most are under 200 bytes, and those for a spectator that catches up about 1,100. Those that
/// explain a desync have 30 for each type.
///
/// A peer's number is its player's. Spectators have the numbers after the players'.
///
/// It need not be `Send`, since a platform's sockets often are not. So a session stays on the thread
/// that has started it.
pub trait Transport: 'static {
    /// Sends without waiting.
    fn send(&mut self, peer: usize, datagram: &[u8]);

    /// The next datagram that has come, with its sender. It must not wait.
    fn receive(&mut self) -> Option<(usize, Vec<u8>)>;
}

/// A [`Transport`] over UDP. It takes datagrams only from the addresses of its peers, and encrypts
/// nothing.
#[derive(Debug)]
pub struct UdpPeers {
    socket: UdpSocket,
    address: SocketAddr,
    peers: Vec<(usize, SocketAddr)>,
    buffer: Vec<u8>,
}

impl UdpPeers {
    /// Starts to listen. With port 0, the system picks one.
    ///
    /// # Errors
    /// If the system refuses the address.
    pub fn bind(address: SocketAddr) -> Result<Self, SessionError> {
        let bind = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            Ok(Self {
                address: socket.local_addr()?,
                socket,
                peers: Vec::new(),
                buffer: vec![0; 1 << 16],
            })
        };
        bind().map_err(|cause| SessionError::Socket { address, cause })
    }

    /// Says where the peer of that number is.
    #[must_use]
    pub fn peer(mut self, peer: usize, address: SocketAddr) -> Self {
        self.peers.push((peer, address));
        self
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Transport for UdpPeers {
    fn send(&mut self, peer: usize, datagram: &[u8]) {
        // A peer that cannot be reached times out.
        self.peers
            .iter()
            .find(|it| it.0 == peer)
            .inspect(|it| _ = self.socket.send_to(datagram, it.1));
    }

    fn receive(&mut self) -> Option<(usize, Vec<u8>)> {
        // Strangers cannot hold up a frame.
        for _ in 0..256 {
            let (length, from) = match self.socket.recv_from(&mut self.buffer) {
                Ok(received) => received,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => continue,
            };
            let same = |it: SocketAddr| (it.ip().to_canonical(), it.port());
            if let Some(&(peer, _)) = self.peers.iter().find(|it| same(it.1) == same(from)) {
                return Some((peer, self.buffer[..length].to_vec()));
            }
        }
        None
    }
}
