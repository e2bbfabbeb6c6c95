//! How a tree chooses, ticks and leaves its states.

use std::sync::Arc;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

const NESTED: &str = "
    tasks = [{ note = 'root' }]
    [[states]]
    name = 'day'
    tasks = [{ note = 'day' }]
    transitions = [{ on = 'Bell', to = 'night' }]
    [[states.states]]
    name = 'work'
    tasks = [{ note = 'work' }, { wait = 1 }]
    transitions = [{ on = 'success', to = 'next' }]
    [[states.states]]
    name = 'eat'
    tasks = [{ note = 'eat' }]
    [[states]]
    name = 'night'
    tasks = [{ note = 'night' }]";

fn feed(sim: &mut Simulation, agent: Entity, hunger: f32) {
    sim.world_mut().get_mut::<Hunger>(agent).unwrap().0 = hunger;
}

#[test]
fn states_are_entered_from_the_root_down_and_left_from_the_leaf_up() {
    let (mut sim, agent) = one_agent("", NESTED);
    assert_eq!(step(&mut sim, agent), "day/work");
    assert_eq!(notes(&mut sim, agent), "+root +day +work");
    assert_eq!(until(&mut sim, agent, "day/eat"), 1.0);
    assert_eq!(notes(&mut sim, agent), ".root .day .work -work +eat");
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(step(&mut sim, agent), "night");
    assert_eq!(notes(&mut sim, agent), ".root .day .eat -eat -day +night");
}

#[test]
fn a_tree_ticks_only_when_it_is_signalled() {
    let (mut sim, agent) = one_agent("", "tasks = [{ note = 'a' }, { wait = 100 }]");
    run(&mut sim, 50.0);
    assert_eq!(notes(&mut sim, agent), "+a");
    sim.world_mut().signal(agent, WakeTree).unwrap();
    sim.world_mut().signal(agent, WakeTree).unwrap();
    run(&mut sim, 10.0);
    assert_eq!(notes(&mut sim, agent), ".a");
}

#[test]
fn the_first_child_that_can_be_entered_is_chosen_and_dead_ends_are_passed_over() {
    let tree = "
        [[states]]
        name = 'kitchen'
        states = [{ name = 'cook', when = [{ hungry = true }] }]
        [[states]]
        name = 'garden'
        states = [{ name = 'never', when = [{ chance = 0 }] }, { name = 'dig', unless = [{ hungry = true }] }]";
    for (hunger, expected) in [(1.0, "kitchen/cook"), (0.0, "garden/dig")] {
        let (mut sim, agent) = one_agent("", tree);
        feed(&mut sim, agent, hunger);
        assert_eq!(step(&mut sim, agent), expected);
    }
}

#[test]
fn with_no_state_to_enter_it_tries_again_when_woken() {
    let (mut sim, agent) = one_agent("", "states = [{ name = 'eat', when = [{ hungry = true }] }]");
    assert_eq!(step(&mut sim, agent), "");
    feed(&mut sim, agent, 1.0);
    assert_eq!(step(&mut sim, agent), "");
    sim.world_mut().signal(agent, WakeTree).unwrap();
    assert_eq!(step(&mut sim, agent), "eat");
}

#[test]
fn a_transition_whose_condition_or_target_refuses_gives_way_to_the_next() {
    let tree = "
        [[states]]
        name = 'idle'
        transitions = [
            { on = 'Bell', to = 'a', when = [{ hungry = true }] },
            { on = 'Bell', to = 'inner' },
            { on = 'Bell', to = 'c' },
        ]
        [[states]]
        name = 'a'
        [[states]]
        name = 'outer'
        when = [{ hungry = true }]
        states = [{ name = 'inner' }]
        [[states]]
        name = 'c'";
    let (mut sim, agent) = one_agent("", tree);
    run(&mut sim, 1.0);
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(step(&mut sim, agent), "c");
}

