//! An entity that a client moves by its inputs.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ClientId, ClientInput, ServerEvent};
use serde::{Deserialize, Serialize};

use crate::cast::{self, Health};
use crate::messages::talking;
use crate::network::{DT, Network, Weather};

/// 150 ms there and back, besides the frames.
const FAR: Weather = Weather { loss: 0.05, delay: 0.07, jitter: 0.01, outage: false };

/// Each step costs health, and the healthier walk faster. So a prediction needs the sent values too.
#[derive(Serialize, Deserialize)]
pub struct Walk(pub Vec2);

fn step(health: &mut Health, way: Vec2, dt: f32) -> Vec3 {
    health.0 = health.0.saturating_sub(u32::from(way != Vec2::ZERO));
    way.normalize_or_zero().extend(0.0) * (2.0 + health.0 as f32 / 25.0) * dt
}

impl ClientInput for Walk {
    fn apply(&self, world: &mut World, entity: Entity, dt: f32) {
        if let Some((at, health)) =
            world.query_mut::<(&mut Transform, &mut Health)>().get_mut(entity)
        {
            at.position += step(health, self.0, dt);
        }
    }
}

fn catalog() -> Catalog {
    talking(cast::town("")).input::<Walk>()
}

/// The entity is far outside the client's own bubble.
pub fn owning() -> (Network, Entity) {
    let mut net = Network::of(catalog);
    let hero = net.spawn("person", 3000.0, 0.0);
    net.run(0.2);
    net.server.set_owned(net.sim.world(), ClientId(0), Some(hero)).unwrap();
    net.run(0.3);
    assert_eq!(net.players[0].client.owned(), Some(net.players[0].copy(hero).unwrap()));
    (net, hero)
}

/// Returns where the entity is shown.
fn walk(net: &mut Network, nth: usize, way: Vec2) -> Vec3 {
    let player = &mut net.players[nth];
    player.client.input(player.sim.world_mut(), Walk(way), DT).unwrap();
    cast::position(player.sim.world(), player.client.owned().unwrap())
}

#[test]
fn an_undisturbed_walk_has_no_delay_and_no_correction() {
    for seed in 0..20 {
        let (mut net, hero) = owning();
        (net.weather, net.dice) = (FAR, Random::new(seed));
        let (mut expected, mut health) = (cast::position(net.sim.world(), hero), Health(100));
        for frame in 0..135 {
            let way = [Vec2::X, Vec2::Y, Vec2::ZERO, -Vec2::ONE][frame / 10 % 4];
            expected += step(&mut health, way, DT);
            assert_eq!(walk(&mut net, 0, way), expected, "seed {seed}, frame {frame}");
            net.step();
            assert_eq!(
                (net.players[0].get::<Transform>(hero).unwrap().position, net.players[0].get(hero)),
                (expected, Some(&health))
            );
        }
        assert_ne!(cast::position(net.sim.world(), hero), expected);
        net.run(1.0);
        assert_eq!(cast::position(net.sim.world(), hero), expected);
    }
}

#[test]
fn a_push_on_the_server_is_shown_smoothly_and_a_jump_at_once() {
    let (mut net, hero) = owning();
    net.weather = FAR;
    for (push, most) in [(1.0, 0.0..0.3), (50.0, 49.9..50.1)] {
        cast::shift(net.world(), hero, Vec3::Y * push);
        let path = Vec::from_iter((0..60).map(|_| (walk(&mut net, 0, Vec2::X).y, net.step()).0));
        let largest = path.windows(2).map(|it| it[1] - it[0]).fold(0.0, f32::max);
        assert!(most.contains(&largest) && (path[59] - path[0] - push).abs() < 1e-3, "{path:?}");
    }
    assert_eq!(net.players[0].client.correction(), Vec3::ZERO);
}

#[test]
fn a_client_cannot_walk_faster_than_the_clock() {
    let (mut net, hero) = owning();
    net.world().insert(hero, Health(0)).unwrap();
    net.run_with(5.0, |net| (0..4).for_each(|_| _ = walk(net, 0, Vec2::Y)));
    let metres = cast::position(net.sim.world(), hero).y;
    assert!((10.0..12.2).contains(&metres) && net.server.stats().throttled > 300, "{metres}");
    net.run(2.0);
    net.assert_in_step("");
}

#[test]
fn an_entity_changes_hands_and_its_former_owner_follows_it_again() {
    let (mut net, hero) = owning();
    net.join(cast::simulation(catalog(), NetMode::Client));
    net.players[0].look_from(3000.0, 0.0);
    net.weather = FAR;
    net.run(2.0);
    // These never reach the server in time, so the health that they cost must come back.
    (0..5).for_each(|_| _ = walk(&mut net, 0, Vec2::X));
    net.server.set_owned(net.sim.world(), ClientId(1), Some(hero)).unwrap();
    net.run(2.0);
    assert_eq!((net.players[0].client.owned(), net.server.owned(ClientId(0))), (None, None));
    assert_eq!(net.players[0].get(hero), Some(&Health(100)));
    net.run_with(1.0, |net| _ = walk(net, 1, Vec2::Y));
    net.run(2.0);
    assert!(cast::position(net.sim.world(), hero).y > 4.0);
    net.assert_in_step("");

    net.server.disconnect(ClientId(1));
    net.server.set_owned(net.sim.world(), ClientId(0), Some(hero)).unwrap();
    net.run(1.0);
    assert!(
        matches!(net.events.last(), Some(ServerEvent::Left { owned, .. }) if *owned == Some(hero))
    );
    net.world().despawn(hero).unwrap();
    net.run(1.0);
    assert_eq!((net.players[0].client.owned(), net.server.owned(ClientId(0))), (None, None));
    let error = net.server.set_owned(net.sim.world(), ClientId(0), Some(hero)).unwrap_err();
    assert!(error.to_string().contains("is not alive"));
}

#[test]
fn a_server_sends_the_same_bytes_on_any_number_of_threads() {
    let logs = [1, 3].map(|threads| {
        let catalog = || cast::town("max_counts = { high = 5, medium = 10, low = 20 }");
        let mut net = Network::serving(
            cast::builder(catalog(), NetMode::Server).threads(threads).build().unwrap(),
        );
        (0..1500).for_each(|nth| {
            _ = net.spawn(["person", "cart"][nth % 2], (nth % 40) as f32, (nth / 40) as f32)
        });
        (0..5).for_each(|nth| {
            net.join(cast::simulation(catalog(), NetMode::Client)).look_from(7.3 * nth as f32, 9.1)
        });
        net.run_with(1.0, |net| cast::shift_all(net.world(), Vec3::X * 0.2));
        assert_eq!(net.bubble(4).len(), 35);
        Vec::from_iter(net.players.into_iter().map(|it| it.down.log))
    });
    assert!(logs[0] == logs[1]);
}
