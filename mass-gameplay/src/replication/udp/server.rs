//! A replication server on a UDP socket.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use mass::World;

use super::admission::Admission;
use super::link::{Closing, Link, Payload};
use super::socket::{BUFFER_BYTES, Received, Socket};
use super::{Listen, REQUEST};
use crate::{ClientId, NetError, NetStats, ReplicationServer, ServerEvent};

/// One update reads this many datagrams, and as many again for every 32 clients. So a flood cannot
/// hold up the tick.
const READS: usize = 1024;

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
    socket: Socket,
    admission: Admission,
    max_clients: usize,
    links: BTreeMap<ClientId, (SocketAddr, Link)>,
    client_at: BTreeMap<SocketAddr, ClientId>,
    protocol: ReplicationServer,
}

impl UdpServer {
    /// Starts to listen.
    ///
    /// # Errors
    /// As [`Listen::check`], or if the system refuses the address.
    pub fn bind(protocol: ReplicationServer, listen: Listen) -> Result<Self, NetError> {
        listen.check()?;
        let socket = Socket::bind(listen.address)?;
        let (max_clients, admission) = (listen.max_clients, Admission::new(listen, socket.address));
        let (links, client_at) = Default::default();
        Ok(Self { socket, admission, max_clients, links, client_at, protocol })
    }

    /// Call it after each tick, with the tick's `dt`. It reads what has come, and sends what is due.
    ///
    /// # Errors
    /// As [`ReplicationServer::update`]. A fault of the network is never one.
    pub fn update(&mut self, world: &World, dt: f32) -> Result<Vec<ServerEvent>, NetError> {
        self.receive();
        let events = self.protocol.update(world, dt, |client, delivery, message| {
            self.links.entry(client).and_modify(|(_, link)| link.queue(delivery, message));
        })?;
        let gone = self.links.keys().filter(|&&it| !self.protocol.knows(it));
        gone.copied().collect::<Vec<_>>().into_iter().for_each(|it| self.close(it));
        let (elapsed, timeout) = (self.socket.take_elapsed(), self.protocol.timeout as f32);
        world.threads().for_each(self.links.values_mut(), |(to, link)| {
            // A client that cannot be reached times out.
            link.flush(elapsed, timeout, |it| _ = self.socket.send(it, *to));
        });
        Ok(events)
    }

    fn receive(&mut self) {
        self.admission.begin_update();
        let buffer = &mut [0; BUFFER_BYTES];
        for _ in 0..READS + READS * self.links.len() / 32 {
            let read = match self.socket.receive(buffer) {
                Received::Nothing => break,
                Received::Dropped => continue,

                Received::Datagram(from, request @ [REQUEST, ..]) => {
                    let is_new = !self.client_at.contains_key(&from);
                    let answer = is_new.then(|| self.admission.answer(from, request)).flatten();
                    answer.map(|it| _ = self.socket.send(it, from))
                }
                Received::Datagram(from, datagram) => self.read(from, datagram),
            };
            self.socket.counts.rejected += u64::from(read.is_none());
        }
    }

    fn read(&mut self, from: SocketAddr, datagram: &[u8]) -> Option<()> {
        if !self.client_at.contains_key(&from) {
            let is_full = self.links.len() >= self.max_clients;
            let (client, link) = self
                .admission
                .complete((from, datagram), is_full, |it| self.links.contains_key(&it))?;
            if is_full {
                self.tell(from, link, Closing::Full);
                return Some(());
            }
            self.client_at.insert(from, client);
            self.links.insert(client, (from, link));
            self.protocol.connect(client);
        }
        let client = *self.client_at.get(&from)?;
        match self.links.get_mut(&client)?.1.open(datagram, &mut [0; BUFFER_BYTES])? {
            Payload::Message(message) => self.protocol.receive(client, message),
            Payload::Close(_) => {
                self.protocol.remove(client, "it disconnected");
                self.links.remove(&client);
                self.client_at.remove(&from);
            }
            Payload::KeepAlive(_) | Payload::Nothing => {}
        }
        Some(())
    }

    fn tell(&self, to: SocketAddr, mut link: Link, why: Closing) {
        link.queue_close(why);
        link.flush(0.0, 0.0, |it| _ = self.socket.send(it, to));
    }

    fn close(&mut self, client: ClientId) {
        if let Some((to, link)) = self.links.remove(&client) {
            self.client_at.remove(&to);
            self.tell(to, link, Closing::Ended);
        }
    }

    /// Where it listens, with the port that the system picked.
    pub fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// The server that it carries.
    pub fn protocol(&self) -> &ReplicationServer {
        &self.protocol
    }

    /// The same, for messages, inputs and owners, or to disconnect a client.
    pub fn protocol_mut(&mut self) -> &mut ReplicationServer {
        &mut self.protocol
    }

    /// The protocol's counts, with the transport's bytes and drops.
    pub fn stats(&self) -> NetStats {
        self.protocol.stats().over(self.socket.stats())
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        while let Some((&client, _)) = self.links.first_key_value() {
            self.close(client);
        }
    }
}
