//! The transport, between sockets of this process on loopback.

use std::cell::RefCell;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ClientId, Listen, NetError, ReplicationClient, ReplicationServer, ServerEvent, ServerKey,
    UdpClient, UdpServer, Viewer,
};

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
fn a_token_that_is_cut_or_has_grown_is_refused() {
    let server = socket();
    let token = ServerKey::generate().token(ClientId(1), server.local_addr().unwrap(), 60).unwrap();
    for bad in [&[][..], &token[..token.len() - 1], &[&token[..], &[0]].concat(), &token[1..]] {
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
            // Every first byte, before too few bytes for a handshake, and enough.
            for size in [18, 90] {
                send(&[&[passed as u8][..], &[0xff; 90][..size]].concat());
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

/// Stands between one client and a server, and keeps all that passes.
struct Tap {
    socket: UdpSocket,
    client: Option<SocketAddr>,
    /// From the client, and from the server.
    captured: [Vec<Vec<u8>>; 2],
}

impl Tap {
    fn pass(&mut self, server: SocketAddr) {
        let mut buffer = [0; 2000];
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            self.client = if from == server { self.client } else { Some(from) };
            self.socket
                .send_to(
                    &buffer[..length],
                    if from == server { self.client.unwrap() } else { server },
                )
                .unwrap();
            self.captured[usize::from(from == server)].push(buffer[..length].to_vec());
        }
    }
}

#[test]
fn no_nonce_is_used_twice_under_a_key_even_with_one_token_for_two_runs_of_a_server() {
    let (key, front) = (ServerKey::generate(), socket());
    let public = front.local_addr().unwrap();
    let token = key.token(ClientId(1), public, 600).unwrap();
    let runs = [(); 2].map(|()| {
        let mut host =
            Host::new(Listen::default().authenticated(key.clone()).public_address(public));
        let mut tap =
            Tap { socket: front.try_clone().unwrap(), client: None, captured: Default::default() };
        let mut guests = [Guest::with_token(&token)];
        host.run(&mut guests, |host, guests| (tap.pass(host.udp.address()), guests[0].is_full()).1);
        drop((host, guests));
        while front.recv(&mut [0; 2000]).is_ok() {}
        tap.captured
    });
    // Each direction of each run has a key. After the handshake, a datagram is `S`, its nonce and the rest.
    let mut first_frames = std::collections::BTreeSet::new();
    for datagrams in runs.iter().flatten() {
        let sealed = Vec::from_iter(datagrams.iter().filter(|it| it[0] == b'S' && it[1] < 128));
        assert!(
            sealed.len() >= 3 && sealed.iter().map(|it| usize::from(it[1])).eq(1..=sealed.len())
        );
        // The first is the same keep-alive in both runs, so under the same key its bytes would be the same.
        assert!(first_frames.insert(&sealed[0][2..7]));
        let handshake =
            std::collections::BTreeSet::from_iter(datagrams.iter().filter(|it| it[0] != b'S'));
        assert!(handshake.len() == 1 && first_frames.insert(&handshake.first().unwrap()[1..33]));
        assert!(!datagrams.iter().any(|it| it.windows(6).any(|it| it == b"Health")));
    }

    // All that the client once sent, played to a new server, lets nobody in.
    let mut host = Host::new(Listen::default().authenticated(key.clone()).public_address(public));
    runs[0][0].iter().for_each(|it| _ = front.send_to(it, host.udp.address()).unwrap());
    let sealed = runs[0][0].iter().filter(|it| it[0] == b'S').count() as u64;
    host.run(&mut [], |host, _| host.udp.stats().rejected == sealed);
    assert_eq!(host.events, []);
}

#[test]
fn a_token_serves_once_and_a_server_can_refuse_those_from_before_its_start() {
    let key = ServerKey::generate();
    let address = Host::new(Listen::default()).udp.address();
    let early = key.token(ClientId(1), address, 600).unwrap();
    std::thread::sleep(Duration::from_millis(20));
    let mut host = Host::new(Listen::on(address).authenticated(key.clone()).new_tokens_only());
    let fresh = key.token(ClientId(2), address, 600).unwrap();
    let mut guests = vec![Guest::with_token(&early), Guest::with_token(&fresh)];
    host.run(&mut guests, |_, guests| guests[1].is_full());
    guests[1] = Guest::with_token(&fresh);
    host.run(&mut guests, |host, _| host.events.len() == 2);
    let rejected = host.udp.stats().rejected;
    host.run(&mut guests, |host, _| host.udp.stats().rejected > rejected + 4);
    assert_eq!((host.events.len(), guests[0].udp.stats().bytes_received), (2, 0));
    host.assert_serves(Guest::with_token(&key.token(ClientId(2), address, 600).unwrap()));
}

/// The transport counts real seconds, so this sleeps.
#[test]
fn a_long_timeout_holds_on_both_sides_and_loading_before_the_first_update_is_no_silence() {
    let [mut patient, mut usual] = [(); 2].map(|()| Host::new(Listen::default()));
    patient.udp.protocol_mut().set_timeout(600.0).unwrap();
    let loading = Guest::of(usual.udp.address());
    let mut waiting = [Guest::of(patient.udp.address()), Guest::of(patient.udp.address())];
    patient.run(&mut waiting, |_, guests| guests.iter().all(Guest::is_full));
    let mut abandoned = [Guest::of(usual.udp.address())];
    usual.run(&mut abandoned, |_, guests| guests[0].is_full());

    // Both servers stand still, and so does the second guest of the patient one.
    let [active, paused] = &mut waiting;
    let error = loop {
        std::thread::sleep(Duration::from_millis(100));
        active.udp.update(active.sim.world_mut(), 0.1).unwrap();
        if let Err(error) = abandoned[0].udp.update(abandoned[0].sim.world_mut(), 0.1) {
            break error;
        }
    };
    assert!(matches!(error, NetError::Disconnected { timed_out: true, .. }), "{error}");
    (0..100).for_each(|_| assert_eq!(patient.udp.update(patient.sim.world(), 1.0).unwrap(), []));
    paused.udp.update(paused.sim.world_mut(), 0.1).unwrap();
    waiting.into_iter().for_each(|guest| patient.assert_serves(guest));
    usual.assert_serves(loading);
}

/// Otherwise a client that is slower than its server would never get to its report.
#[test]
fn an_update_applies_only_what_had_come_when_it_began() {
    thread_local!(static HOST: RefCell<Host> = RefCell::new(Host::new(Listen::default())));

    #[observer(manual, add = Health)]
    fn meanwhile(_: Entity, mut has_run: Local<bool>) {
        if !std::mem::replace(&mut *has_run, true) {
            HOST.with_borrow_mut(|host| {
                host.sim.world_mut().query_mut::<&mut Health>().for_each(|it| it.0 = 7);
                host.udp.update(host.sim.world(), 1.0).unwrap();
            });
        }
    }

    let (mut guest, start) = (Guest::of(HOST.with_borrow(|it| it.udp.address())), Instant::now());
    guest.sim.world_mut().observe::<meanwhile>();
    while guest.sim.world().is_empty() {
        assert!(start.elapsed().as_secs() < 60);
        HOST.with_borrow_mut(|host| host.udp.update(host.sim.world(), DT)).unwrap();
        guest.udp.update(guest.sim.world_mut(), DT).unwrap();
    }
    assert!(guest.sim.world().query::<&Health>().iter().all(|it| it.0 != 7));
    HOST.with_borrow_mut(|host| {
        host.run(&mut [guest], |_, guests| {
            guests[0].sim.world().query::<&Health>().iter().any(|it| it.0 == 7)
        })
    });
}
