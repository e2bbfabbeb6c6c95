//! Who is in a client's bubble, and at which level.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ClientId, Frustum, Level, Viewer, Viewers, limits};

use crate::cast::{self, Armed};
use crate::network::Network;

fn levels<const N: usize>(net: &Network, nth: usize, entities: [Entity; N]) -> [Level; N] {
    let level = |entity| net.server.bubble(net.players[nth].id).find(|it| it.0 == entity);
    entities.map(|entity| level(entity).map_or(Level::Off, |it| it.1))
}

#[test]
fn each_client_has_its_own_counts_and_a_full_level_passes_the_rest_down() {
    use Level::{High, Low, Medium, Off};
    let lod = "max_counts = { high = 1, medium = 1, low = 2 }";
    let mut net = Network::town(lod);
    net.join(cast::simulation(cast::town(lod), NetMode::Client)).look_from(6.0, 0.0);
    let row = [1.0, 2.0, 3.0, 4.0, 5.0]
        .map(|x| net.spawn(if x < 3.0 { "cart" } else { "person" }, x, 0.0));
    net.run(0.5);
    assert_eq!(levels(&net, 0, row), [High, Medium, Low, Low, Off]);
    assert_eq!(levels(&net, 1, row), [Off, Low, Low, Medium, High]);
    net.assert_in_step("");
}

#[test]
fn far_entities_take_the_places_of_a_dense_crowd_that_has_gone() {
    let mut net = Network::town("max_counts = { high = 2, medium = 0, low = 1 }");
    let near = [1.0, 2.0, 3.0].map(|x| net.spawn("cart", x, 0.0));
    let far = net.spawn("cart", -70.0, -70.0);
    net.run(1.0);
    assert_eq!(net.bubble(0), near.into());
    net.world().despawn_batch(&near);
    net.run(0.3);
    assert_eq!(net.players[0].held(), [far].into());
}

#[test]
fn an_entity_leaves_past_the_hysteresis_and_returns_with_its_id() {
    let mut net = Network::town("");
    let cart = net.spawn("cart", 99.0, 0.0);
    let mut held_after = |metres| {
        cast::shift(net.world(), cart, Vec3::X * metres);
        net.run(0.6);
        net.players[0].copy(cart)
    };
    let first = held_after(0.0).unwrap();
    assert_eq!(held_after(9.0), Some(first));
    assert_eq!(held_after(3.0), None);
    assert_eq!(held_after(-9.0), None);
    assert!(held_after(-3.0).is_some_and(|again| again != first));
}

#[test]
fn a_frustum_and_a_filter_tag_count() {
    let lod = "distances = [0, 1, 2, 5], seen_distances = [0, 10, 20, 50], filter = 'Armed'";
    let mut net = Network::town(lod);
    let [ahead, behind, unarmed] = [30.0, -30.0, 31.0].map(|x| net.spawn("person", x, 0.0));
    net.world().tag_batch::<Armed>(&[ahead, behind]).unwrap();
    let viewer = Viewer::at(Vec3::ZERO).seeing(Frustum::new(Vec3::X, 90.0, 60.0).unwrap());
    net.players[0].client.set_viewer(viewer).unwrap();
    net.run(0.5);
    assert_eq!(levels(&net, 0, [ahead, behind, unarmed]), [Level::Low, Level::Off, Level::Off]);

    // 1.4 m outside the frustum is past its margin, and within its hysteresis.
    for (sideways, expected) in [(32.0, Level::Low), (2.0, Level::Off), (-2.0, Level::Off)] {
        cast::shift(net.world(), ahead, Vec3::Y * sideways);
        net.run(0.5);
        assert_eq!(levels(&net, 0, [ahead]), [expected]);
    }
}

#[test]
fn the_server_can_override_a_viewer_which_touches_nothing_in_its_world() {
    let mut net = Network::town("");
    let [here, there] = [0.0, 4096.0].map(|x| net.spawn("cart", x, 0.0));
    let id = net.players[0].id;
    net.server.override_viewer(id, Some(Viewer::at(Vec3::X * 4100.0))).unwrap();
    net.run(0.5);
    assert_eq!(net.players[0].held(), [there].into());
    net.server.override_viewer(id, None).unwrap();
    net.run(0.5);
    assert_eq!(net.players[0].held(), [here].into());
    assert_eq!(net.world().subsystem::<Viewers>().unwrap().iter().count(), 0);

    let unknown = net.server.override_viewer(ClientId(9), None).unwrap_err();
    assert_eq!(unknown.to_string(), "client 9 is not connected");
    for x in [f32::NAN, f32::INFINITY, limits::VIEWER_METRES * 1.01] {
        assert!(net.server.override_viewer(id, Some(Viewer::at(Vec3::X * x))).is_err());
        assert!(net.players[0].client.set_viewer(Viewer::at(Vec3::X * x)).is_err());
    }
}

#[test]
fn an_override_at_joining_hides_all_that_the_client_has_asked_for() {
    let mut net = Network::town("");
    let [_, there] = [0.0, 4096.0].map(|x| net.spawn("cart", x, 0.0));
    net.run_with(0.5, |net| {
        for id in net.server.clients().collect::<Vec<_>>() {
            net.server.override_viewer(id, Some(Viewer::at(Vec3::X * 4100.0))).unwrap();
        }
        assert!(net.players[0].held().iter().all(|&it| it == there));
    });
    assert_eq!(net.players[0].held(), [there].into());
}

#[test]
fn more_clients_than_one_search_holds_each_get_their_own() {
    let lod = "distances = [0, 1, 2, 3], off_interval = 0";
    let mut net = Network::town(lod);
    let carts: Vec<_> = (0..70).map(|i| net.spawn("cart", i as f32 * -10.0, 0.0)).collect();
    for i in 1..70 {
        net.join(cast::simulation(cast::town(lod), NetMode::Client))
            .look_from(i as f32 * -10.0, 1.0);
    }
    net.run(0.2);
    for (player, cart) in net.players.iter().zip(carts) {
        assert_eq!(player.held(), [cart].into());
    }
}

#[test]
fn an_entity_that_is_nowhere_is_removed() {
    let mut net = Network::town("");
    let [lost, sound] = [1.0, 2.0].map(|x| net.spawn("cart", x, 0.0));
    net.run(0.5);
    cast::shift(net.world(), lost, Vec3::NAN);
    net.run(0.5);
    assert_eq!(net.players[0].held(), [sound].into());
}

#[test]
fn a_silent_client_fills_its_table_and_no_more() {
    let mut net = Network::town("off_interval = 0");
    net.server.set_budget(u32::MAX).unwrap();
    net.run(0.2);
    net.weather.outage = true;
    let mut taken = 0;
    for _ in 0..30 {
        net.world().clear();
        Spawn::of("cart").many(net.world(), 2000).unwrap();
        net.step();
        taken += net.bubble(0).len();
    }
    assert_eq!(taken, limits::BUBBLE);
    net.weather.outage = false;
    net.run(1.0);
    assert_eq!(net.players[0].held().len(), 2000);
}
