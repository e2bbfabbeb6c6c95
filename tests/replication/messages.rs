//! A game's own messages, and the signals that reach clients.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ClientId, Delivery, NetError, ServerEvent, limits};
use serde::{Deserialize, Serialize};

use crate::bad_messages::mutate;
use crate::cast::{self, Order};
use crate::network::{BAD, Network};
use crate::ownership::{Walk, owning};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Chat(u32, String);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Ping(u32);

#[derive(Signal, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hit(Option<Entity>, String);

/// What a client's processors have seen happen to living entities.
#[derive(Subsystem, Default)]
struct Seen(Vec<Entity>);

#[processor(manual, on = Hit, flags = Client)]
fn see(entity: Entity, hits: Received<Hit>, seen: &mut Seen) {
    seen.0.extend(hits.iter().map(|_| entity));
}

pub fn talking(catalog: Catalog) -> Catalog {
    let catalog = catalog.message::<Chat>(Delivery::Reliable).message::<Ping>(Delivery::Unreliable);
    catalog.message::<Order>(Delivery::Reliable).replicated_signal::<Hit>(Delivery::Reliable)
}

fn two_players() -> Network {
    let mut net = Network::serving(cast::simulation(talking(cast::town("")), NetMode::Server));
    for _ in 0..2 {
        let builder = cast::builder(talking(cast::town("")), NetMode::Client);
        net.join(builder.subsystem(Seen::default()).add::<see>().build().unwrap());
    }
    net.run(0.3);
    net
}

fn send<M: Serialize + 'static>(
    net: &mut Network,
    nth: usize,
    message: &M,
) -> Result<(), NetError> {
    let player = &mut net.players[nth];
    player.client.send(player.sim.world(), message)
}

#[test]
fn reliable_messages_come_once_and_in_order_and_others_at_most_once() {
    let mut net = two_players();
    net.weather = BAD;
    for nth in 0..60 {
        send(&mut net, nth as usize % 2, &Chat(nth, "Zoë".into())).unwrap();
        send(&mut net, 0, &Ping(nth)).unwrap();
        net.server.broadcast(&Chat(nth, "x".repeat(500))).unwrap();
        net.server.send(ClientId(1), &Ping(nth)).unwrap();
        net.step();
    }
    net.run(10.0);
    let chats = net.server.messages::<Chat>().unwrap();
    for client in 0..2 {
        let own = chats.iter().filter(|it| it.0 == ClientId(client)).map(|it| it.1.0);
        assert_eq!(Vec::from_iter(own), Vec::from_iter((client as u32..60).step_by(2)));
        let heard = net.players[client as usize].client.messages::<Chat>().unwrap();
        assert_eq!(Vec::from_iter(heard.iter().map(|it| it.0)), Vec::from_iter(0..60));
    }
    let up = Vec::from_iter(net.server.messages::<Ping>().unwrap().into_iter().map(|it| it.1.0));
    let down = Vec::from_iter(
        net.players[1].client.messages::<Ping>().unwrap().into_iter().map(|it| it.0),
    );
    for pings in [up, down] {
        let distinct = std::collections::BTreeSet::from_iter(&pings).len();
        assert!(distinct == pings.len() && (30..60).contains(&distinct), "{pings:?}");
    }
    assert_eq!(net.players[0].client.messages::<Ping>().unwrap(), []);
    assert_eq!(net.server.messages::<Chat>().unwrap(), []);
}

