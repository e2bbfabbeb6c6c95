//! Fragments, tags and handles on their way to a client.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{NetId, ServerEvent, limits};
use serde::{Deserialize, Serialize};

use crate::cast::{self, Armed, Health, Label, Order, Orders, Secret};
use crate::network::Network;

#[test]
fn listed_types_come_change_and_go_and_others_stay_at_home() {
    let mut net = Network::town("");
    let [person, cart] = ["person", "cart"].map(|config| net.spawn(config, 1.0, 0.0));
    net.world().insert(person, (Health(5), Secret(42), Armed)).unwrap();
    net.world().insert(cart, Health(5)).unwrap();
    net.run(0.3);
    assert_eq!(net.players[0].get(person), Some(&Health(5)));
    assert_eq!(net.players[0].get(person), Some(&Secret(1)));
    assert_eq!(net.players[0].get::<Health>(cart), None);
    assert_eq!(net.players[0].get::<NetId>(person), net.sim.world().get(person));

    net.world().despawn(cart).unwrap();
    net.assert_in_step_after(|world| world.insert(person, Label("Zoë".into())));
    net.assert_in_step_after(|world| world.remove::<(Health, Armed)>(person));
    net.assert_in_step_after(|world| world.insert(person, (Health(6), Armed)));
}

impl Network {
    #[track_caller]
    fn assert_in_step_after(&mut self, change: impl FnOnce(&mut World) -> Result<(), mass::Error>) {
        change(self.world()).unwrap();
        self.run(0.2);
        self.assert_in_step("");
    }
}

#[derive(Subsystem, Default)]
struct Seen {
    added: Vec<(NetId, u32, f32)>,
    removed: usize,
    frames: usize,
}

#[observer(manual, add = Health)]
fn note_arrival(id: &NetId, health: &Health, at: &Transform, seen: &mut Seen) {
    seen.added.push((*id, health.0, at.position.x));
}

#[observer(manual, remove = Health)]
fn note_departure(_: Entity, seen: &mut Seen) {
    seen.removed += 1;
}

#[processor(manual, flags = Client)]
fn draw(_: &Health, seen: &mut Seen) {
    seen.frames += 1;
}

#[test]
fn observers_run_once_with_the_servers_values_and_client_processors_run() {
    let build = |mode| {
        let builder = cast::builder(cast::town(""), mode).subsystem(Seen::default());
        builder.add::<note_arrival>().add::<note_departure>().add::<draw>().build().unwrap()
    };
    let mut net = Network::serving(build(NetMode::Server));
    // The record of its arrival is repeated until the acknowledgement is back.
    net.weather.delay = 0.2;
    net.join(build(NetMode::Client));
    let person = net.spawn("person", 2.0, 0.0);
    net.world().insert(person, Health(3)).unwrap();
    net.run(1.5);
    net.world().insert(person, Health(2)).unwrap();
    net.run(0.5);
    net.world().despawn(person).unwrap();
    net.run(0.5);

    let seen = net.players[0].sim.world().subsystem::<Seen>().unwrap();
    assert_eq!((&seen.added[..], seen.removed), (&[(NetId::of(person), 3, 2.0)][..], 1));
    assert!(seen.frames > 30);
    assert_eq!(net.sim.world().subsystem::<Seen>().unwrap().frames, 0);
}

#[test]
fn a_handle_is_the_clients_own_while_its_entity_is_in_the_bubble_and_else_dead() {
    let mut net = Network::town("");
    // The server's handles name living entities of the client's own.
    let own = net.players[0].sim.world_mut().spawn_batch((0..9).map(|_| Secret(0)));
    let [follower, near, far, dead] = [0.0, 1.0, 500.0, 2.0].map(|x| net.spawn("person", x, 0.0));
    net.world().despawn(dead).unwrap();
    let heir = net.spawn("person", 3.0, 0.0);
    assert_eq!(
        (heir.index(), own.iter().any(|it| it.index() == near.index())),
        (dead.index(), true)
    );
    let orders = [near, far, dead, follower].map(|leader| Order::Follow { leader });
    let orders = [&orders[..], &[Order::Wait(near.to_bits())]].concat();
    net.world().insert(follower, Orders(orders)).unwrap();

    let leaders = |net: &mut Network| -> Vec<Option<Entity>> {
        net.run(0.6);
        let (world, orders) = (net.players[0].sim.world(), net.players[0].get::<Orders>(follower));
        assert_eq!(orders.unwrap().0[4], Order::Wait(near.to_bits()));
        let leader = |order: &Order| match *order {
            Order::Follow { leader } if world.contains(leader) => {
                Some(world.get::<NetId>(leader).unwrap().on_server().unwrap())
            }
            _ => None,
        };
        orders.unwrap().0[..4].iter().map(leader).collect()
    };
    assert_eq!(leaders(&mut net), [Some(near), None, None, Some(follower)]);
    cast::shift(net.world(), far, Vec3::X * -495.0);
    cast::shift(net.world(), near, Vec3::X * 495.0);
    assert_eq!(leaders(&mut net), [None, Some(far), None, Some(follower)]);
    cast::shift(net.world(), near, Vec3::X * -495.0);
    assert_eq!(leaders(&mut net), [Some(near), Some(far), None, Some(follower)]);
}

