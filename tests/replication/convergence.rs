//! Clients end up with the server's bubble, whatever the network did on the way.

use std::collections::BTreeSet;

use mass::prelude::*;
use mass_gameplay::Viewer;
use mass_gameplay::prelude::*;

use crate::cast::{self, Armed, Health, Label};
use crate::network::{BAD, DT, Network, Player, Weather};

const LOD: &str =
    "distances = [0, 6, 12, 20], hysteresis = 0, max_counts = { high = 4, medium = 8, low = 18 }";

fn spawn_anywhere(net: &mut Network) -> Entity {
    let (x, y) = (net.dice.range(-25.0..25.0), net.dice.range(-25.0..25.0));
    let config = if net.dice.below(4) == 0 { "cart" } else { "person" };
    net.spawn(config, x, y)
}

/// All walk, one is changed, and one dies and leaves its slot to another.
fn stir(net: &mut Network, all: &mut [Entity]) {
    net.world().query_mut::<(Entity, &mut Transform)>().for_each(|(entity, it)| {
        *it = it.turned((entity.index() % 7) as f32 - 3.0).moved(Vec3::new(3.0 * DT, 0.0, 0.003));
    });
    let (changed, dying) = (all[net.dice.below(all.len())], net.dice.below(all.len()));
    let number = net.dice.below(1000);
    if net.world().has::<Health>(changed) {
        match number % 5 {
            0 => net.world().insert(changed, Health(number as u32)),
            1 => net.world().insert(changed, Armed),
            2 => net.world().remove::<(Armed, Label)>(changed),
            _ => net.world().insert(changed, Label("é".repeat(number / 4))),
        }
        .unwrap();
    }
    net.world().despawn(all[dying]).unwrap();
    let born = spawn_anywhere(net);
    assert_eq!(std::mem::replace(&mut all[dying], born).index(), born.index());
}

