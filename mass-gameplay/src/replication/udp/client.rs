//! A replication client on a UDP socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use mass::World;

use super::handshake::Request;
use super::key::Token;
use super::link::{Closing, Link, Payload};
use super::socket::{BUFFER_BYTES, Received, Socket};
use crate::{Delivery, NetError, NetStats, ReplicationClient, ServerKey};

/// The most datagrams that one update reads.
const READS: usize = 1024;

/// The seconds of silence after which it gives up, unless the server's timeout is longer.
const TIMEOUT: f32 = 15.0;

/// The seconds between two requests.
const RETRY: f32 = 0.25;

#[derive(Debug)]
enum Stage {
    /// With the seconds until the request is sent again.
    Requesting(Request, f32),
    Connected(Box<Link>),
    Ended {
        reason: &'static str,
        timed_out: bool,
    },
}

/// One connection. It tells the server when it is dropped.
#[derive(Debug)]
struct ServerLink {
    socket: Socket,
    server: SocketAddr,
    stage: Stage,
    silence: f32,
    timeout: f32,
}

impl ServerLink {
    fn open(token: Token) -> Result<Self, NetError> {
        let own: IpAddr = match token.server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            ip if ip.to_canonical().is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let (socket, stage) =
            (Socket::bind((own, 0).into())?, Stage::Requesting(Request::new(&token)?, 0.0));
        Ok(Self { socket, server: token.server, stage, silence: 0.0, timeout: TIMEOUT })
    }

    fn end(&mut self, reason: &'static str, timed_out: bool) -> Stage {
        std::mem::replace(&mut self.stage, Stage::Ended { reason, timed_out })
    }

    fn receive(&mut self, mut each: impl FnMut(&[u8])) {
        let [buffer, opened] = &mut [[0; BUFFER_BYTES]; 2];
        for _ in 0..READS {
            let (from, datagram) = match self.socket.receive(buffer) {
                Received::Nothing => break,
                Received::Dropped => continue,
                Received::Datagram(from, datagram) => (from, datagram),
            };
            let frame = match &mut self.stage {
                _ if (from.ip(), from.port()) != (self.server.ip(), self.server.port()) => None,
                Stage::Requesting(request, _) => {
                    request.accepts(datagram).then_some(Payload::Nothing)
                }
                Stage::Connected(link) => link.open(datagram, opened),
                Stage::Ended { .. } => return,
            };
            let Some(frame) = frame else {
                self.socket.counts.rejected += 1;
                continue;
            };
            self.silence = 0.0;
            match frame {
                Payload::Message(message) => each(message),
                Payload::KeepAlive(timeout) => self.timeout = timeout.max(TIMEOUT),
                Payload::Close(Closing::Full) => _ = self.end("it is full", false),
                Payload::Close(Closing::Ended) => {
                    _ = self.end("connection terminated by server", false)
                }
                Payload::Nothing => {}
            }
            if matches!(self.stage, Stage::Requesting(..))
                && let Stage::Requesting(request, _) = self.end("the handshake failed", false)
                && let Some(link) = request.into_link()
            {
                self.stage = Stage::Connected(link.into());
            }
        }
    }

    fn flush(&mut self) -> Result<(), NetError> {
        let (elapsed, server) = (self.socket.take_elapsed(), self.server);
        self.silence += elapsed;
        match &mut self.stage {
            Stage::Requesting(..) if self.silence > self.timeout => {
                self.end(
                    "it does not answer; it is not running, or wants a valid token, or wants none",
                    true,
                );
            }
            Stage::Connected(_) if self.silence > self.timeout => {
                _ = self.end("connection timed out", true)
            }
            Stage::Requesting(request, wait) => {
                *wait -= elapsed;
                if *wait <= 0.0 {
                    *wait = RETRY;
                    let failed =
                        |cause| NetError::Socket { verb: "send to", address: server, cause };
                    self.socket.send(&request.datagram, server).map_err(failed)?;
                }
            }
            // A network that fails for a while is an outage, which the timeout judges.
            Stage::Connected(link) => {
                link.flush(elapsed, self.timeout, |it| _ = self.socket.send(it, server))
            }
            Stage::Ended { .. } => {}
        }
        match self.stage {
            Stage::Ended { reason, timed_out } => {
                Err(NetError::Disconnected { server, reason: reason.to_owned(), timed_out })
            }
            _ => Ok(()),
        }
    }
}

