//! How much is sent, how often, and who goes first.

use mass::prelude::*;
use mass_gameplay::limits;
use mass_gameplay::prelude::*;

use crate::cast::{self, Label};
use crate::network::{DT, Network};

fn walk(net: &mut Network) {
    cast::shift_all(net.world(), Vec3::Z * DT / 4.0);
}

/// With the transport's share of each message.
fn spent(net: &Network) -> usize {
    net.players[0].down.log.iter().map(|message| message.len() + 32).sum()
}

#[test]
fn nothing_is_sent_of_what_has_not_changed() {
    let mut net = Network::town("");
    let person = net.spawn("person", 1.0, 0.0);
    net.world().insert(person, Label("x".repeat(500))).unwrap();
    net.run(0.5);
    let before = spent(&net);
    net.run_with(2.0, |net| net.world().get_mut::<Label>(person).unwrap().0 = "x".repeat(500));
    assert_eq!(spent(&net), before);

    net.players[0].down.log.clear();
    net.run_with(1.0, walk);
    let sizes: Vec<_> = net.players[0].down.log.iter().map(Vec::len).collect();
    assert!(!sizes.is_empty() && sizes.iter().all(|&size| size < 20), "{sizes:?}");
}

#[test]
fn each_level_is_updated_at_its_own_rate() {
    for (x, expected) in [(5.0, 60), (20.0, 30), (50.0, 12)] {
        let mut net = Network::town("");
        net.spawn("cart", x, 0.0);
        net.run(1.0);
        let before = net.players[0].client.stats().updates;
        net.run_with(3.0, |net| cast::shift_all(net.world(), Vec3::Y * DT));
        let updates = net.players[0].client.stats().updates - before;
        assert!(updates.abs_diff(expected) <= 1, "{updates} updates at {x} m");
    }
}

#[test]
fn a_moving_entity_costs_under_eight_bytes_an_update() {
    let mut net = Network::town("");
    (0..500).for_each(|i| _ = net.spawn("person", (i % 25) as f32 - 12.0, (i / 25) as f32 - 10.0));
    net.run(1.0);
    let (bytes, updates) = (spent(&net), net.server.stats().updates);
    net.run_with(1.0, |net| cast::shift_all(net.world(), Vec3::X * DT));
    let updates = net.server.stats().updates - updates;
    assert!(updates >= 5000 && spent(&net) - bytes < 8 * updates as usize);
    assert!(net.players[0].down.log.iter().all(|it| it.len() <= limits::MESSAGE_BYTES));
}

#[test]
fn under_a_tight_budget_the_near_come_first_and_none_starves() {
    let mut net = Network::town("");
    net.server.set_budget(2000).unwrap();
    // Spawned from far to near, so that the order of slots does not help.
    let mut all: Vec<_> = (0..300).rev().map(|i| net.spawn("cart", i as f32 * 0.3, 0.0)).collect();
    all.reverse();
    while net.players[0].held().is_empty() {
        net.step();
    }
    let first = net.players[0].held();
    assert!(first.len() < 100);
    assert_eq!(first, all[..first.len()].iter().copied().collect());

    let mut ages = [0.0; 2];
    net.run_with(10.0, walk);
    let before = spent(&net);
    net.run_with(10.0, |net| {
        walk(net);
        let age = |it| {
            4.0 * (cast::position(net.sim.world(), it).z
                - net.players[0].get::<Transform>(it).unwrap().position.z)
        };
        assert!(all.iter().all(|&it| age(it) < 6.0));
        ages = [ages[0] + age(all[0]), ages[1] + age(all[299])];
    });
    assert!(2.0 * ages[0] < ages[1], "{ages:?}");
    let spent = spent(&net) - before;
    assert!((19_000..=20_500).contains(&spent), "{spent} bytes");
}

#[test]
fn a_large_record_is_not_starved_by_small_ones() {
    let mut net = Network::town("");
    net.server.set_budget(1000).unwrap();
    (0..50).for_each(|_| _ = net.spawn("cart", 1.0, 0.0));
    let far = net.spawn("person", 30.0, 0.0);
    net.world().insert(far, Label("x".repeat(1000))).unwrap();
    net.run_with(8.0, walk);
    assert_eq!(net.players[0].get::<Label>(far).map(|it| it.0.len()), Some(1000));
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let Network { mut server, sim, mut players, .. } = Network::town("");
    assert!(server.set_budget(99).is_err());
    for bad in [-1.0, f32::NAN] {
        assert!(server.set_precision(bad).is_err() && server.set_timeout(bad).is_err());
        assert!(server.update(sim.world(), bad, |_, _, _| panic!()).is_err());
        assert!(players[0].client.update(&mut World::new(), bad, |_, _| panic!()).is_err());
    }
}
