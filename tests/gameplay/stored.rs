//! A saved game with every built-in system, which each later release must open whole.
//! Never write the fixture again: give a new field `#[serde(default)]`, and a new name an alias.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde_json::Value;

use crate::game::{STORED, game};

/// Everything that was stored is there, beside any fields that have been added since.
fn assert_holds(now: &Value, stored: &Value, path: &str) {
    match (now, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(key, it)| assert_holds(&now[key], it, &format!("{path}.{key}")));
        }
        (Value::Array(all), Value::Array(stored)) if all.len() == stored.len() => {
            all.iter().zip(stored).for_each(|(now, it)| assert_holds(now, it, path));
        }
        _ => assert_eq!(now, stored, "{path}"),
    }
}

#[test]
fn a_game_of_version_1_opens_whole_and_goes_on() {
    let mut sim = game();
    sim.load_bytes(STORED).unwrap();
    let again = sim.to_bytes(SnapshotFormat::Json).unwrap();
    let [now, stored] = [&again, STORED].map(|it| serde_json::from_slice::<Value>(it).unwrap());
    for part in ["types", "subsystems", "signals"] {
        for one in stored[part].as_array().unwrap() {
            let name = |it: &Value| it.get("signals").unwrap_or(it)["name"].to_string();
            let same = now[part].as_array().unwrap().iter().find(|it| name(it) == name(one));
            assert_holds(same.unwrap_or(&Value::Null), one, &name(one));
        }
    }

    let places = |sim: &Simulation| -> Vec<_> {
        let all = sim.world().query::<(Entity, &Transform)>();
        all.iter().map(|(entity, it)| (entity, it.position)).collect()
    };
    let before = places(&sim);
    (0..30).for_each(|_| sim.tick(0.1).unwrap());
    assert_eq!(sim.world().len(), 18);
    assert!(places(&sim).iter().filter(|it| !before.contains(it)).count() >= 12);
}