#[test]
fn handles_are_translated_both_ways_and_unknown_ones_are_dead() {
    let mut net = two_players();
    let local = net.players[0].sim.world_mut().spawn(Transform::default());
    let [near, far] = [1.0, 9000.0].map(|x| net.spawn("person", x, 0.0));
    net.run(1.0);
    let copy = net.players[0].copy(near).unwrap();
    assert_ne!(copy, near);
    for (ours, theirs) in [(near, copy), (far, local)] {
        net.server.send(ClientId(0), &Order::Follow { leader: ours }).unwrap();
        send(&mut net, 0, &Order::Follow { leader: theirs }).unwrap();
    }
    net.run(0.2);
    let alive = |world: &World, order: &Order| match *order {
        Order::Follow { leader } => world.contains(leader).then_some(leader),
        Order::Wait(_) => unreachable!(),
    };
    let (up, down) = (net.server.messages().unwrap(), net.players[0].client.messages().unwrap());
    assert_eq!(
        Vec::from_iter(up.iter().map(|it| alive(net.sim.world(), &it.1))),
        [Some(near), None]
    );
    assert_eq!(
        Vec::from_iter(down.iter().map(|it| alive(net.players[0].sim.world(), it))),
        [Some(copy), None]
    );
}

#[test]
fn a_client_that_floods_is_held_to_its_budget_and_loses_nothing_reliable() {
    let mut net = two_players();
    net.server.set_upload_budget(2000).unwrap();
    net.step();
    (0..100).for_each(|nth| send(&mut net, 0, &Chat(nth, "x".repeat(86))).unwrap());
    (0..1000).for_each(|nth| send(&mut net, 0, &Ping(nth)).unwrap());
    send(&mut net, 1, &Chat(0, String::new())).unwrap();
    net.run(1.0);
    let (chats, pings) =
        (net.server.messages::<Chat>().unwrap(), net.server.messages::<Ping>().unwrap());
    assert!(chats.iter().any(|it| it.0 == ClientId(1)));
    assert!(
        (3000..=4200).contains(&(chats.len() * 100 + pings.len() * 11)),
        "{} {}",
        chats.len(),
        pings.len()
    );
    assert_eq!(net.server.stats().throttled as usize, 1000 - pings.len());
    net.run(5.0);
    assert_eq!(chats.len() + net.server.messages::<Chat>().unwrap().len(), 101);
}

#[test]
fn what_cannot_be_sent_is_an_error_that_says_why() {
    let mut net = two_players();
    let large = Chat(0, "x".repeat(limits::GAME_MESSAGE_BYTES));
    let expected = "this `Chat` takes 1029 bytes; the limit is 1024";
    assert_eq!(send(&mut net, 0, &large).unwrap_err().to_string(), expected);
    assert_eq!(net.server.broadcast(&large).unwrap_err().to_string(), expected);
    let undeclared = "`u8` is no message of this game; give it to `Catalog::message` on both sides";
    assert_eq!(send(&mut net, 0, &1_u8).unwrap_err().to_string(), undeclared);
    assert_eq!(net.server.messages::<u8>().unwrap_err().to_string(), undeclared);
    assert_eq!(
        net.server.send(ClientId(5), &Ping(0)).unwrap_err().to_string(),
        "client 5 has not joined"
    );

    let full = Chat(0, "x".repeat(1000));
    let refused = (0..2000)
        .position(|_| matches!(net.server.send(ClientId(0), &full), Err(NetError::Backlog)));
    assert!(refused.is_some_and(|it| it > 1000));
    net.server.broadcast(&full).unwrap();
    let person = net.spawn("person", 0.0, 0.0);
    net.world().signal(person, Hit(None, large.1)).unwrap();
    net.step();
    assert!(
        matches!(
            net.events[2..],
            [ServerEvent::Left { client: ClientId(0), .. }, ServerEvent::UnsendableSignal { .. }]
        ),
        "{:?}",
        net.events
    );
}