fn nearest(world: &World, viewer: Viewer) -> BTreeSet<Entity> {
    let all = world.query::<(Entity, &Transform)>();
    let mut all: Vec<_> =
        all.iter().map(|it| (it.1.position.distance(viewer.position), it.0)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut room = [(6.0, 4), (12.0, 8), (20.0, 18)];
    let fits = |&(distance, _): &(f32, Entity)| {
        room.iter_mut().find(|it| distance < it.0 && it.1 > 0).map(|it| it.1 -= 1).is_some()
    };
    all.into_iter().filter(fits).map(|it| it.1).collect()
}

#[test]
fn every_client_has_its_bubble_two_seconds_after_an_outage_on_a_bad_network() {
    let mut dropped = [0; 2];
    for seed in 0..100 {
        let mut net = Network::town(LOD);
        net.join(cast::simulation(cast::town(LOD), NetMode::Client)).look_from(9.0, -4.0);
        (net.dice, net.weather) = (Random::new(seed), BAD);
        let mut all: Vec<_> = (0..70).map(|_| spawn_anywhere(&mut net)).collect();
        let mut x = 0.0;
        let mut live = |net: &mut Network| {
            stir(net, &mut all);
            x -= 2.0 * DT;
            net.players[0].look_from(x, 0.0);
        };
        net.run_with(2.0, &mut live);
        net.weather.outage = true;
        // The server comes to rest before the outage ends, as it ends, or after.
        let moving = [2.0, 3.0, 3.0][seed as usize % 3];
        net.run_with(moving, &mut live);
        net.run(3.0 - moving);
        net.weather.outage = false;
        net.run_with(if seed % 3 == 2 { 0.7 } else { 0.0 }, &mut live);
        net.run(2.0);

        net.assert_in_step(&format!("seed {seed}"));
        let viewers = [Vec3::X * x, Vec3::new(9.0, -4.0, 0.0)].map(Viewer::at);
        for (nth, player) in net.players.iter().enumerate() {
            let expected = nearest(net.sim.world(), viewers[nth]);
            assert!(expected.len() >= 10);
            assert_eq!(net.bubble(nth), expected, "seed {seed}");
            let stats = player.client.stats();
            assert_eq!(stats.malformed + net.server.stats().malformed, 0);
            dropped = [dropped[0] + stats.duplicated, dropped[1] + stats.late];
        }
    }
    assert!(dropped.iter().all(|&count| count > 100), "the network was too kind: {dropped:?}");
}

#[test]
fn a_late_joiner_gets_entities_that_have_long_been_at_rest() {
    let mut net = Network::town("");
    let person = net.spawn("person", 3.0, 4.0);
    net.world().insert(person, (Health(7), Armed)).unwrap();
    net.run(3.0);
    net.join(cast::simulation(cast::town(""), NetMode::Client));
    net.run(0.3);
    assert_eq!(net.players[1].get(person), Some(&Health(7)));
    net.assert_in_step("");
}

#[test]
fn a_client_that_reconnects_starts_afresh_and_ignores_its_old_connection() {
    let mut net = Network::town("");
    let [stays, dies] = [1.0, 2.0].map(|x| net.spawn("person", x, 0.0));
    net.run_with(2.0, |net| cast::shift_all(net.world(), Vec3::Y * 0.1));
    net.world().despawn(dies).unwrap();

    let player = &mut net.players[0];
    let (old_down, old_up) = (player.down.log.split_off(1), player.up.log.split_off(1));
    player.up.on_the_way.clear();
    player.client.reset(player.sim.world_mut());
    assert!(player.sim.world().is_empty() && !player.client.has_joined());
    let id = player.id;
    net.server.connect(id);
    net.run(0.3);
    old_down.iter().for_each(|message| net.players[0].receive(message));
    old_up.iter().for_each(|message| net.server.receive(id, message));
    assert_eq!(net.players[0].client.stats().late, old_down.len() as u64);
    assert_eq!(net.server.stats().late, old_up.len() as u64);

    cast::shift(net.world(), stays, Vec3::X);
    net.run(1.0);
    assert_eq!(net.players[0].held(), [stays].into());
    net.assert_in_step("");
}

#[test]
fn a_server_that_rolls_back_takes_its_clients_along() {
    let mut net = Network::town("");
    let start = net.sim.checkpoint().unwrap();
    let person = net.spawn("person", 1.0, 0.0);
    net.run(0.5);
    net.sim.restore(&start).unwrap();
    assert_eq!(net.spawn("cart", 2.0, 0.0), person);
    net.run(1.0);
    assert_eq!(net.players[0].held(), [person].into());
    assert_eq!(net.players[0].get::<Health>(person), None);
    net.assert_in_step("");
}

#[test]
fn a_vanished_client_times_out_and_a_long_frame_drops_nobody() {
    let mut net = Network::town("");
    net.run(0.5);
    assert!(net.server.update(net.sim.world(), 60.0, |_, _, _| {}).unwrap().is_empty());
    let Player { id, sim, client, .. } = &mut net.players[0];
    client.update(sim.world_mut(), 60.0, |_, report| net.server.receive(*id, report)).unwrap();
    net.weather = Weather { outage: true, ..Weather::default() };
    net.run(9.5);
    assert_eq!(net.server.clients().count(), 1);
    net.run(1.0);
    assert_eq!(net.events.last().unwrap().to_string(), "client 0 left: it timed out");
    assert_eq!(net.server.clients().count(), 0);
}

#[test]
fn the_messages_are_the_same_on_any_thread_count() {
    let messages = |threads| {
        let walker = "movement = true\nsteering = true\navoidance = true
            replication.send = ['Velocity']\nreplication_lod = true";
        let catalog = || Catalog::new().config_toml("walker", walker);
        let sim = cast::builder(catalog(), NetMode::Server).threads(threads).build().unwrap();
        let mut net = Network::serving(sim);
        net.join(cast::simulation(catalog(), NetMode::Client));
        for i in 0..200 {
            let walker = net.spawn("walker", (i % 20) as f32, (i / 20) as f32);
            net.world().insert(walker, mass_gameplay::MoveTarget::to(Vec2::ZERO)).unwrap();
        }
        net.run(1.0);
        assert_eq!(net.players[0].held().len(), 200);
        net.players.remove(0).down.log
    };
    assert_eq!(messages(1), messages(4));
}
