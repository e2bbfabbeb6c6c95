//! The trait `replication`, and its faults.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ReplicationClient, ReplicationServer};
use serde::{Deserialize, Serialize};

use crate::cast;
use crate::network::Network;

mod north {
    #[derive(mass::Tag)]
    #[mass(replicated)]
    pub struct Twin;
}

mod south {
    #[derive(mass::Tag)]
    #[mass(replicated)]
    pub struct Twin;
}

fn with(catalog: Catalog, line: &str) -> Catalog {
    catalog.config_toml("it", &format!("replication_lod = true\n{line}"))
}

#[test]
fn a_fault_names_its_cause_and_the_way_out() {
    let many = format!("replication.send = [{}]", "'Health',".repeat(33));
    for (line, expected) in [
        ("replication.send = ['Helth']", "did you mean `Health`?"),
        (
            "replication.send = ['Secret']",
            "`Secret` has not opted in; only a fragment or a tag with",
        ),
        ("replication.send = ['Twin']", "north::Twin` or `replication::configs::south::Twin`"),
        ("replication.intervals = [0, 1, -2]", "must each be from 0 to 60 seconds"),
        ("replication.snap_distance = 0", "must be more than zero"),
        (&many, "names 33 types; the limit is 32"),
    ] {
        let faults = with(cast::catalog(), line).build().unwrap_err().to_string();
        assert!(faults.contains(expected) && faults.contains(":2:"), "{faults}");
    }
    let alone = Catalog::new().config_toml("it", "replication = true").build().unwrap_err();
    assert!(alone.to_string().contains("add the trait `replication_lod`"), "{alone}");
}

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
struct Stock<const KIND: u8>(u32);

#[test]
fn the_catalog_tells_namesakes_and_generic_types_apart() {
    let line = "replication.send = ['Twin', 'Stock<1>', 'Transform']";
    let catalog =
        || Catalog::new().tag::<south::Twin>().fragment::<Stock<1>>().fragment::<Stock<2>>();
    let mut net = Network::of(|| with(catalog(), line));
    let it = net.spawn("it", 0.0, 0.0);
    net.world().insert(it, (north::Twin, south::Twin, Stock::<1>(1), Stock::<2>(2))).unwrap();
    net.run(0.3);
    let (player, copy) = (&net.players[0], net.players[0].copy(it).unwrap());
    assert!(
        player.sim.world().has::<south::Twin>(copy) && !player.sim.world().has::<north::Twin>(copy)
    );
    assert_eq!((player.get(it), player.get::<Stock<2>>(it)), (Some(&Stock::<1>(1)), None));
}

#[test]
fn a_clients_spawner_makes_only_what_is_not_replicated() {
    let spawner = "count = 10\nconfigs = { cart = 1, bird = 1 }
        generators = [{ grid = { size = [5, 5], spacing = 1 } }]";
    let mut net = Network::of(|| {
        cast::town("").config_toml("bird", "transform = true").spawner_toml("square", spawner)
    });
    net.run(0.5);
    let world = net.players[0].sim.world();
    assert_eq!((world.len(), world.query::<&mass_gameplay::NetId>().count()), (10, 5));
}

#[test]
fn a_world_that_cannot_replicate_is_refused() {
    let plain =
        cast::simulation(Catalog::new().config_toml("it", "transform = true"), NetMode::Server);
    let error = ReplicationServer::new(plain.world()).unwrap_err().to_string();
    assert!(error.contains("no config has the trait `replication`"));
    assert!(
        ReplicationServer::new(&World::new()).unwrap_err().to_string().contains("no templates")
    );
    let mut standalone = cast::simulation(cast::town(""), NetMode::Standalone);
    let error = ReplicationClient::new(standalone.world_mut()).unwrap_err().to_string();
    assert!(error.contains("mode(NetMode::Client)"));
}
