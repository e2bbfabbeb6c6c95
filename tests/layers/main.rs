//! The order of each crate's modules: a module imports only from those before it in its table.
//! `docs/background/architecture.md` says what the layers are for.

mod imports;
mod order;
mod sample;

use std::fs;
use std::path::Path;

use order::Layers;

const CORE: Layers = &[
    (
        "base",
        &["unwind", "stopwatch", "memory", "entity", "phase", "error", "time", "workers", "copier"],
    ),
    ("types", &["meta", "requirement"]),
    ("storage", &["storage"]),
    ("change", &["change"]),
    ("access", &["query", "command", "random", "param"]),
    ("world", &["world", "signal"]),
    ("execution", &["probing", "processor", "schedule"]),
    ("features", &["index", "group", "relation", "reflect", "draw", "snapshot", "shrink"]),
];

const GAMEPLAY: Layers = &[
    ("base", &["limits", "fault", "draw", "text", "source", "setters", "transform", "error"]),
    ("base", &["tilt", "floors", "groups", "goal", "sparse_grid", "debug_draw", "warnings"]),
    ("base", &["union_find", "recycling", "value_file"]),
    ("content", &["checks", "config", "points", "spawner", "catalog"]),
    ("systems", &["lod", "spatial", "world_grid", "movement", "avoidance", "navigation"]),
    ("systems", &["representation", "zone_graph", "right_of_way", "lane_following", "crowd"]),
    (
        "systems",
        &["traffic", "state_tree", "smart_object", "look_at", "orientation", "replication"],
    ),
    ("systems", &["rollback"]),
    ("builtins", &["builtins"]),
];

fn assert_layered(package: &str, layers: Layers) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let faults = order::faults(layers, &|file| fs::read_to_string(sources.join(file)).ok());
    assert!(faults.is_empty(), "{} faults in {package}/src:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn core_modules_import_only_from_earlier_ones() {
    assert_layered("mass", CORE);
}

#[test]
fn gameplay_modules_import_only_from_earlier_ones() {
    assert_layered("mass-gameplay", GAMEPLAY);
}