#[test]
fn a_state_waits_for_all_its_tasks_but_fails_with_the_first() {
    let (mut sim, agent) = one_agent("", &errand("{ wait = 1 }, { wait = 3 }, { note = 'a' }"));
    assert_eq!(until(&mut sim, agent, "done"), 3.0 + DT);
    let (mut sim, agent) = one_agent("", &errand("{ wait = 3 }, { fail = 1 }"));
    assert_eq!(until(&mut sim, agent, "failed"), 1.0 + DT);
}

#[test]
fn tasks_after_one_that_fails_at_once_neither_start_nor_exit() {
    let (mut sim, agent) = one_agent("", &errand("{ note = 'a' }, { fail = 0 }, { note = 'b' }"));
    until(&mut sim, agent, "failed");
    assert_eq!(notes(&mut sim, agent), "+a .a -a");
}

#[test]
fn tasks_start_in_the_order_listed_whatever_their_types() {
    let tasks = "{ note = 'a' }, { wait = 1 }, { note = 'b' }, { wait = 1 }, { note = 'c' }";
    let (mut sim, agent) = one_agent("", &errand(tasks));
    until(&mut sim, agent, "done");
    let notes = notes(&mut sim, agent);
    let calls: Vec<_> = notes.split(' ').filter(|it| !it.starts_with('.')).collect();
    assert_eq!(calls, ["+a", "+b", "+c", "-c", "-b", "-a"]);
}

#[test]
fn the_tasks_of_a_state_start_in_one_frame_if_no_state_lists_them_otherwise() {
    let tree = "states = [
        { name = 'first', when = [{ chance = 0 }], tasks = [{ note = 'a' }] },
        { name = 'second', tasks = [{ wait = 1 }, { note = 'b' }] }]";
    let (mut sim, agent) = one_agent("", tree);
    step(&mut sim, agent);
    assert_eq!(notes(&mut sim, agent), "+b");
}

#[test]
fn an_ending_rises_to_the_ancestors_and_then_chooses_from_the_top() {
    let tree = "
        [[states]]
        name = 'outer'
        transitions = [{ on = 'failure', to = 'sorry' }]
        states = [{ name = 'inner', tasks = [{ fail = 1 }] }]
        [[states]]
        name = 'sorry'
        tasks = [{ wait = 1 }]";
    let (mut sim, agent) = one_agent("", tree);
    assert_eq!(until(&mut sim, agent, "sorry"), 1.0 + DT);
    assert_eq!(until(&mut sim, agent, "outer/inner"), 1.0);
}

#[test]
fn a_parent_whose_task_fails_is_entered_afresh_and_its_child_does_not_handle_that() {
    let tree = "
        [[states]]
        name = 'outer'
        tasks = [{ note = 'outer' }, { fail = 1 }]
        transitions = [{ on = 'failure', to = 'b' }]
        states = [{ name = 'a', transitions = [{ on = 'failure', to = 'stop' }] }, { name = 'b' }]";
    let (mut sim, agent) = one_agent("", tree);
    until(&mut sim, agent, "outer/b");
    assert_eq!(notes(&mut sim, agent), "+outer .outer -outer +outer");
}

#[test]
fn the_delay_of_a_state_that_was_left_neither_fires_nor_ticks() {
    let tree = "
        [[states]]
        name = 'watch'
        tasks = [{ note = 'a' }]
        transitions = [{ after = 2, to = 'sleep' }, { on = 'Bell', to = 'watch' }]
        [[states]]
        name = 'sleep'";
    let (mut sim, agent) = one_agent("", tree);
    run(&mut sim, 1.0);
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(until(&mut sim, agent, "sleep"), 2.0 + DT);
    assert_eq!(notes(&mut sim, agent), "+a .a -a +a .a -a");
}

#[test]
fn a_delay_outlasts_changes_within_its_state_and_wins_over_them() {
    let tree = "
        [[states]]
        name = 'shift'
        transitions = [{ after = 3, to = 'home' }]
        states = [{ name = 'round', transitions = [{ after = 1, to = 'round' }] }]
        [[states]]
        name = 'home'";
    let (mut sim, agent) = one_agent("", tree);
    assert_eq!(until(&mut sim, agent, "home"), 3.0 + DT);
}

