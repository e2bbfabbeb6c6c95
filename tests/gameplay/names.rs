//! The built-in names that saved games, the replication handshake and random numbers depend on.
//!
//! The fixtures list those that came with each version; never change them. When a type is renamed, give it the old
//! name with `#[mass(name = "..")]`. When a processor or an observer moves or is renamed, give it
//! the old path with `name = ".."`.

use std::collections::BTreeSet;

use mass::prelude::*;
use mass::{Kind, SnapshotFormat, TypeInfo};
use mass_gameplay::prelude::*;
use mass_gameplay::{CellContents, GridCacheTrait, Viewers};
use serde_json::Value;

use crate::game::game;

const RELEASED: &str = concat!(
    include_str!("fixtures/version-1-names.txt"),
    include_str!("fixtures/version-2-names.txt")
);

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Heat(f32);

impl CellContents for Heat {
    const NAME: &str = "heat";
}

#[derive(Tag)]
struct Well;

const EVERY_TASK: &str = "
    evaluators.far = { distance_from = [0, 0] }
    [[states]]
    name = 'all'
    when = [{ chance = 0.5 }, { value.of = 'far' }]
    tasks = [
        { wait = 1 }, { stand = true }, { despawn = true }, { move_to.goal.query = 'wells' },
        { follow_route.stops = [{ point = [1, 1] }] }, { look_at.target = 'random' },
        { find_smart_object = { activity = 'sit', radius = 30 } },
        { claim_smart_object = true }, { use_smart_object = true },
    ]
    transitions = [{ on = 'SlotLost', to = 'all' }, { on = 'SlotUsed', to = 'all' }]";

const THINKER: &str = "
    movement = true
    steering = true
    look_at = true
    smart_object_user = true
    state_tree = 'all'
    heat = true
    visual_lod.filter = 'Well'
    sync_transform.direction = 'both'
    sync_velocity.direction = 'both'
    sync_animation.direction = 'both'";

/// The games, and a simulation with the built-in parts that they lack.
fn builders() -> [SimulationBuilder; 3] {
    let catalog = Catalog::new().tag::<Well>().entity_trait::<GridCacheTrait<Heat>>();
    let catalog = catalog.query_toml("wells", "at_tag = 'Well'").state_tree_toml("all", EVERY_TASK);
    let content = catalog.config_toml("thinker", THINKER).build().unwrap();
    let others = Simulation::builder().plugin(content).subsystem(Viewers::default());
    [crate::level::on_a_grid(), crate::level::on_a_mesh(), others]
}

#[test]
fn every_built_in_system_is_fit_for_lockstep() {
    for builder in builders() {
        assert!(builder.lockstep(true).build().unwrap().processors().count() > 20);
    }
}

/// `Option<Entity>` for `core::option::Option<mass::entity::Entity>`.
fn without_paths(name: &str) -> String {
    let parts = name.split_inclusive(['<', '>', '(', '[', ',', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap()).collect()
}

/// The handshake compares the fields of a replicated type too.
fn type_line(info: &TypeInfo) -> String {
    let mut line = format!("{} {}", info.kind(), info.saved_name());
    for field in info.fields().iter().filter(|_| info.is_replicated()) {
        let variant = field.variant().map_or(String::new(), |name| format!("{name}."));
        line += &format!(", {variant}{}: {}", field.name(), without_paths(field.type_name()));
    }
    line
}

/// Only random numbers depend on the modules of a generic processor's arguments.
fn processor_line(processor: &mass::ProcessorRef<'_>) -> String {
    let name = processor.stable_name();
    let is_random = processor.requirements().to_string().contains("random numbers");
    match name.split_once('<').filter(|_| !is_random) {
        Some((path, arguments)) => format!("processor {path}<{}", without_paths(arguments)),
        None => format!("processor {name}"),
    }
}

fn present_names() -> BTreeSet<String> {
    let (mut names, mut types) = (BTreeSet::new(), Vec::from_iter(TypeInfo::declared()));
    for sim in builders().map(|it| it.build().unwrap()) {
        names.extend(sim.processors().map(|it| processor_line(&it)));
        types.extend(sim.world().types());
        // Only a snapshot tells which subsystems are saved.
        let saved = sim.to_bytes(SnapshotFormat::Json).unwrap();
        let saved: Value = serde_json::from_slice(&saved).unwrap();
        let subsystems = saved["subsystems"].as_array().unwrap().iter();
        names.extend(subsystems.map(|it| format!("subsystem {}", it["name"].as_str().unwrap())));
    }
    types.retain(|it| {
        it.path().starts_with("mass_gameplay::") && !matches!(it.kind(), Kind::Subsystem(_))
    });
    names.extend(types.into_iter().map(type_line));
    names
}

#[test]
fn every_released_name_is_still_in_use() {
    let present = present_names();
    let lost: Vec<_> = RELEASED.lines().filter(|name| !present.contains(*name)).collect();
    assert!(RELEASED.lines().count() > 100);
    assert!(lost.is_empty(), "these released names are gone: {lost:#?}");
}

/// Of two processors that conflict, the earlier one runs first, so results depend on this order.
#[test]
fn the_released_processors_run_in_the_released_order() {
    let stored: Value = serde_json::from_slice(crate::game::STORED).unwrap();
    let now = game().to_bytes(SnapshotFormat::Json).unwrap();
    let [stored, mut now] = [stored, serde_json::from_slice(&now).unwrap()].map(|snapshot| {
        let processors = snapshot["processors"].as_array().unwrap().iter();
        processors.map(|it| it["name"].to_string()).collect::<Vec<_>>()
    });
    now.retain(|name| stored.contains(name));
    assert!(stored.len() > 50);
    assert_eq!(now, stored);
}
