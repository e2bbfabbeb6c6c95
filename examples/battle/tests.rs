use std::net::UdpSocket;

use super::*;

fn run(flags: &str) -> Result<serde_json::Value> {
    play(&Flags::try_parse_from(["battle"].into_iter().chain(flags.split(' ')))?)
}

#[test]
fn the_game_passes_the_sync_test() {
    let level = Level::for_units(100);
    let mut sim = game::builder(&level, 3).unwrap().threads(1).build().unwrap();
    game::deploy(sim.world_mut(), &level, 100).unwrap();
    let bot = |frame, player| game::bot::order(&level, 3, player, frame);
    game::session().sync_test(&mut sim, 70, bot).unwrap();
    assert_eq!(sim.world().time().frame(), 70);
}

/// Passes datagrams between two addresses until `is_done`. It loses a tenth, and holds the others for 20 to 60 ms.
fn relay(socket: &UdpSocket, ends: [SocketAddr; 2], is_done: impl Fn() -> bool) {
    let (mut held, mut random, mut buffer) = (Vec::new(), Random::new(1), [0; 1 << 14]);
    socket.set_read_timeout(Some(Duration::from_millis(2))).unwrap();
    while !is_done() {
        if let Some((length, from)) =
            socket.recv_from(&mut buffer).ok().filter(|_| !random.chance(0.1))
        {
            let due = Instant::now() + Duration::from_secs_f32(random.range(0.02..0.06));
            held.push((due, ends[usize::from(from == ends[0])], buffer[..length].to_vec()));
        }
        held.extract_if(.., |it| it.0 <= Instant::now())
            .for_each(|it| _ = socket.send_to(&it.2, it.1));
    }
}

#[test]
fn two_sides_on_a_bad_network_and_a_replay_end_as_the_game_alone_does() {
    let folder = tempfile::tempdir().unwrap();
    let [picture, orders] =
        ["battle.png", "orders"].map(|it| folder.path().join(it).display().to_string());
    let game = "--units 300 --seed 2";
    let alone =
        run(&format!("{game} --frames 260 --threads 1 --out {picture} --record {orders}")).unwrap();
    for count in ["shots", "stuns", "deaths", "gates_built", "gates_destroyed"] {
        assert!(alone[count].as_u64() > Some(0), "{alone}");
    }
    assert!(std::fs::metadata(&picture).unwrap().len() > 20_000);

    let bind = || UdpSocket::bind("127.0.0.1:0").unwrap();
    let (middle, ends) = (bind(), [bind(), bind()].map(|it| it.local_addr().unwrap()));
    let side = |player: usize| {
        let (port, peer, threads) = (ends[player].port(), middle.local_addr().unwrap(), player + 1);
        run(&format!(
            "{game} --frames 260 --threads {threads} --player {player} --port {port} --peer {peer}"
        ))
    };
    let sides = std::thread::scope(|scope| {
        let sides = [0, 1].map(|player| scope.spawn(move || side(player)));
        relay(&middle, ends, || sides.iter().all(|it| it.is_finished()));
        sides.map(|it| it.join().unwrap().unwrap())
    });
    assert!(sides.iter().any(|it| it["rollbacks"].as_u64() > Some(0)));
    let replayed = run(&format!("{game} --out {picture} --replay {orders}")).unwrap();
    for (report, figure) in sides
        .iter()
        .chain([&replayed])
        .flat_map(|it| ["checksum", "deaths", "shots"].map(|name| (it, name)))
    {
        assert_eq!(report[figure], alone[figure], "{figure}");
    }
}
