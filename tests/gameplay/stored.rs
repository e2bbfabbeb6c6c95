//! Saved games with every built-in system, which each later release must open whole.
//! Never write a fixture again: give a new field `#[serde(default)]`, and a new name an alias.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde_json::Value;

use crate::game::{STORED, game};
use crate::level;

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

fn assert_opens_whole_and_goes_on(mut sim: Simulation, stored: &[u8], entities: usize) {
    sim.load_bytes(stored).unwrap();
    let again = sim.to_bytes(SnapshotFormat::Json).unwrap();
    let [now, stored] = [&again, stored].map(|it| serde_json::from_slice::<Value>(it).unwrap());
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
    assert_eq!(sim.world().len(), entities);
    assert!(places(&sim).iter().filter(|it| !before.contains(it)).count() >= 12);
}

#[test]
fn a_game_of_version_1_opens_whole_and_goes_on() {
    assert_opens_whole_and_goes_on(game(), STORED, 18);
}

#[test]
fn games_of_version_2_open_whole_and_go_on() {
    assert_opens_whole_and_goes_on(level::on_a_grid().build().unwrap(), level::ON_A_GRID, 28);
    assert_opens_whole_and_goes_on(level::on_a_mesh().build().unwrap(), level::ON_A_MESH, 28);
}

#[test]
fn a_mesh_of_version_2_opens_with_its_areas_volumes_and_links() {
    let mesh =
        mass_gameplay::NavMesh::from_bytes(include_bytes!("fixtures/version-2.navmesh")).unwrap();
    let path = |from: [f32; 3], to: [f32; 3]| mesh.path(from.into(), to.into()).unwrap().length();
    assert!(mesh.area_named("mud").is_some() && mesh.links().count() == 1);
    assert!((path([210.0, 201.0, 0.0], [210.0, 207.0, 0.2]) - 6.0).abs() < 0.05);
    // Round the blocked volume.
    assert!(path([203.0, 207.0, 0.2], [203.0, 213.0, 0.3]) > 7.0);
}