#[test]
fn a_signal_reaches_those_who_have_its_entity_before_that_dies() {
    for seed in 0..10 {
        let mut net = two_players();
        (net.weather, net.dice) = (BAD, Random::new(seed));
        net.players[1].look_from(9000.0, 0.0);
        let [victim, archer] = [1.0, 2.0].map(|x| net.spawn("person", x, 0.0));
        net.run(3.0);
        let mut readers = Vec::from_iter(
            net.players.iter_mut().map(|it| it.sim.world_mut().signal_reader::<Hit>()),
        );
        let copies = [victim, archer].map(|it| net.players[0].copy(it).unwrap());
        let newcomer = net.spawn("person", 3.0, 0.0);
        while !net.bubble(0).contains(&newcomer) {
            net.step();
        }
        net.world().signal(victim, Hit(Some(archer), "last".into())).unwrap();
        net.world().despawn(victim).unwrap();
        net.world().announce(Hit(None, "all".into()));
        net.world().signal(newcomer, Hit(None, "first".into())).unwrap();
        net.run(5.0);
        let newcomer = net.players[0].copy(newcomer).unwrap();
        assert_eq!(net.players[0].sim.world().subsystem::<Seen>().unwrap().0.len(), 2);
        let mut heard = readers.iter_mut().zip(&mut net.players).map(|(reader, player)| {
            Vec::from_iter(
                reader.read(player.sim.world_mut()).unwrap().iter().map(|it| (it.0, it.1.0)),
            )
        });
        assert_eq!(
            heard.next().unwrap(),
            [(Some(copies[0]), Some(copies[1])), (None, None), (Some(newcomer), None)]
        );
        assert_eq!(heard.next().unwrap(), [(None, None)]);
        drop(heard);
        net.assert_in_step("");
    }
}

#[test]
fn signals_neither_hold_an_entity_in_a_bubble_nor_miss_a_short_lived_one() {
    let mut net = two_players();
    net.weather.delay = 0.1;
    let (burning, spark) = (net.spawn("person", 1.0, 0.0), net.spawn("person", 2.0, 0.0));
    while !net.bubble(0).contains(&spark) {
        net.step();
    }
    net.world().signal(spark, Hit(None, String::new())).unwrap();
    net.world().despawn(spark).unwrap();
    net.run(1.0);
    assert_eq!(net.players[0].sim.world().subsystem::<Seen>().unwrap().0.len(), 1);
    cast::shift(net.world(), burning, Vec3::X * 9000.0);
    net.run_with(2.0, |net| net.world().signal(burning, Hit(None, String::new())).unwrap());
    assert_eq!(net.players[0].copy(burning), None);
}

#[test]
fn corrections_leave_room_for_messages() {
    let (mut net, _) = owning();
    net.server.set_budget(3000).unwrap();
    net.run_with(4.0, |net| {
        let player = &mut net.players[0];
        player.client.input(player.sim.world_mut(), Walk(Vec2::X), crate::network::DT).unwrap();
        if net.sim.world().time().frame() == 100 {
            net.server.broadcast(&Chat(1, String::new())).unwrap();
        }
    });
    assert_eq!(net.players[0].client.messages::<Chat>().unwrap().len(), 1);
}

#[test]
fn no_mutation_of_mail_inputs_or_corrections_makes_either_side_panic() {
    let mut dice = Random::new(3);
    for _ in 0..crate::bad_messages::mutations() / 400 {
        let (mut net, hero) = owning();
        let before = net.server.stats().malformed + net.players[0].client.stats().malformed;
        for nth in 0..40 {
            _ = send(&mut net, 0, &Order::Follow { leader: hero });
            net.server.broadcast(&Chat(nth, "Zoë".into())).unwrap();
            net.world().signal(hero, Hit(Some(hero), String::new())).unwrap();
            let player = &mut net.players[0];
            player.client.input(player.sim.world_mut(), Walk(Vec2::X), 0.03).unwrap();
            let recent = |log: &[Vec<u8>], dice: &mut Random| {
                let own = Vec::from_iter(log.iter().rev().filter(|it| it[0] > 2).take(4));
                let mut bytes = own[dice.below(own.len())].clone();
                // The next number, so that it is not dropped as a repeat.
                bytes[2] = bytes[2].wrapping_add(u8::from(bytes[0] != 4));
                mutate(&bytes, dice)
            };
            for _ in 0..5 {
                net.server.receive(player.id, &recent(&player.up.log, &mut dice));
                let message = recent(&player.down.log, &mut dice);
                _ = player.client.receive(player.sim.world_mut(), &message);
            }
            net.step();
        }
        assert!(
            net.server.stats().malformed + net.players[0].client.stats().malformed > before + 40
        );
    }
}