#[processor(manual, parallel)]
fn wound(entity: Entity, health: &mut Health, time: &Time, commands: &mut Commands) {
    if time.frame() == 31 {
        health.0 = entity.index();
        commands.insert(entity, Label::default());
    }
}

#[test]
fn a_parallel_write_is_sent_though_the_entity_changes_chunk_between_two_looks() {
    let sim = cast::builder(cast::town(""), NetMode::Server).threads(2).add::<wound>();
    let mut net = Network::serving(sim.build().unwrap());
    net.join(cast::simulation(cast::town(""), NetMode::Client));
    let all: Vec<_> = (0..200).map(|_| net.spawn("person", 80.0, 0.0)).collect();
    net.run(1.5);
    assert!(all.iter().all(|it| net.players[0].get(*it) == Some(&Health(it.index()))));
}

#[test]
fn a_value_past_the_limit_is_reported_once_and_holds_nothing_up() {
    let mut net = Network::town("");
    let person = net.spawn("person", 0.0, 0.0);
    net.assert_in_step_after(|world| {
        world.insert(person, Label("x".repeat(limits::SENT_BYTES - 4)))
    });
    net.world().insert(person, (Label("y".repeat(limits::SENT_BYTES)), Health(1))).unwrap();
    net.run(1.0);
    assert_eq!(net.players[0].get(person), Some(&Health(1)));
    assert!(net.players[0].get::<Label>(person).unwrap().0.starts_with('x'));
    let [ServerEvent::Joined { .. }, ServerEvent::Unsendable { entity, reason, .. }] =
        &net.events[..]
    else {
        panic!("{:?}", net.events)
    };
    assert_eq!(*entity, person);
    assert_eq!(reason, "`Label` brings its values to 1028 bytes; the limit is 1024");
}

#[derive(Fragment, Clone, Serialize, Deserialize)]
#[mass(replicated)]
enum Nest {
    End,
    In(Box<Nest>),
}

#[test]
fn a_value_that_nests_too_deep_is_neither_sent_nor_read() {
    let config = "replication.send = ['Nest']\nreplication_lod = true";
    let mut net = Network::of(|| Catalog::new().config_toml("doll", config));
    let doll = net.spawn("doll", 0.0, 0.0);
    let nest = (0..200).fold(Nest::End, |it, _| Nest::In(Box::new(it)));
    let mut bytes = Vec::new();
    mass::ValueRef::new(&nest).encode(&mut bytes).unwrap();
    assert!(mass::Value::decode(mass::TypeInfo::of::<Nest>(), &bytes, |it| it).is_err());
    net.world().insert(doll, nest).unwrap();
    net.run(0.5);
    assert_eq!(net.players[0].held(), [doll].into());
    assert!(net.events[1].to_string().contains("`Nest` cannot be decoded"), "{:?}", net.events);
}

#[test]
fn a_copy_that_the_game_has_despawned_harms_nothing() {
    let mut net = Network::town("");
    let person = net.spawn("person", 0.0, 0.0);
    net.run(0.3);
    net.players[0].sim.world_mut().clear();
    net.world().insert(person, Health(1)).unwrap();
    net.run_with(0.3, |net| cast::shift_all(net.world(), Vec3::X));
    assert_eq!((net.players[0].held().len(), &net.players[0].error), (0, &None));
}

#[test]
fn a_loaded_server_serves_what_was_saved() {
    let mut saved = cast::simulation(cast::town(""), NetMode::Server);
    let person = cast::spawn(saved.world_mut(), "person", 1.0, 0.0);
    saved.world_mut().insert(person, Health(8)).unwrap();
    let mut net = Network::town("");
    net.sim.load_bytes(&saved.to_bytes(mass::SnapshotFormat::Json).unwrap()).unwrap();
    net.run(0.3);
    assert_eq!(net.players[0].get(person), Some(&Health(8)));
}

#[test]
fn a_toggle_is_sent_and_filters_as_any_tag() {
    #[derive(Tag)]
    #[mass(toggle, replicated)]
    struct Crouching;
    #[derive(Tag)]
    #[mass(toggle)]
    struct Spotted;
    let spy = "replication.send = ['Crouching']\nreplication_lod.filter = 'Spotted'";
    let mut net = Network::of(|| Catalog::new().tag::<Spotted>().config_toml("spy", spy));
    let all = [1.0, 2.0, 3.0].map(|x| net.spawn("spy", x, 0.0));
    net.world().tag_batch::<Spotted>(&[all[0], all[2]]).unwrap();
    for crouching in [all[2], all[0]] {
        net.world().remove_batch::<Crouching>(&all).unwrap();
        net.world().insert(crouching, Crouching).unwrap();
        net.run(0.5);
        assert_eq!(net.players[0].held(), [all[0], all[2]].into());
        let seen = net.players[0].sim.world().query::<&NetId>().filtered::<With<Crouching>>();
        assert!(seen.iter().eq(net.sim.world().get::<NetId>(crouching)));
    }
}
