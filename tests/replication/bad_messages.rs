//! Messages that are damaged, too large, repeated or overtaken.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ClientId, Frustum, NetStats, ReplicationServer, Viewer, limits};

use crate::cast::{self, Armed, Health, Label, Order, Orders};
use crate::network::{DT, Network};

fn drops(stats: NetStats) -> [u64; 4] {
    [stats.malformed, stats.oversized, stats.duplicated, stats.late]
}

/// A conversation with every form of record and report.
fn conversation() -> Network {
    let mut net = Network::town("");
    let all = [1.0, 20.0, 40.0, 3.0].map(|x| net.spawn("person", x, 0.0));
    net.spawn("cart", -5.0, 0.0);
    let orders = Orders(vec![Order::Follow { leader: all[1] }, Order::Wait(3)]);
    net.world().insert(all[0], (orders, Armed, Label("Zoë".into()))).unwrap();
    net.run(0.2);
    let viewer = Viewer::at(Vec3::Z).seeing(Frustum::new(Vec3::X, 90.0, 60.0).unwrap());
    net.players[0].client.set_viewer(viewer).unwrap();
    net.world().despawn(all[3]).unwrap();
    net.world().remove::<Armed>(all[0]).unwrap();
    net.run_with(0.3, |net| cast::shift_all(net.world(), Vec3::ONE));
    net.run(1.0);
    net
}

#[test]
fn both_sides_count_what_they_drop_and_go_on() {
    let mut net = conversation();
    let (player, id) = (&mut net.players[0], ClientId(0));
    let (down, up) = (player.down.log.clone(), player.up.log.clone());
    let large = vec![1; limits::MESSAGE_BYTES + 1];
    for message in [&[][..], &[9], &down[1][..9], &up[1], &large, &down[0], &down[1]] {
        player.receive(message);
    }
    assert_eq!(drops(player.client.stats()), [4, 1, 2, 0]);
    for message in [&[][..], &[9], &up[1][..9], &down[1], &large, &up[0], &up[1]] {
        net.server.receive(id, message);
    }
    net.server.receive(ClientId(7), &up[1]);
    assert_eq!(drops(net.server.stats()), [4, 1, 2, 1]);

    cast::shift_all(net.world(), Vec3::X);
    net.run(1.0);
    net.assert_in_step("");
}

#[test]
fn an_overtaken_message_neither_undoes_a_change_nor_raises_the_dead() {
    let mut net = Network::town("");
    net.run(0.3);
    net.weather.outage = true;
    let [person, dying] = [1.0, 2.0].map(|x| net.spawn("person", x, 0.0));
    net.run(0.4);
    let held_up = net.players[0].down.log.split_off(1);
    net.world().insert(person, Health(1)).unwrap();
    net.world().despawn(dying).unwrap();
    net.weather.outage = false;
    net.run(0.4);
    held_up.iter().for_each(|message| net.players[0].receive(message));
    assert!(!held_up.is_empty());
    assert_eq!(drops(net.players[0].client.stats()), [0, 0, 0, held_up.len() as u64]);
    net.assert_in_step("");
}

#[test]
fn a_report_with_a_bad_viewer_or_a_false_acknowledgement_is_dropped() {
    let mut net = Network::town("");
    net.run(0.3);
    let report = |newest: u8, x: f32| {
        let position = [x, 0.0, 0.0].map(f32::to_le_bytes);
        [&[2, 1, 99, newest][..], &[0; 16], &[1], position.as_flattened()].concat()
    };
    for bad in [report(0, f32::NAN), report(0, f32::INFINITY), report(0, -2e6), report(1, 5.0)] {
        net.server.receive(ClientId(0), &bad);
    }
    let mut flat_frustum = [report(0, 5.0), vec![0; 60]].concat();
    flat_frustum[20] = 2;
    net.server.receive(ClientId(0), &flat_frustum);
    assert_eq!(drops(net.server.stats()), [5, 0, 0, 0]);
    assert_eq!(net.server.viewer(ClientId(0)), Some(Viewer::at(Vec3::ZERO)));
    net.server.receive(ClientId(0), &report(0, 5.0));
    assert_eq!(net.server.viewer(ClientId(0)), Some(Viewer::at(Vec3::X * 5.0)));
}

