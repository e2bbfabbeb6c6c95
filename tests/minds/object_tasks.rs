//! Trees that find, claim and use smart objects.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{SlotId, SlotStatus, SlotUsed, SmartObjects};

use crate::cast::*;

pub const SIT: &str = "{ find_smart_object = { activity = 'sit', radius = 50 } },
    { claim_smart_object = true }, { use_smart_object = true }";
pub const STOOL: &str = "
    [smart_object]
    activities = ['sit']
    slots = [{ heading = 90 }]
    use_time = 4
    cooldown = 3";

fn scene(traits: &str, tree: &str) -> Simulation {
    let traits = format!("{WALKER}\nsmart_object_user = true\n{traits}");
    simulation(agents(&traits, tree).config_toml("stool", STOOL))
}

fn status(sim: &Simulation, object: Entity) -> SlotStatus {
    sim.world().subsystem::<SmartObjects>().unwrap().status(SlotId { object, index: 0 }).unwrap()
}

fn until_in_use(sim: &mut Simulation, stool: Entity, agent: Entity) {
    let found = (0..400).any(|_| {
        run(sim, DT);
        status(sim, stool) == SlotStatus::InUse(agent)
    });
    assert!(found, "{:?} at {}", status(sim, stool), position(sim, agent));
}

#[test]
fn an_agent_walks_to_the_slot_uses_it_and_releases_it() {
    for traits in ["", "navigation = true"] {
        let mut sim = scene(traits, &errand(SIT));
        sim.world_mut().insert_subsystem(crate::walking::grid());
        let mut used = sim.world_mut().signal_reader::<SlotUsed>();
        let (stool, agent) = (put(&mut sim, "stool", 8.5, 1.5), put(&mut sim, "agent", 1.5, 1.5));
        run(&mut sim, DT);
        assert_eq!(status(&sim, stool), SlotStatus::Claimed(agent));
        until_in_use(&mut sim, stool, agent);
        assert_eq!(until(&mut sim, agent, "done"), 4.0);
        assert!(position(&sim, agent).distance(position(&sim, stool)) < 0.1);
        assert!(sim.world().get::<Transform>(agent).unwrap().forward.y > 0.99);
        assert_eq!(status(&sim, stool), SlotStatus::CoolingDown);
        assert_eq!(Vec::from_iter(used.read(sim.world_mut()).unwrap().entities()), [agent, stool]);
    }
}

#[test]
fn rivals_for_one_slot_spread_over_the_free_ones_and_the_rest_fail() {
    let mut sim = scene("", &errand(SIT));
    let stools = [5.0, 10.0, 15.0].map(|x| put(&mut sim, "stool", x, 0.0));
    let crowd = Spawn::of("agent").many(sim.world_mut(), 5).unwrap();
    run(&mut sim, 1.0);
    assert_eq!(stools.map(|it| status(&sim, it)), [0, 1, 2].map(|n| SlotStatus::Claimed(crowd[n])));
    assert_eq!([crowd[3], crowd[4]].map(|agent| path(&sim, agent)), ["failed", "failed"]);
}

#[test]
fn an_interruption_releases_the_slot_and_cools_it_only_if_it_was_in_use() {
    for (seconds, expected) in [(1.0, SlotStatus::Free), (6.0, SlotStatus::CoolingDown)] {
        let mut sim = scene("", &errand(SIT));
        let (stool, agent) = (put(&mut sim, "stool", 6.0, 0.0), put(&mut sim, "agent", 0.0, 0.0));
        run(&mut sim, seconds);
        sim.world_mut().signal(agent, Bell).unwrap();
        assert_eq!((&*step(&mut sim, agent), status(&sim, stool)), ("called", expected));
    }
}

#[test]
fn the_task_fails_in_the_next_frame_when_the_object_is_destroyed() {
    for seconds in [1.0, 6.0] {
        let mut sim = scene("", &errand(SIT));
        let (stool, agent) = (put(&mut sim, "stool", 6.0, 0.0), put(&mut sim, "agent", 0.0, 0.0));
        run(&mut sim, seconds);
        sim.world_mut().despawn(stool).unwrap();
        assert_eq!(step(&mut sim, agent), "failed");
    }
}

#[test]
fn an_agent_follows_an_object_that_has_moved() {
    let mut sim = scene("", &errand(SIT));
    let (stool, agent) = (put(&mut sim, "stool", 6.0, 0.0), put(&mut sim, "agent", 0.0, 0.0));
    run(&mut sim, 1.0);
    sim.world_mut().get_mut::<Transform>(stool).unwrap().position.y = 6.0;
    until_in_use(&mut sim, stool, agent);
    assert!(position(&sim, agent).distance(Vec2::splat(6.0)) <= 1.0);
}

#[test]
fn a_claim_in_a_parent_lasts_through_its_children() {
    let tree = "
        [[states]]
        name = 'rest'
        tasks = [{ find_smart_object = { activity = 'sit', radius = 9 } }, { claim_smart_object = true }]
        states = [
            { name = 'dither', tasks = [{ wait = 2 }], transitions = [{ on = 'success', to = 'next' }] },
            { name = 'sit', tasks = [{ use_smart_object.seconds = 1 }], transitions = [{ on = 'success', to = 'next' }] },
            { name = 'stretch' },
        ]";
    let mut sim = scene("", tree);
    let (stool, agent) = (put(&mut sim, "stool", 0.0, 0.0), put(&mut sim, "agent", 0.0, 0.0));
    until(&mut sim, agent, "rest/sit");
    assert_eq!(status(&sim, stool), SlotStatus::InUse(agent));
    assert_eq!(until(&mut sim, agent, "rest/stretch"), 1.0);
}
