//! The transport, between sockets of this process on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ClientId, Listen, NetError, ReplicationClient, ReplicationServer, ServerEvent, ServerKey,
    UdpClient, UdpServer, Viewer,
};
use renetcode::{ClientAuthentication, NetcodeClient};

use crate::bad_messages::mutate;
use crate::cast::{self, Health};
use crate::handshake::sending;

const DT: f32 = 0.005;

struct Host {
    sim: Simulation,
    udp: UdpServer,
    events: Vec<ServerEvent>,
}

struct Guest {
    sim: Simulation,
    udp: UdpClient,
    error: Option<String>,
}

impl Guest {
    fn new(
        catalog: Catalog,
        connect: impl FnOnce(ReplicationClient) -> Result<UdpClient, NetError>,
    ) -> Self {
        let mut sim = cast::simulation(catalog, NetMode::Client);
        let mut client = ReplicationClient::new(sim.world_mut()).unwrap();
        client.set_viewer(Viewer::at(Vec3::ZERO)).unwrap();
        Self { sim, udp: connect(client).unwrap(), error: None }
    }

    fn of(server: SocketAddr) -> Self {
        Self::new(cast::town(""), |client| UdpClient::connect(client, server))
    }

    fn with_token(token: &[u8]) -> Self {
        Self::new(cast::town(""), |client| UdpClient::connect_with_token(client, token))
    }

    fn is_full(&self) -> bool {
        self.sim.world().len() == 300
    }
}

impl Host {
    fn new(listen: Listen) -> Self {
        let mut sim = cast::simulation(cast::town(""), NetMode::Server);
        Spawn::of("person").many(sim.world_mut(), 300).unwrap();
        let udp = UdpServer::bind(ReplicationServer::new(sim.world()).unwrap(), listen).unwrap();
        assert!(udp.address().ip().is_loopback());
        Self { sim, udp, events: Vec::new() }
    }

    /// Runs until `done`. The deadline only ends a test that has failed.
    #[track_caller]
    fn run(&mut self, guests: &mut [Guest], mut done: impl FnMut(&mut Self, &[Guest]) -> bool) {
        let start = Instant::now();
        while !done(self, guests) {
            assert!(start.elapsed().as_secs() < 60, "{:?}", self.events);
            self.events.extend(self.udp.update(self.sim.world(), DT).unwrap());
            for guest in &mut *guests {
                guest.error =
                    guest.udp.update(guest.sim.world_mut(), DT).err().map(|it| it.to_string());
            }
            std::thread::sleep(Duration::from_secs_f32(DT));
        }
    }

