//! Tasks that get no `exit`, because their tree has changed or gone.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::{
    ActiveStates, GazeRequests, GazeTarget, SlotId, SmartObjects, StateTreeTrait, WakeTree,
};

use crate::cast::*;
use crate::object_tasks::STOOL;

const HOLD: &str = "{ find_smart_object = { activity = 'sit', radius = 9 } },
    { claim_smart_object = true }, { look_at.target = 'random' }, { wait = 100 }";

fn scene(tasks: &str) -> Simulation {
    let catalog = agents("smart_object_user = true\nlook_at = true", &errand(tasks));
    let catalog = catalog.state_tree_toml("other", "states = [{ name = 'idle' }]");
    simulation(catalog.config_toml("idler", "state_tree = 'other'").config_toml("stool", STOOL))
}

/// An agent whose tasks hold a stool and its gaze. It has one more request, which no task has made.
fn holding() -> (Simulation, Entity) {
    let mut sim = scene(HOLD);
    put(&mut sim, "stool", 1.0, 0.0);
    let agent = put(&mut sim, "agent", 0.0, 0.0);
    sim.world_mut().get_mut::<GazeRequests>(agent).unwrap().set(7, 0, GazeTarget::Ahead);
    run(&mut sim, 1.0);
    assert_eq!(held(&sim, agent), (true, 2));
    (sim, agent)
}

/// Whether it has a slot, and how many requests for its gaze.
fn held(sim: &Simulation, agent: Entity) -> (bool, usize) {
    let slot = sim.world().subsystem::<SmartObjects>().unwrap().slot_of(agent);
    (slot.is_some(), sim.world().get::<GazeRequests>(agent).unwrap().targets().count())
}

#[test]
fn a_tree_that_has_changed_since_the_save_holds_only_what_its_new_tasks_take() {
    let (old, agent) = holding();
    let bytes = old.to_bytes(SnapshotFormat::Binary).unwrap();
    let longer = format!("{{ wait = 50 }}, {HOLD}");
    for (tasks, expected) in [("{ wait = 100 }", (false, 1)), (&longer, (true, 2))] {
        let mut sim = scene(tasks);
        sim.load_bytes(&bytes).unwrap();
        sim.world_mut().signal(agent, WakeTree).unwrap();
        run(&mut sim, 1.0);
        assert_eq!((&*path(&sim, agent), held(&sim, agent)), ("busy", expected));
    }
}

#[test]
fn another_tree_starts_by_itself_and_the_same_one_goes_on() {
    for (tree, state, expected) in [("other", "idle", (false, 1)), ("mind", "busy", (true, 2))] {
        let (mut sim, agent) = holding();
        sim.world_mut().insert(agent, StateTreeTrait::new(tree)).unwrap();
        run(&mut sim, 2.0 * DT);
        assert_eq!((&*path(&sim, agent), held(&sim, agent)), (state, expected));
    }
}

#[test]
fn an_agent_without_its_tree_holds_nothing_until_it_gets_it_back() {
    let (mut sim, agent) = holding();
    sim.world_mut().remove::<StateTreeTrait>(agent).unwrap();
    assert_eq!((&*step(&mut sim, agent), held(&sim, agent)), ("", (false, 1)));
    sim.world_mut().insert(agent, StateTreeTrait::new("mind")).unwrap();
    assert_eq!((&*step(&mut sim, agent), held(&sim, agent)), ("busy", (true, 2)));
    sim.world_mut().remove::<ActiveStates>(agent).unwrap();
    run(&mut sim, DT);
    assert_eq!(held(&sim, agent), (false, 1));
}

#[test]
fn a_slot_that_no_task_has_claimed_stays_held() {
    let (mut sim, agent) = holding();
    let object = put(&mut sim, "stool", 5.0, 0.0);
    let all = sim.world_mut().subsystem_mut::<SmartObjects>().unwrap();
    all.release(agent);
    all.claim(agent, SlotId { object, index: 0 }).unwrap();
    sim.world_mut().remove::<StateTreeTrait>(agent).unwrap();
    run(&mut sim, 1.0);
    assert_eq!(held(&sim, agent), (true, 1));
}
