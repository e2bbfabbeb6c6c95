//! All three systems together: the same run on any thread count, and through a snapshot.

use std::collections::BTreeSet;

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::prelude::*;
use mass_gameplay::{SlotStatus, SmartObjects, WakeTree};

use crate::cast::*;
use crate::object_tasks::{SIT, STOOL};

fn park(threads: usize) -> Simulation {
    let tree = format!(
        "transitions = [{{ on = 'Bell', to = 'stroll' }}]
        [[states]]
        name = 'rest'
        when = [{{ chance = 0.7 }}]
        tasks = [{SIT}, {{ look_at.target = 'random' }}]
        transitions = [{{ on = 'failure', to = 'stroll' }}]
        [[states]]
        name = 'stroll'
        tasks = [{{ follow_route.stops = [{{ point.between = [[-6, -6], [6, 6]] }}, {{ point = [0, 0] }}] }}]
        transitions = [{{ after.between = [1, 9], to = 'root' }}]"
    );
    let spawner = |config, count| {
        format!(
            "count = {count}\nconfigs.{config} = 1\ngenerators = [{{ grid = {{ size = [12, 12], spacing = 1 }} }}]"
        )
    };
    let content = agents(&format!("{WALKER}\nsmart_object_user = true\nlook_at = true"), &tree)
        .config_toml("stool", STOOL)
        .spawner_toml("stools", &spawner("stool", 20))
        .spawner_toml("agents", &spawner("agent", 60));
    Simulation::builder().plugin(content.build().unwrap()).threads(threads).build().unwrap()
}

/// Runs with bells and losses that depend only on the frame, and checks the claims in each.
fn eventful(sim: &mut Simulation, frames: u32) -> u64 {
    for _ in 0..frames {
        let world = sim.world_mut();
        let (mut random, mut all) =
            (world.random_source().for_frame(), world.query::<Entity>().entities());
        all.sort();
        match (all.get(random.below(all.len())), random.below(12)) {
            (Some(&entity), 0) => world.despawn(entity).unwrap(),
            (Some(&entity), _) => world.signal(entity, Bell).unwrap(),
            (None, _) => {}
        }
        run(sim, DT);
        let (objects, mut holders) =
            (sim.world().subsystem::<SmartObjects>().unwrap(), BTreeSet::new());
        for slot in objects.slots() {
            assert!(sim.world().contains(slot.object));
            if let Some(SlotStatus::Claimed(user) | SlotStatus::InUse(user)) = objects.status(slot)
            {
                assert!(holders.insert(user) && objects.slot_of(user) == Some(slot));
                assert_eq!(path(sim, user), "rest");
            }
        }
    }
    sim.world().checksum().unwrap()
}

#[test]
fn the_thread_count_changes_nothing() {
    let [one, three] = [1, 3].map(|threads| {
        let mut sim = park(threads);
        eventful(&mut sim, 100);
        // Enough to be worth waking a thread for.
        Spawn::of("agent").many(sim.world_mut(), 5000).unwrap();
        eventful(&mut sim, 12)
    });
    assert_eq!(one, three);
}

#[test]
fn a_loaded_run_goes_on_as_the_one_that_was_saved() {
    for frames in [1, 2, 37, 90] {
        let mut sim = park(1);
        eventful(&mut sim, frames);
        let files =
            [SnapshotFormat::Binary, SnapshotFormat::Json].map(|it| sim.to_bytes(it).unwrap());
        let checkpoint = sim.checkpoint().unwrap();
        let expected = eventful(&mut sim, 80);
        for bytes in files {
            let mut loaded = park(1);
            loaded.load_bytes(&bytes).unwrap();
            assert_eq!(eventful(&mut loaded, 80), expected, "saved after {frames} frames");
        }
        sim.restore(&checkpoint).unwrap();
        assert_eq!(eventful(&mut sim, 80), expected);
    }
}

#[test]
fn an_agent_of_a_tree_that_has_changed_since_the_save_starts_again() {
    let (mut old, agent) = one_agent("", &errand("{ wait = 1 }, { wait = 9 }"));
    run(&mut old, 0.5);
    let bytes = old.to_bytes(SnapshotFormat::Binary).unwrap();

    let mut reshaped = simulation(agents("", &errand("{ wait = 2 }").replace("busy", "new")));
    reshaped.load_bytes(&bytes).unwrap();
    assert_eq!(until(&mut reshaped, agent, "new"), 0.5 + 2.0 * DT);
    assert_eq!(until(&mut reshaped, agent, "done"), 2.0);

    let mut retuned = simulation(agents("", &errand("{ wait = 50 }, { wait = 50 }")));
    retuned.load_bytes(&bytes).unwrap();
    assert_eq!(until(&mut retuned, agent, "done"), 8.5 + DT);
}

fn edited(sim: &Simulation, from: &str, to: &str) -> Vec<u8> {
    let json: serde_json::Value =
        serde_json::from_slice(&sim.to_bytes(SnapshotFormat::Json).unwrap()).unwrap();
    let text = json.to_string();
    assert!(text.contains(from), "{from}");
    text.replace(from, to).into_bytes()
}

#[test]
fn an_edited_place_in_a_tree_starts_again() {
    let (mut sim, agent) = one_agent("", &errand("{ wait = 100 }"));
    run(&mut sim, 1.0);
    let edits = [
        ("\"leaf\":1", "\"leaf\":999"),
        ("\"leaf\":1", "\"leaf\":0"),
        ("\"started\":1", "\"started\":200"),
    ];
    for bytes in edits.map(|(from, to)| edited(&sim, from, to)) {
        sim.load_bytes(&bytes).unwrap();
        sim.world_mut().signal(agent, WakeTree).unwrap();
        assert_eq!(until(&mut sim, agent, "done"), 100.0 + 2.0 * DT);
    }
}

#[test]
fn edited_claims_that_make_no_sense_are_refused() {
    let mut sim = park(1);
    run(&mut sim, 8.0);
    let before = sim.world().checksum().unwrap();
    for (from, to) in [
        ("\"definition\":0", "\"definition\":7"),
        ("\"kind\":0", "\"kind\":7"),
        ("\"holder\":null", "\"holder\":\"3v1\""),
    ] {
        assert!(sim.load_bytes(&edited(&sim, from, to)).is_err(), "{to}");
        assert_eq!(sim.world().checksum().unwrap(), before);
    }
}