    /// A change still reaches the guest.
    #[track_caller]
    fn assert_serves(&mut self, guest: Guest) {
        self.sim.world_mut().query_mut::<&mut Health>().for_each(|it| it.0 = 7);
        self.run(&mut [guest], |_, guests| {
            guests[0].is_full()
                && guests[0].sim.world().query::<&Health>().iter().all(|it| it.0 == 7)
        });
    }
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

#[test]
fn clients_join_leave_and_reconnect_and_learn_when_the_server_stops() {
    let mut host = Host::new(Listen::default());
    let address = host.udp.address();
    let mut guests = vec![Guest::of(address), Guest::of(address)];
    host.run(&mut guests, |_, guests| guests.iter().all(Guest::is_full));
    let received: u64 = guests.iter().map(|it| it.udp.stats().bytes_received).sum();
    assert!(received > 2 * 300 * 10 && received <= host.udp.stats().bytes_sent);

    let Guest { mut sim, udp, .. } = guests.remove(0);
    let client = udp.disconnect(sim.world_mut());
    assert!(sim.world().is_empty());
    host.run(&mut guests, |host, _| host.udp.protocol().clients().count() == 1);
    assert!(host.events[2].to_string().ends_with("left: it disconnected"));
    guests.push(Guest { sim, udp: UdpClient::connect(client, address).unwrap(), error: None });
    host.run(&mut guests, |_, guests| guests[1].is_full());

    drop(host);
    Host::new(Listen::default())
        .run(&mut guests, |_, guests| guests.iter().all(|it| it.error.is_some()));
    assert!(guests[0].error.as_ref().unwrap().ends_with("connection terminated by server"));
}

#[test]
fn an_authenticated_server_lets_in_only_the_holders_of_its_tokens() {
    let key = ServerKey::generate();
    let mut host =
        Host::new(Listen::default().authenticated(ServerKey::from_bytes(key.to_bytes())));
    let address = host.udp.address();
    let forged = ServerKey::generate().token(ClientId(1), address, 60).unwrap();
    let expired = key.token(ClientId(2), address, 0).unwrap();
    let sound = key.token(ClientId(3), address, 60).unwrap();
    let mut guests = [&forged, &expired, &sound]
        .map(|it| Guest::with_token(it))
        .into_iter()
        .chain([Guest::of(address)])
        .collect::<Vec<_>>();
    host.run(&mut guests, |_, guests| guests[2].is_full());
    assert!(matches!(host.events[..], [ServerEvent::Joined { client: ClientId(3), .. }]));
    assert_eq!(guests.iter().filter(|it| it.udp.stats().bytes_received > 0).count(), 1);
    assert_eq!(format!("{key:?}"), "ServerKey(..)");

    host.udp.protocol_mut().disconnect(ClientId(3));
    host.run(&mut guests, |_, guests| guests[2].error.is_some());
}

#[test]
fn a_token_that_is_cut_or_names_no_server_is_refused() {
    let server = socket();
    let token = ServerKey::generate().token(ClientId(1), server.local_addr().unwrap(), 60).unwrap();
    // The list of addresses stands before the two keys.
    let keys = token.len() - 64;
    let nowhere = [&token[..keys - 11], &[0; 4], &token[keys..]].concat();
    for bad in [&[][..], &token[..keys], &[&token[..], &[0]].concat(), &nowhere] {
        let mut sim = cast::simulation(cast::town(""), NetMode::Client);
        let client = ReplicationClient::new(sim.world_mut()).unwrap();
        let error = UdpClient::connect_with_token(client, bad).unwrap_err();
        assert_eq!(error.to_string(), "this is not a whole token from `ServerKey::token`");
    }
}

/// Only the settings are judged here; nothing is bound or sent.
#[test]
fn any_other_address_than_loopback_needs_a_key_or_an_opt_out() {
    let on = |address: &str| Listen::on(address.parse().unwrap());
    for address in ["0.0.0.0:0", "[::]:0", "192.0.2.1:0", "[2001:db8::1]:0", "[::ffff:192.0.2.1]:0"]
    {
        assert!(matches!(on(address).check(), Err(NetError::Exposed { .. })), "{address}");
        on(address).allow_unauthenticated().check().unwrap();
        let keyed = on(address).authenticated(ServerKey::generate());
        keyed.public_address("192.0.2.1:1".parse().unwrap()).check().unwrap();
    }
    for address in ["127.0.0.1:0", "[::1]:0", "[::ffff:127.0.0.1]:0"] {
        on(address).check().unwrap();
    }
    let nameless = on("0.0.0.0:0").authenticated(ServerKey::generate()).check().unwrap_err();
    assert!(nameless.to_string().contains("`Listen::public_address`"));
}

#[test]
fn binding_checks_the_settings_and_names_a_port_that_is_taken() {
    let host = Host::new(Listen::default());
    let bind = |listen| {
        let protocol = ReplicationServer::new(host.sim.world()).unwrap();
        UdpServer::bind(protocol, listen).unwrap_err().to_string()
    };
    assert_eq!(
        bind(Listen::default().max_clients(1025)),
        "`max_clients` must be from 1 to 1024, not 1025"
    );
    let address = host.udp.address();
    assert!(bind(Listen::on(address)).starts_with(&format!("cannot listen on {address}: ")));
}

#[test]
fn a_client_is_told_of_a_mismatch_or_a_full_server() {
    let mut host = Host::new(Listen::default().max_clients(1));
    let address = host.udp.address();
    let other = sending("person", "").config_toml("cart", "parent = 'person'");
    let mut guests = vec![Guest::new(other, |client| UdpClient::connect(client, address))];
    host.run(&mut guests, |_, guests| guests[0].error.is_some());
    assert!(guests[0].error.as_ref().unwrap().contains("`Armed`"));
    assert!(host.events[0].to_string().contains("`Armed`"));

    guests.push(Guest::of(address));
    host.run(&mut guests, |_, guests| guests[1].error.is_some());
    assert!(guests[1].error.as_ref().unwrap().ends_with("it is full"));
}

#[test]
fn a_connection_survives_lost_repeated_and_damaged_datagrams_both_ways() {
    let mut host = Host::new(Listen::default());
    let (relay, server, mut client) = (socket(), host.udp.address(), None);
    let (mut dice, mut buffer, mut passed) = (Random::new(4), [0; 2000], 0);
    let mut guests = [Guest::of(relay.local_addr().unwrap())];
    host.run(&mut guests, |_, guests| {
        while let Ok((length, from)) = relay.recv_from(&mut buffer) {
            client = client.or(Some(from));
            let to = if from == server { client.unwrap() } else { server };
            let send = |bytes: &[u8]| _ = relay.send_to(bytes, to).unwrap();
            let datagram = &buffer[..length];
            passed += 1;
            // Every first byte, before too few bytes for the longest sequence number, and enough.
            for size in [18, 40] {
                send(&[&[passed as u8][..], &[0xff; 40][..size]].concat());
            }
            send(&mutate(&datagram[..length - 1], &mut dice));
            if dice.below(5) > 0 {
                send(datagram);
                send(if dice.below(2) == 0 { datagram } else { &[0; 1500] });
            }
        }
        guests[0].is_full() && passed > 600
    });
    assert_eq!((host.events.len(), &guests[0].error), (1, &None));
    for stats in [host.udp.stats(), guests[0].udp.stats()] {
        assert!(stats.malformed > 0 && stats.oversized > 0 && stats.rejected > 0, "{stats:?}");
    }
}

#[test]
fn a_fault_in_the_channels_disconnects_only_its_client() {
    // An unknown packet, an unknown channel, and the ninth of two slices.
    let slice = [&[3, 0, 1, 0, 9, 2, 0x44, 0xb0][..], &[0; 1200]].concat();
    // And 1,000 empty messages, after a sequence number of one byte and of two.
    let [short, long] =
        [&[0][..], &[0x41, 0]].map(|it| [&[1], it, &[1, 3, 232], &[0; 1000]].concat());
    for packet in [&[77][..], &[1, 0, 9, 0, 0], &slice, &short, &long] {
        let mut host = Host::new(Listen::default());
        let (socket, server_addr) = (socket(), host.udp.address());
        let protocol_id = u64::from_le_bytes(*b"MASS-NET");
        let unsecure = ClientAuthentication::Unsecure {
            protocol_id,
            client_id: 5,
            server_addr,
            user_data: None,
        };
        let mut faulty =
            NetcodeClient::new(SystemTime::UNIX_EPOCH.elapsed().unwrap(), unsecure).unwrap();
        let mut guests = [Guest::of(server_addr)];
        host.run(&mut guests, |_, _| {
            let mut buffer = [0; 2000];
            while let Ok(length) = socket.recv(&mut buffer) {
                faulty.process_packet(&mut buffer[..length]);
            }
            if let Ok((_, datagram)) = faulty.generate_payload_packet(packet) {
                socket.send_to(datagram, server_addr).unwrap();
            } else if let Some((datagram, _)) = faulty.update(Duration::from_secs_f32(DT)) {
                socket.send_to(datagram, server_addr).unwrap();
            }
            faulty.is_disconnected()
        });
        let left = host.events.iter().filter(|it| matches!(it, ServerEvent::Left { .. }));
        let [left] = &left.map(ToString::to_string).collect::<Vec<_>>()[..] else { panic!() };
        assert!(left.starts_with("client 5 left") && !left.contains("handshake"), "{left}");
        let [guest] = guests;
        host.assert_serves(guest);
    }
}