impl Drop for ServerLink {
    fn drop(&mut self) {
        if let Stage::Connected(link) = &mut self.stage {
            link.queue_close(Closing::Ended);
            _ = self.flush();
        }
    }
}

/// Carries a [`ReplicationClient`] over UDP. It never waits, and tells the server when it is dropped.
///
/// It uses its server's timeout, but waits at least 15 real seconds, not counting time in which the
/// program is paused. It then returns an error with `timed_out`.
///
/// ```no_run
/// use mass_gameplay::{ReplicationClient, UdpClient, Viewer, prelude::*};
///
/// # let mut sim = mass::Simulation::builder().build()?;
/// let protocol = ReplicationClient::new(sim.world_mut())?;
/// let mut client = UdpClient::connect(protocol, "127.0.0.1:7341".parse()?)?;
/// // In each frame:
/// client.protocol_mut().set_viewer(Viewer::at(Vec3::ZERO))?;
/// client.update(sim.world_mut(), 0.1)?;
/// sim.tick(0.1)?;
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Debug)]
pub struct UdpClient {
    link: ServerLink,
    protocol: ReplicationClient,
    /// The messages that the protocol made before there was a connection: its hello.
    early: Vec<(Delivery, Vec<u8>)>,
}

impl UdpClient {
    /// Starts to connect to a server that asks for no token, under a random id.
    ///
    /// # Errors
    /// If the system gives no socket.
    pub fn connect(protocol: ReplicationClient, server: SocketAddr) -> Result<Self, NetError> {
        // The bytes of a token do not keep the scope of an IPv6 address.
        let token = Token { server, ..Token::read(&ServerKey::public_token(server)?)? };
        Ok(Self { link: ServerLink::open(token)?, protocol, early: Vec::new() })
    }

    /// Starts to connect to the server that a [token](crate::ServerKey::token) names.
    ///
    /// # Errors
    /// If the bytes are no token, or the system gives no socket.
    pub fn connect_with_token(protocol: ReplicationClient, token: &[u8]) -> Result<Self, NetError> {
        Ok(Self { link: ServerLink::open(Token::read(token)?)?, protocol, early: Vec::new() })
    }

    /// Call it before each tick, with the tick's `dt`. It applies what has come, moves the entities
    /// on, and sends what is due.
    ///
    /// # Errors
    /// If the connection has ended, and then in every call; or as [`ReplicationClient::receive`] and
    /// [`ReplicationClient::update`].
    pub fn update(&mut self, world: &mut World, dt: f32) -> Result<(), NetError> {
        let Self { link, protocol, early } = self;
        // All are read before any is applied. A client that applies them more slowly than they come would
        // else not get to its report, and be dropped as silent.
        let mut arrived = Vec::new();
        link.receive(|message| arrived.push(message.to_vec()));
        let errors =
            Vec::from_iter(arrived.iter().filter_map(|it| protocol.receive(world, it).err()));
        let updated = protocol.update(world, dt, |delivery, message| {
            early.push((delivery, message.to_vec()));
        });
        match &mut link.stage {
            Stage::Connected(link) => early.drain(..).for_each(|it| link.queue(it.0, &it.1)),
            Stage::Ended { .. } => early.clear(),
            Stage::Requesting(..) => {}
        }
        // This flushes even after a mismatch, so that the server learns of it.
        let flushed = link.flush();
        updated.and(flushed).and(errors.into_iter().next().map_or(Ok(()), Err))
    }

    /// Ends the connection, and despawns all that the server has sent. The client can connect again.
    pub fn disconnect(self, world: &mut World) -> ReplicationClient {
        let mut protocol = self.protocol;
        protocol.reset(world);
        protocol
    }

    /// The client that it carries.
    pub fn protocol(&self) -> &ReplicationClient {
        &self.protocol
    }

    /// The same, to move the viewer, or for messages and inputs.
    pub fn protocol_mut(&mut self) -> &mut ReplicationClient {
        &mut self.protocol
    }

    /// The protocol's counts, with the bytes and drops of this connection's transport.
    pub fn stats(&self) -> NetStats {
        self.protocol.stats().over(self.link.socket.stats())
    }
}