#[test]
fn a_signal_before_the_first_frame_is_not_lost() {
    let (mut sim, agent) = one_agent("", NESTED);
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(step(&mut sim, agent), "night");
    assert_eq!(notes(&mut sim, agent), "+root +night");
}

#[test]
fn an_evaluator_feeds_a_tick_transition_which_leaves_its_active_target_alone() {
    let tree = "
        evaluators.far = { distance_from = [0, 0] }
        transitions = [{ on = 'tick', to = 'lost', when = [{ value = { of = 'far', min = 10 } }] }]
        states = [{ name = 'home' }, { name = 'lost', tasks = [{ note = 'a' }] }]";
    let (mut sim, agent) = one_agent("", tree);
    for (x, expected) in [(9.0, "home"), (11.0, "lost"), (12.0, "lost")] {
        sim.world_mut().get_mut::<Transform>(agent).unwrap().position.x = x;
        sim.world_mut().signal(agent, WakeTree).unwrap();
        assert_eq!(step(&mut sim, agent), expected);
    }
    assert_eq!(notes(&mut sim, agent), "+a .a");
}

#[test]
fn a_stopped_tree_sleeps_until_it_is_restarted() {
    let tree = "
        tasks = [{ note = 'root' }]
        states = [{ name = 'once', transitions = [{ on = 'Bell', to = 'stop' }] }]";
    let (mut sim, agent) = one_agent("", tree);
    step(&mut sim, agent);
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(step(&mut sim, agent), "");
    sim.world_mut().signal(agent, WakeTree).unwrap();
    assert_eq!(step(&mut sim, agent), "");
    assert!(sim.world().get::<ActiveStates>(agent).unwrap().is_stopped());
    sim.world_mut().signal(agent, RestartTree).unwrap();
    assert_eq!(step(&mut sim, agent), "once");
    assert_eq!(notes(&mut sim, agent), "+root .root -root +root");
}

#[test]
fn chance_splits_a_crowd() {
    let tree = "states = [{ name = 'few', when = [{ chance = 0.25 }] }, { name = 'many' }]";
    let mut sim = simulation(agents("", tree));
    let crowd = Spawn::of("agent").many(sim.world_mut(), 2000).unwrap();
    run(&mut sim, DT);
    let few = crowd.iter().filter(|&&agent| path(&sim, agent) == "few").count();
    assert!((430..570).contains(&few), "{few}");
}

#[test]
fn a_loop_that_only_shows_when_it_runs_is_an_error_and_stops_that_tree_alone() {
    let tree = "
        [[states]]
        name = 'try'
        when = [{ hungry = true }]
        tasks = [{ note = 'a' }, { fail = 0 }]
        [[states]]
        name = 'fine'
        tasks = [{ wait = 0.125 }]";
    let (mut sim, looper) = one_agent("", tree);
    let other = Spawn::of("agent").one(sim.world_mut()).unwrap();
    feed(&mut sim, looper, 1.0);
    let errors: Vec<_> = (0..400).filter_map(|_| sim.tick(DT).err()).collect();
    assert_eq!(errors.len(), 1);
    let message = errors[0].to_string();
    assert!(message.contains("`mind`") && message.contains("`try` leads to `try`"), "{message}");
    assert_eq!((&*path(&sim, looper), &*path(&sim, other)), ("", "fine"));
    let notes = notes(&mut sim, looper);
    assert_eq!(notes.matches('+').count(), notes.matches('-').count());
}

#[test]
fn a_signal_in_every_frame_is_no_loop() {
    let tree = "states = [{ name = 'a', transitions = [{ on = 'Bell', to = 'a' }] }]";
    let (mut sim, agent) = one_agent("", tree);
    for _ in 0..300 {
        sim.world_mut().signal(agent, Bell).unwrap();
        assert_eq!(step(&mut sim, agent), "a");
    }
}

