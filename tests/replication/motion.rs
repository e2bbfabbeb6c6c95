//! What a client shows between updates.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Scale, Tilt, Velocity};

use crate::cast;
use crate::network::{DT, Network, Weather};

/// The speeds that the client shows, frame by frame, of an entity that goes 3 m/s.
fn speeds(distance: f32, weather: Weather) -> Vec<f32> {
    let mut net = Network::town("");
    net.weather = weather;
    let cart = net.spawn("cart", distance, -8.0);
    let mut places = Vec::new();
    net.run_with(6.0, |net| {
        cast::shift(net.world(), cart, Vec3::Y * 3.0 * DT);
        places.extend(net.players[0].get::<Transform>(cart).map(|it| it.position.y));
        let behind = places.last().map_or(0.0, |y| cast::position(net.world(), cart).y - y);
        assert!((0.0..3.0).contains(&behind), "{behind} m behind");
    });
    places[places.len() - 90..].windows(2).map(|pair| (pair[1] - pair[0]) / DT).collect()
}

#[test]
fn motion_is_even_between_updates_at_every_level() {
    for distance in [0.0, 15.0, 60.0] {
        let speeds = speeds(distance, Weather::default());
        assert!(speeds.iter().all(|it| (2.4..3.6).contains(it)), "at {distance} m: {speeds:?}");
    }
}

#[test]
fn motion_neither_runs_backwards_nor_leaps_on_a_bad_network() {
    let speeds = speeds(15.0, crate::network::BAD);
    assert!(speeds.iter().all(|it| (0.0..9.0).contains(it)), "{speeds:?}");
    assert!(speeds.iter().filter(|&&it| it == 0.0).count() < 20, "{speeds:?}");
}

#[test]
fn a_near_entity_sets_out_promptly_however_rarely_far_ones_are_sent() {
    let cart = "replication.intervals = [0.05, 0.2, 2]\nreplication_lod = true";
    for rest in [1.0, 3.0, 6.0] {
        let mut net = Network::of(|| Catalog::new().config_toml("cart", cart));
        let cart = net.spawn("cart", 0.0, -3.0);
        net.run(rest);
        let mut last = -3.0;
        net.run_with(2.0, |net| {
            let shown = net.players[0].get::<Transform>(cart).unwrap().position.y;
            let behind = cast::position(net.world(), cart).y - shown;
            assert!(behind < 1.0, "{behind} m behind after {rest} s of rest");
            let speed = (shown - std::mem::replace(&mut last, shown)) / DT;
            assert!((0.0..6.0).contains(&speed), "{speed} m/s after {rest} s of rest");
            cast::shift(net.world(), cart, Vec3::Y * 3.0 * DT);
        });
    }
}

#[test]
fn a_teleport_is_a_jump() {
    let mut net = Network::town("");
    let cart = net.spawn("cart", 0.0, 0.0);
    net.run(0.5);
    cast::shift(net.world(), cart, Vec3::X * 50.0);
    net.run_with(0.5, |net| {
        assert!([0.0, 50.0].contains(&net.players[0].get::<Transform>(cart).unwrap().position.x));
    });
    net.assert_in_step("");
}

#[test]
fn poses_arrive_to_the_stated_precision() {
    for precision in [0.001, 0.01, 0.5] {
        let mut net = Network::serving(cast::simulation(cast::town(""), NetMode::Server));
        net.server.set_precision(precision).unwrap();
        net.join(cast::simulation(cast::town(""), NetMode::Client)).look_from(-900.0, 900.0);
        let mut dice = Random::new(3);
        let mut place = |_| {
            let offset = Vec3::from_array([(); 3].map(|()| dice.range(-40.0..40.0)));
            Transform::at(Vec3::new(-900.0, 900.0, 0.0) + offset).turned(dice.range(0.0..360.0))
        };
        let places: Vec<_> = (0..100).map(&mut place).collect();
        let carts = Spawn::of("cart").at(net.world(), &places).unwrap();
        net.run(0.5);
        let mut worst = 0.0_f32;
        for (cart, place) in carts.into_iter().zip(places) {
            let shown = net.players[0].get::<Transform>(cart).unwrap();
            worst = worst.max((shown.position - place.position).abs().max_element());
            assert!(shown.forward.angle_to(place.forward).abs().to_degrees() < 0.75);
        }
        assert!((0.4..0.57).contains(&(worst / precision)), "{worst} m at {precision}");
    }
}

#[test]
fn the_client_does_not_steer_a_copy_and_gives_it_the_velocity_shown() {
    let walker = "movement.speed = 1.5\nsteering = true\navoidance = true
        replication.send = ['MoveTarget']\nreplication_lod = true";
    let mut net = Network::of(|| Catalog::new().config_toml("walker", walker));
    let walker = net.spawn("walker", 0.0, 0.0);
    net.world().insert(walker, MoveTarget::to(Vec2::X * 50.0)).unwrap();
    net.run(4.0);
    assert!(net.players[0].get::<Velocity>(walker).unwrap().0.distance(Vec2::X * 1.5) < 0.4);
    assert!(net.players[0].get::<MoveTarget>(walker).unwrap().is_moving());

    let player = &mut net.players[0];
    let before = *player.get::<Transform>(walker).unwrap();
    player.sim.tick(DT).unwrap();
    assert_eq!(player.get(walker), Some(&before));
}

#[test]
fn tilt_and_scale_are_sent_unasked_and_the_tilt_turns_evenly() {
    let cart =
        "replication.intervals = [0.2, 0.2, 0.2]\nreplication_lod = true\norientation = true";
    let mut net = Network::of(|| Catalog::new().config_toml("cart", cart));
    let (cart, mut pitch, mut shown) = (net.spawn("cart", 0.0, -3.0), 0.0, Vec::new());
    net.world().insert(cart, Scale(Vec3::new(1.0, 2.0, 3.0))).unwrap();
    net.run_with(4.0, |net| {
        pitch += 15.0 * DT;
        net.world().insert(cart, Tilt::new(pitch, 5.0)).unwrap();
        shown.extend(net.players[0].get::<Tilt>(cart).map(|it| it.pitch()));
    });
    let rates: Vec<f32> =
        shown[shown.len() - 40..].windows(2).map(|it| (it[1] - it[0]) / DT).collect();
    assert!(rates.iter().all(|it| (10.0..20.0).contains(it)), "{rates:?}");
    net.run(1.5);
    assert_eq!(net.players[0].get(cart), Some(&Tilt::new(pitch, 5.0)));
    assert_eq!(net.players[0].get(cart), Some(&Scale(Vec3::new(1.0, 2.0, 3.0))));
}
