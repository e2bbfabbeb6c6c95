//! Sides that differ are told how.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Delivery, ReplicationServer, ServerEvent};
use serde::{Deserialize, Serialize};

use crate::cast;
use crate::network::{BAD, Network};

#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
#[mass(replicated, name = "Mana")]
struct OldMana(u8);

#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
#[mass(replicated, name = "Mana")]
struct NewMana(Option<Entity>);

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated, name = "Mana")]
struct Magic(u8);

pub fn sending(config: &str, types: &str) -> Catalog {
    Catalog::new()
        .config_toml(config, &format!("replication.send = [{types}]\nreplication_lod = true"))
}

fn meet(server: Catalog, client: Catalog) -> (Network, Entity) {
    let mut net = Network::serving(cast::simulation(server, NetMode::Server));
    let mage = net.spawn("mage", 0.0, 0.0);
    net.world().insert(mage, OldMana(4)).unwrap();
    net.join(cast::simulation(client, NetMode::Client));
    net.weather = BAD;
    net.run(5.0);
    (net, mage)
}

#[test]
fn a_mismatch_is_refused_and_both_sides_name_the_type() {
    for (client, expected) in [
        (sending("mage", ""), "the server's `mage` replicates `Mana`, and the client's does not"),
        (
            sending("mage", "'OldMana', 'Armed'"),
            "the client's `mage` replicates `Armed`, and the server's",
        ),
        (sending("mage", "'NewMana'"), "`fragment { 0: Option<Entity> }` on the client"),
        (sending("witch", "'OldMana'"), "replicates the config `"),
    ] {
        let (net, _) = meet(sending("mage", "'OldMana'"), client);
        let [ServerEvent::Refused { reason, .. }, ServerEvent::Left { .. }] = &net.events[..]
        else {
            panic!("{:?}", net.events)
        };
        let error = net.players[0].error.as_ref().unwrap();
        assert!(reason.contains(expected) && error.contains(expected), "{reason}\n{error}");
        assert!(net.players[0].held().is_empty());
    }
}

macro_rules! spellbooks {
    ($($module:ident { $($variants:tt)* })*) => {$(
        mod $module {
            use super::*;

            #[derive(Clone, PartialEq, Serialize, Deserialize)]
            pub enum Spell { Chain(Vec<Spell>), $($variants)* }

            #[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
            #[mass(replicated)]
            pub struct Book { pub owner: std::net::IpAddr, pub pages: std::collections::BTreeMap<u8, (Vec3, Spell)> }

            pub fn catalog() -> Catalog {
                sending("mage", "'Book'").fragment::<Book>()
            }
        }
    )*};
}

spellbooks! {
    first { Heal, Bolt { power: u8, at: Option<Entity> } }
    same { Heal, Bolt { power: u8, at: Option<Entity> } }
    wider { Heal, Bolt { power: u16, at: Option<Entity> } }
    reordered { Bolt { power: u8, at: Option<Entity> }, Heal }
    without_handle { Heal, Bolt { power: u8, at: Option<u64> } }
}

#[test]
fn a_difference_at_any_depth_or_in_the_messages_is_refused() {
    assert_eq!(meet(first::catalog(), same::catalog()).0.players[0].error, None);
    let with = |delivery| first::catalog().message::<first::Spell>(delivery);
    for (server, client, expected) in [
        (first::catalog(), wider::catalog(), "power: u16"),
        (first::catalog(), reordered::catalog(), "[..], Bolt"),
        (first::catalog(), without_handle::catalog(), "Option<u64>"),
        (
            with(Delivery::Reliable),
            first::catalog(),
            "the server has `Spell`, a reliable message, and the client does not",
        ),
        (with(Delivery::Reliable), with(Delivery::Unreliable), "reliable message, and the"),
        (
            with(Delivery::Reliable),
            first::catalog().message::<wider::Spell>(Delivery::Reliable),
            "power: u16",
        ),
    ] {
        let error = meet(server, client).0.players.remove(0).error.unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_order_of_the_list_and_the_names_in_rust_do_not_matter() {
    let (net, mage) =
        meet(sending("mage", "'OldMana', 'Armed'"), sending("mage", "'Armed', 'Magic'"));
    assert_eq!(net.players[0].get(mage), Some(&Magic(4)));
}

#[test]
fn another_version_is_refused_whatever_follows_its_number() {
    let mut net = Network::town("");
    net.server.receive(net.players[0].id, &[0, 1, 0xff]);
    net.players[0].receive(&[0, 3]);
    net.run(0.2);
    let expected = "client 0 was refused: the server speaks version 2 of the protocol, and the client version 1";
    assert_eq!(net.events[0].to_string(), expected);
    assert!(net.players[0].error.as_ref().unwrap().ends_with("and the server version 3"));
}

fn large(configs: usize) -> Catalog {
    let child = |catalog: Catalog, i| catalog.config_toml(&format!("mage {i}"), "parent = 'mage'");
    (0..configs).fold(sending("mage", "'OldMana', 'MoveTarget'"), child)
}

#[test]
fn a_hello_of_many_messages_may_come_in_any_order_up_to_its_limit() {
    let (net, mage) = meet(large(100), large(100));
    assert!(net.players[0].up.log.iter().filter(|it| it[0] == 0).count() > 10);
    assert_eq!(net.players[0].held(), [mage].into());

    let sim = cast::simulation(large(400), NetMode::Server);
    let error = ReplicationServer::new(sim.world()).unwrap_err().to_string();
    assert!(error.ends_with("bytes to describe; the limit is 32768"), "{error}");
}