#[test]
fn an_agent_that_dies_while_it_waits_wakes_no_successor() {
    let (mut sim, dead) = one_agent("", &errand("{ wait = 2 }"));
    run(&mut sim, 1.0);
    sim.world_mut().despawn(dead).unwrap();
    let heir = Spawn::of("agent").one(sim.world_mut()).unwrap();
    assert_eq!(until(&mut sim, heir, "done"), 2.0 + DT);
}

#[test]
fn a_task_whose_data_is_gone_fails_and_says_so() {
    let (mut sim, agent) = one_agent("", &errand("{ note = 'a' }"));
    sim.world_mut().remove::<Diary>(agent).unwrap();
    let message = sim.tick(DT).unwrap_err().to_string();
    assert!(message.contains("`note` needs") && message.contains("Diary"), "{message}");
    assert_eq!(step(&mut sim, agent), "failed");
}

#[test]
fn a_tree_in_rust_runs_as_the_same_tree_in_a_file() {
    let note = |name: &str| Note(name.to_owned());
    let state = |name: &str| State::new(name).task(note(name));
    let work = state("work").task(Wait::seconds(1.0));
    let day = state("day")
        .transition(Transition::on_signal::<Bell>("night"))
        .state(work.transition(Transition::on_success(Transition::NEXT)))
        .state(state("eat"));
    let tree = StateTree::new().task(note("root")).state(day).state(state("night"));
    let config = EntityConfig::new("agent").with(StateTreeTrait::new("mind"));
    let in_rust = Catalog::new().state_tree("mind", tree).config(config);
    let [a, b] = [in_rust, agents("", NESTED)].map(|catalog| {
        let mut sim = simulation(catalog);
        let agent = Spawn::of("agent").one(sim.world_mut()).unwrap();
        sim.world_mut().signal_after(agent, 2.0, Bell).unwrap();
        assert_eq!(until(&mut sim, agent, "night"), 2.0);
        sim.world().checksum().unwrap()
    });
    assert_eq!(a, b);
}

#[test]
fn a_tree_in_rust_takes_transitions_on_a_tick_and_on_failure() {
    use mass_gameplay::{ClaimSmartObject, SmartObjectUserTrait};

    let claim = State::new("claim").task(ClaimSmartObject);
    let tree = StateTree::new()
        .state(State::new("idle").transition(Transition::on_tick("claim")))
        .state(claim.transition(Transition::on_failure("sulk")))
        .state(State::new("sulk"));
    let config = EntityConfig::new("agent").with(SmartObjectUserTrait::default());
    let config = config.with(StateTreeTrait::new("mind"));
    let mut sim = simulation(Catalog::new().state_tree("mind", tree).config(config));
    let agent = Spawn::of("agent").one(sim.world_mut()).unwrap();
    assert_eq!(step(&mut sim, agent), "claim");
    assert_eq!(step(&mut sim, agent), "sulk");
}

#[test]
fn the_scheduler_orders_a_task_by_what_it_declares() {
    #[processor(manual)]
    fn read_diaries(_: &Diary) {}
    #[processor(manual)]
    fn starve(_: &mut Hunger) {}

    let content = agents("", "tasks = [{ note = 'a' }]").build().unwrap();
    let builder = Simulation::builder().plugin(content).add::<read_diaries>().add::<starve>();
    let sim = builder.build().unwrap();
    let graph = sim.graph();
    let waits =
        |reader| graph.ambiguities().any(|it| it.first().contains("Note") && it.then() == reader);
    assert!(waits("read_diaries") && !waits("starve"), "{graph}");
}

#[test]
fn reflection_finds_the_names_of_the_active_states() {
    let (mut sim, agent) = one_agent("", NESTED);
    step(&mut sim, agent);
    let (world, view) = (sim.world(), sim.world().entity(agent).unwrap());
    let states = view.value(world.type_named("ActiveStates").unwrap()).unwrap();
    assert_eq!(&**states.field::<Arc<str>>("path").unwrap(), "day/work");
    assert_eq!(Vec::from_iter(view.get::<ActiveStates>().unwrap().names()), ["day", "work"]);
    assert_eq!(size_of::<ActiveStates>(), 80);
}
