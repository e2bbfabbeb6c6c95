//! A replication client on a UDP socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use mass::World;
use renet::RenetClient;
use renetcode::{ClientAuthentication, DisconnectReason, NetcodeClient};

use super::PROTOCOL_ID;
use super::channels::{self, DELIVERIES, PacketFilter};
use super::key::read_token;
use super::socket::{BUFFER_BYTES, Received, Socket, is_payload, since_epoch};
use crate::replication::error::invalid;
use crate::{NetError, NetStats, ReplicationClient};

/// The most datagrams that one update reads.
const READS: usize = 1024;

/// One connection. It tells the server when it is dropped.
#[derive(Debug)]
struct ServerLink {
    socket: Socket,
    netcode: NetcodeClient,
    renet: RenetClient,
    filter: PacketFilter,
    fault: Option<&'static str>,
}

impl ServerLink {
    fn open(authentication: ClientAuthentication) -> Result<Self, NetError> {
        let netcode = NetcodeClient::new(since_epoch(), authentication);
        let netcode = netcode.map_err(|cause| invalid(format!("cannot connect: {cause}")))?;
        let own: IpAddr = match netcode.server_addr().ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            ip if ip.to_canonical().is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let (socket, renet) =
            (Socket::bind((own, 0).into())?, RenetClient::new(channels::config()));
        Ok(Self { socket, netcode, renet, filter: PacketFilter::default(), fault: None })
    }

    fn receive(&mut self, mut each: impl FnMut(&[u8])) {
        let (server, mut buffer) = (self.netcode.server_addr(), [0; BUFFER_BYTES]);
        for _ in 0..READS {
            let datagram = match self.socket.receive(&mut buffer) {
                Received::Nothing => break,
                Received::Dropped => continue,
                Received::Datagram(from, datagram) if from == server => datagram,
                Received::Datagram(..) => {
                    self.socket.stats.rejected += 1;
                    continue;
                }
            };
            let claims_messages = is_payload(datagram);
            let Some(packet) = self.netcode.process_packet(datagram) else {
                self.socket.stats.rejected += u64::from(claims_messages);
                continue;
            };
            if let Err(fault) = self.filter.check(packet) {
                self.fault = Some(fault);
                break;
            }
            self.renet.process_packet(packet);
            for delivery in DELIVERIES {
                while let Some(message) = self.renet.receive_message(delivery as u8) {
                    each(&message);
                }
            }
        }
    }

    fn flush(&mut self) -> Result<(), NetError> {
        if self.netcode.is_connected() {
            self.renet.set_connected();
            for packet in self.renet.get_packets_to_send() {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(&packet) {
                    // A network that fails for a while is an outage, which the timeout judges.
                    _ = self.socket.send(datagram, to);
                }
            }
        }
        let (passed, is_connecting) = (self.socket.take_elapsed(), self.netcode.is_connecting());
        self.renet.update(passed);
        if let Some((datagram, address)) = self.netcode.update(passed)
            && let Err(cause) = self.socket.send(datagram, address)
            && is_connecting
        {
            return Err(NetError::Socket { verb: "send to", address, cause });
        }
        Ok(())
    }

    fn check(&self) -> Result<(), NetError> {
        let ended = self.netcode.disconnect_reason().map(|reason| match reason {
            DisconnectReason::ConnectionRequestTimedOut => {
                "it does not answer; it is not running, or wants a valid token".to_owned()
            }
            DisconnectReason::ConnectionDenied => "it is full".to_owned(),
            reason => reason.to_string(),
        });
        let failed = || self.renet.disconnect_reason().map(|reason| reason.to_string());
        match self.fault.map(str::to_owned).or(ended).or_else(failed) {
            Some(reason) => {
                Err(NetError::Disconnected { server: self.netcode.server_addr(), reason })
            }
            None => Ok(()),
        }
    }
}

impl Drop for ServerLink {
    fn drop(&mut self) {
        if self.netcode.is_connected()
            && let Ok((to, datagram)) = self.netcode.disconnect()
        {
            _ = self.socket.send(datagram, to);
        }
    }
}

/// Carries a [`ReplicationClient`] over UDP. It never waits, and tells the server when it is dropped.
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
}

impl UdpClient {
    /// Starts to connect to a server that asks for no token, under a random id.
    ///
    /// # Errors
    /// If the system gives no socket.
    pub fn connect(protocol: ReplicationClient, server: SocketAddr) -> Result<Self, NetError> {
        let link = ServerLink::open(ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id: u64::from_le_bytes(renetcode::generate_random_bytes()),
            server_addr: server,
            user_data: None,
        })?;
        Ok(Self { link, protocol })
    }

    /// Starts to connect to the server that a [token](crate::ServerKey::token) names.
    ///
    /// # Errors
    /// If the bytes are no token, or the system gives no socket.
    pub fn connect_with_token(protocol: ReplicationClient, token: &[u8]) -> Result<Self, NetError> {
        let link =
            ServerLink::open(ClientAuthentication::Secure { connect_token: read_token(token)? })?;
        Ok(Self { link, protocol })
    }

    /// Call it before each tick, with the tick's `dt`. It applies what has come, moves the entities
    /// on, and sends what is due.
    ///
    /// # Errors
    /// If the connection has ended, and then in every call; or as [`ReplicationClient::receive`] and
    /// [`ReplicationClient::update`].
    pub fn update(&mut self, world: &mut World, dt: f32) -> Result<(), NetError> {
        let Self { link, protocol } = self;
        let mut errors = Vec::new();
        link.receive(|message| errors.extend(protocol.receive(world, message).err()));
        let updated = protocol.update(world, dt, |delivery, message| {
            link.renet.send_message(delivery as u8, message.to_vec());
        });
        // This flushes even after a mismatch, so that the server learns of it.
        let flushed = link.flush();
        updated.and(flushed).and(link.check()).and(errors.into_iter().next().map_or(Ok(()), Err))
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

    /// The same, to move the viewer.
    pub fn protocol_mut(&mut self) -> &mut ReplicationClient {
        &mut self.protocol
    }

    /// The protocol's counts, with the bytes and drops of this connection's transport.
    pub fn stats(&self) -> NetStats {
        self.protocol.stats().over(self.link.socket.stats)
    }
}
