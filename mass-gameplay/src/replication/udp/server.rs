//! A replication server on a UDP socket.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use mass::World;
use renet::RenetServer;
use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};

use super::channels::{self, DELIVERIES, PacketFilter};
use super::socket::{BUFFER_BYTES, Received, Socket, is_payload, since_epoch};
use super::{Listen, PROTOCOL_ID};
use crate::{ClientId, NetError, NetStats, ReplicationServer, ServerEvent};

/// One update reads this many datagrams, and as many again for every 32 clients. So a flood cannot
/// hold up the tick.
const READS: usize = 1024;

#[derive(Debug, Default)]
struct ClientLink {
    filter: PacketFilter,
    /// Whether the client has sent a packet. Until then the server sends it none, since netcode
    /// repeats its welcome only on an idle connection.
    has_sent: bool,
}

/// The parts of the server apart from netcode, whose results borrow it while these are changed.
#[derive(Debug)]
struct Layers {
    socket: Socket,
    renet: RenetServer,
    links: BTreeMap<u64, ClientLink>,
    protocol: ReplicationServer,
}

impl Layers {
    fn handle(&mut self, result: ServerResult<'_, '_>) {
        let reply = match result {
            ServerResult::None => None,
            ServerResult::PacketToSend { addr, payload } => Some((payload, addr)),
            ServerResult::Payload { client_id, payload } => {
                return self.deliver(client_id, payload);
            }
            ServerResult::ClientConnected { client_id, addr, payload, .. } => {
                self.renet.add_connection(client_id);
                self.links.insert(client_id, ClientLink::default());
                self.protocol.connect(ClientId(client_id));
                Some((payload, addr))
            }
            ServerResult::ClientDisconnected { client_id, addr, payload } => {
                self.renet.remove_connection(client_id);
                self.links.remove(&client_id);
                let reason = if payload.is_some() { "it timed out" } else { "it disconnected" };
                self.protocol.remove(ClientId(client_id), reason);
                payload.map(|payload| (payload, addr))
            }
        };
        if let Some((datagram, to)) = reply {
            // A peer that cannot be reached times out.
            _ = self.socket.send(datagram, to);
        }
    }

    fn deliver(&mut self, id: u64, packet: &[u8]) {
        let client = ClientId(id);
        let Some(link) = self.links.get_mut(&id).filter(|_| self.protocol.knows(client)) else {
            return;
        };
        link.has_sent = true;
        let fault = link.filter.check(packet).err().map(str::to_owned).or_else(|| {
            _ = self.renet.process_packet_from(packet, id);
            self.renet.disconnect_reason(id).map(|reason| format!("its transport failed: {reason}"))
        });
        if let Some(reason) = fault {
            self.socket.stats.malformed += 1;
            return self.protocol.remove(client, &reason);
        }
        for delivery in DELIVERIES {
            while let Some(message) = self.renet.receive_message(id, delivery as u8) {
                self.protocol.receive(client, &message);
            }
        }
    }
}

/// Carries a [`ReplicationServer`] over UDP. It never waits, and tells its clients when it is dropped.
///
/// ```no_run
/// use mass_gameplay::{Listen, ReplicationServer, UdpServer};
///
/// # let mut sim = mass::Simulation::builder().build()?;
/// let mut server = UdpServer::bind(ReplicationServer::new(sim.world())?, Listen::loopback(7341))?;
/// // In each frame:
/// sim.tick(0.1)?;
/// for event in server.update(sim.world(), 0.1)? {
///     println!("{event}");
/// }
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Debug)]
pub struct UdpServer {
    netcode: NetcodeServer,
    layers: Layers,
}

impl UdpServer {
    /// Starts to listen.
    ///
    /// # Errors
    /// As [`Listen::check`], or if the system refuses the address.
    pub fn bind(protocol: ReplicationServer, listen: Listen) -> Result<Self, NetError> {
        listen.check()?;
        let socket = Socket::bind(listen.address)?;
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: since_epoch(),
            max_clients: listen.max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses: listen.public.into_iter().chain([socket.address]).collect(),
            authentication: match listen.key {
                Some(key) => ServerAuthentication::Secure { private_key: key.0 },
                None => ServerAuthentication::Unsecure,
            },
        });
        let (renet, links) = (RenetServer::new(channels::config()), BTreeMap::new());
        Ok(Self { netcode, layers: Layers { socket, renet, links, protocol } })
    }

    /// Call it after each tick, with the tick's `dt`. It reads what has come, and sends what is due.
    ///
    /// # Errors
    /// As [`ReplicationServer::update`]. A fault of the network is never one.
    pub fn update(&mut self, world: &World, dt: f32) -> Result<Vec<ServerEvent>, NetError> {
        self.receive();
        let Layers { protocol, renet, .. } = &mut self.layers;
        let events = protocol.update(world, dt, |client, delivery, message| {
            if renet.is_connected(client.0) {
                renet.send_message(client.0, delivery as u8, message.to_vec());
            }
        })?;
        self.netcode.clients_id().into_iter().for_each(|id| self.flush(id));
        // renet keeps its events until they are read.
        while self.layers.renet.get_event().is_some() {}
        Ok(events)
    }

    fn receive(&mut self) {
        let (layers, mut buffer) = (&mut self.layers, [0; BUFFER_BYTES]);
        let passed = layers.socket.take_elapsed();
        self.netcode.update(passed);
        layers.renet.update(passed);
        for _ in 0..READS + READS * layers.links.len() / 32 {
            match layers.socket.receive(&mut buffer) {
                Received::Nothing => break,
                Received::Dropped => {}
                Received::Datagram(from, datagram) => {
                    let claims_messages = is_payload(datagram);
                    let result = self.netcode.process_packet(from, datagram);
                    layers.socket.stats.rejected +=
                        u64::from(claims_messages && result == ServerResult::None);
                    layers.handle(result);
                }
            }
        }
    }

    fn flush(&mut self, id: u64) {
        let layers = &mut self.layers;
        if let Some(reason) = layers.renet.disconnect_reason(id) {
            layers.protocol.remove(ClientId(id), &format!("its transport failed: {reason}"));
        }
        if !layers.protocol.knows(ClientId(id)) {
            return layers.handle(self.netcode.disconnect(id));
        }
        if layers.links.get(&id).is_some_and(|link| link.has_sent) {
            for packet in layers.renet.get_packets_to_send(id).unwrap_or_default() {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(id, &packet) {
                    _ = layers.socket.send(datagram, to);
                }
            }
        }
        layers.handle(self.netcode.update_client(id));
    }

    /// Where it listens, with the port that the system picked.
    pub fn address(&self) -> SocketAddr {
        self.layers.socket.address
    }

    /// The server that it carries.
    pub fn protocol(&self) -> &ReplicationServer {
        &self.layers.protocol
    }

    /// The same, to override a viewer or to disconnect a client.
    pub fn protocol_mut(&mut self) -> &mut ReplicationServer {
        &mut self.layers.protocol
    }

    /// The protocol's counts, with the transport's bytes and drops.
    pub fn stats(&self) -> NetStats {
        self.layers.protocol.stats().over(self.layers.socket.stats)
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        for id in self.netcode.clients_id() {
            self.layers.handle(self.netcode.disconnect(id));
        }
    }
}
