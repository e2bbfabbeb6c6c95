//! Editing enums and nested values, and requests that are meant for another run.

use std::collections::HashMap;

use mass::prelude::*;
use mass_debugger::Debugger;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::{Client, column};
use crate::garden::{Host, garden};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Diet {
    Moss,
    Leaves { size: f32 },
}

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Habits {
    diet: Diet,
    nickname: Option<String>,
    visits: HashMap<String, u64>,
}

fn edit(
    client: Client,
    entity: Entity,
    of: &str,
    path: &str,
    value: Value,
) -> crate::client::Response {
    client.post(
        &format!("entities/{entity}/field"),
        json!({ "type": of, "field": path, "value": value }),
    )
}

#[test]
fn each_part_of_a_value_can_be_set_and_a_wrong_one_changes_nothing() {
    let mut sim = garden(0);
    let visits = HashMap::from([("a/b".to_owned(), u64::MAX), ("c".to_owned(), 1)]);
    let snail =
        sim.world_mut().spawn(Habits { diet: Diet::Moss, nickname: None, visits: visits.clone() });
    let (host, client) = Host::start(sim, Debugger::builder().paused(true));
    let parts = client.get(&format!("entities/{snail}/parts?type=Habits")).json()["items"].take();
    assert_eq!(
        column(&parts, "path"),
        json!(["", "/diet", "/nickname", "/visits", "/visits/a~1b", "/visits/c"])
    );
    assert_eq!([&parts[1]["input"], &parts[4]["input"]], ["Moss", "18446744073709551615"]);

    let set = |path, value| edit(client, snail, "Habits", path, value);
    set("/diet", json!({ "Leaves": { "size": 1 } })).json();
    set("/diet/Leaves/size", json!("2.5")).json();
    set("/nickname", json!("Sam")).json();
    set("/nickname", json!("null")).json();
    assert!(client.get(&format!("entities/{snail}/text")).text().contains("nickname: None"));
    set("/nickname", json!("12")).json();
    set("", json!({ "diet": "Moss", "nicknam": "Al", "visits": {} }))
        .assert_refused(400, "unknown field `nicknam`");
    set("/diet", json!("Stones")).assert_refused(400, "expected `Moss` or `Leaves`");
    set("/diet/Leaves/size", json!("1e99")).assert_refused(400, "out of range");
    set("/visits/c", json!(-1)).assert_refused(400, "expected u64");
    set("/shell", json!(1)).assert_refused(404, "no part \"/shell\"");
    let expected = Habits { diet: Diet::Leaves { size: 2.5 }, nickname: Some("12".into()), visits };
    assert_eq!(host.stop().world().get::<Habits>(snail), Some(&expected));
}

#[test]
fn a_value_that_json_does_not_hold_whole_is_not_edited() {
    #[derive(Fragment, Serialize, Deserialize)]
    struct Cached(Diet, #[serde(skip)] u32);
    #[derive(Fragment, Serialize, Deserialize)]
    struct Secret(Diet, #[mass(opaque)] u32);

    #[derive(Default, Serialize, Deserialize)]
    struct Unseen {
        #[serde(skip)]
        _cache: u32,
    }
    #[derive(Fragment, Serialize, Deserialize)]
    struct Blind(Diet, Unseen);

    let mut sim = garden(1);
    let snail: Entity = "1v1".parse().unwrap();
    sim.world_mut()
        .insert(
            snail,
            (Cached(Diet::Moss, 7), Secret(Diet::Moss, 7), Blind(Diet::Moss, Unseen { _cache: 7 })),
        )
        .unwrap();
    let (_host, client) = Host::start(sim, Debugger::builder().paused(true));
    for (name, words) in [
        ("Cached", "would lose"),
        ("Secret", "is opaque"),
        ("Blind", "derive `Debug` for Unseen"),
        ("Snail", "derive `Serialize`"),
    ] {
        edit(client, snail, name, "/0", json!("Moss")).assert_refused(400, words);
        client.get(&format!("entities/{snail}/parts?type={name}")).assert_refused(400, words);
    }
}

#[test]
fn a_request_for_another_run_is_refused() {
    let [(_first, old), (_second, new)] = [1, 1].map(Host::paused);
    let head = old.get("status").head;
    let run = format!("{}\r\n", head.lines().find(|it| it.starts_with("mass-run: ")).unwrap());
    assert_eq!(old.send("POST", "/api/step", &run, "").json()["frame"], 1);
    new.send("POST", "/api/step", &run, "").assert_refused(412, "another run");
    assert_eq!(new.get("status").json()["frame"], 0);
}
