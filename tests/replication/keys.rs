//! Primary keys, which a client's world can meet in another order than the server's did.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cast::{self, Health};
use crate::network::{BAD, Network};

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
struct Seat {
    #[mass(primary_index)]
    number: u32,
}

fn theatre() -> Network {
    let guest = "replication.send = ['Seat', 'Health']\nreplication_lod = true
        assorted = { Seat = { number = 0 }, Health = 100 }";
    Network::of(|| cast::catalog().fragment::<Seat>().config_toml("guest", guest))
}

fn seat(net: &mut Network, number: u32) -> Entity {
    Spawn::of("guest").with(Seat { number }).one(net.world()).unwrap()
}

#[test]
fn a_copy_goes_without_a_key_until_that_is_free() {
    let mut net = theatre();
    let holder = net.players[0].sim.world_mut().spawn(Seat { number: 1 });
    let guest = seat(&mut net, 1);
    net.run(0.5);
    assert_eq!(net.players[0].get(guest), Some(&Health(100)));
    assert_eq!(net.players[0].get::<Seat>(guest), None);

    net.players[0].sim.world_mut().despawn(holder).unwrap();
    net.step();
    assert_eq!(net.players[0].get(guest), Some(&Seat { number: 1 }));
}

#[test]
fn heirs_get_their_keys_although_they_overtake_the_removal_of_the_holders() {
    let mut net = theatre();
    net.weather = BAD;
    let (mut guests, mut had_to_wait) = (Vec::new(), false);
    for round in 0..5 {
        net.world().despawn_batch(&guests);
        guests = (0..300).map(|number| seat(&mut net, number)).collect();
        // After an outage, the removals and the entries set out together.
        net.weather.outage = round > 0;
        net.run(1.0);
        net.weather.outage = false;
        net.run_with(3.0, |net| {
            let world = net.players[0].sim.world();
            had_to_wait |= world.query::<&Seat>().count() < world.len();
        });
        net.assert_in_step(&format!("round {round}"));
        assert!(guests.iter().all(|&it| net.players[0].get::<Seat>(it) == net.sim.world().get(it)));
    }
    assert!(had_to_wait);
}

#[test]
fn two_entities_can_swap_their_keys() {
    let mut net = theatre();
    let [first, second] = [1, 2].map(|number| seat(&mut net, number));
    net.run(0.5);
    for (guest, number) in [(first, 3), (second, 1), (first, 2)] {
        net.world().insert(guest, Seat { number }).unwrap();
    }
    net.run(0.5);
    assert_eq!([first, second].map(|it| net.players[0].get::<Seat>(it).unwrap().number), [2, 1]);
}