#[test]
fn a_message_with_one_bad_record_is_not_half_applied() {
    let mut net = Network::town("");
    net.run(0.3);
    // Session 1, message 1, at 0 ms, from the origin; then a cart with the handle 5v1, at (1, -1) cm.
    let sound = [1, 1, 1, 0, 0, 0, 2, 2, 1, 0, 5, 1, 0, 0];
    let bad_records: [&[u8]; 6] = [
        &[0, 0, 0, 0],                   // A move of an empty slot.
        &[2, 0, 0, 0, 5, 1, 0, 0],       // The same handle again.
        &[2, 0, 0, 0, 6, 1, 9, 0],       // An unknown kind.
        &[0xfb, 0xff, 0xff, 0xff, 0x0f], // A slot far past the table.
        &[2, 0, 0, 0, 6, 1, 1, 0],       // A person without its types.
        &[2, 0, 0, 0, 6, 1, 1, 15, 0, 0, 0, 6, 0xdd, 0xff, 0xff, 0xff, 0xff], // u32::MAX orders.
    ];
    let player = &mut net.players[0];
    bad_records.iter().for_each(|bad| player.receive(&[&sound, *bad].concat()));
    assert_eq!((drops(player.client.stats()), player.held().len()), ([6, 0, 0, 0], 0));
    player.receive(&sound);
    let cart = Entity::from_bits(5 << 32 | 1).unwrap();
    assert_eq!(player.get(cart), Some(&Transform::at(Vec3::new(0.01, -0.01, 0.0))));
}

pub fn mutate(message: &[u8], dice: &mut Random) -> Vec<u8> {
    let mut bytes = message.to_vec();
    for _ in 0..1 + dice.below(3) {
        let at = dice.below(bytes.len() + 1);
        let end = (at + 1 + dice.below(4)).min(bytes.len());
        match dice.below(8) {
            0 => bytes.truncate(at),
            1 => _ = bytes.drain(at..end),
            2 => _ = bytes.splice(at..at, [0xff; 9].into_iter().take(1 + dice.below(9)).chain([1])),
            3 => bytes.extend_from_within(at..),
            4 => bytes[at..end].fill(0xff),
            5 => bytes[at..end].fill_with(|| dice.u64() as u8),
            _ => bytes[at..end].iter_mut().take(1).for_each(|it| *it ^= 1 << dice.below(8)),
        }
    }
    bytes
}

#[test]
fn no_mutation_makes_a_client_panic_or_apply_what_it_drops() {
    let mut player = conversation().players.remove(0);
    let (log, mut dice, mut applied) = (player.down.log.clone(), Random::new(8), 0);
    let state = |world: &World| {
        let all =
            world.query::<(Entity, Option<&Health>, Option<&Label>, Option<&Orders>, Has<Armed>)>();
        format!(
            "{:?}",
            all.iter().map(|it| (it.0, it.1, it.2, it.3, it.4.get())).collect::<Vec<_>>()
        )
    };
    for _ in 0..mutations() {
        player.client.reset(player.sim.world_mut());
        assert!(player.sim.world().is_empty());
        let target = dice.below(log.len().min(5));
        log[..target].iter().for_each(|message| player.receive(message));
        let (before, stats) = (state(player.sim.world()), player.client.stats());
        player.receive(&mutate(&log[target], &mut dice));
        if drops(player.client.stats()) == drops(stats) {
            applied += 1;
        } else {
            assert_eq!(state(player.sim.world()), before);
        }
        log[target..].iter().take(3).for_each(|message| player.receive(message));
        _ = player.client.update(player.sim.world_mut(), DT, |_, _| {});
        player.held();
        let poses = player.sim.world().query::<&Transform>();
        assert!(poses.iter().all(|it| it.position.is_finite() && it.forward.is_normalized()));
    }
    assert!(
        (mutations() / 10..mutations() * 9 / 10).contains(&applied),
        "{applied} mutations were accepted"
    );
}

#[test]
fn no_mutation_makes_a_server_panic_or_take_a_bad_viewer() {
    let Network { sim, players, .. } = conversation();
    let (log, mut dice, mut dropped) = (&players[0].up.log, Random::new(9), 0);
    for _ in 0..mutations() {
        let (mut server, id) = (ReplicationServer::new(sim.world()).unwrap(), ClientId(0));
        server.connect(id);
        let target = dice.below(8);
        for (nth, message) in log[..target + 2].iter().enumerate() {
            let before = drops(server.stats());
            let mutated = (nth == target).then(|| mutate(message, &mut dice));
            server.receive(id, mutated.as_ref().unwrap_or(message));
            dropped += usize::from(nth == target && drops(server.stats()) != before);
            let reach = server.viewer(id).map_or(0.0, |it| it.position.abs().max_element());
            assert!(reach <= limits::VIEWER_METRES);
            for event in server.update(sim.world(), 0.3, |_, _, _| {}).unwrap() {
                assert!(!event.to_string().contains(char::is_control));
            }
        }
    }
    assert!(
        (mutations() / 10..mutations() * 9 / 10).contains(&dropped),
        "{dropped} mutations were dropped"
    );
}

/// `.ci/soak` asks for a million.
pub fn mutations() -> usize {
    std::env::var("MASS_FUZZ_INPUTS").map_or(4000, |count| count.parse().unwrap())
}
