//! Trees that hold other trees.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{State, StateTree};

use crate::cast::*;

const CHORE: &str = "evaluators.far.distance_from = [3, 4]
    tasks = [{ note = 'chore' }]
    [[states]]
    name = 'begin'
    when = [{ value = { of = 'far', min = 4 } }]
    tasks = [{ wait = 0.25 }]
    transitions = [{ on = 'success', to = 'end' }]
    [[states]]
    name = 'end'
    tasks = [{ wait = 0.25 }]
    transitions = [{ on = 'Bell', to = 'root' }]";

const DAY: &str = "[[states]]
    name = 'morning'
    tree = 'z_chore'
    transitions = [{ on = 'success', to = 'end' }]
    [[states]]
    name = 'end'
    tree = 'z_chore'
    transitions = [{ on = 'success', to = 'stop' }]";

fn day() -> (Simulation, Entity) {
    let mut sim = simulation(agents(WALKER, DAY).state_tree_toml("z_chore", CHORE));
    let agent = put(&mut sim, "agent", 0.0, 0.0);
    (sim, agent)
}

#[test]
fn a_subtree_has_names_of_its_own_and_its_end_is_that_of_its_state() {
    let (mut sim, agent) = day();
    let mut paths: Vec<_> = (0..20).map(|_| step(&mut sim, agent)).collect();
    paths.dedup();
    assert_eq!(paths, ["morning/begin", "morning/end", "end/begin", "end/end", ""]);
}

#[test]
fn root_in_a_subtree_is_its_own_whose_tasks_go_on() {
    let (mut sim, agent) = day();
    assert!((0..9).any(|_| step(&mut sim, agent) == "morning/end"));
    sim.world_mut().signal(agent, Bell).unwrap();
    assert_eq!(step(&mut sim, agent), "morning/begin");
    let diary = &sim.world().get::<Diary>(agent).unwrap().0;
    assert_eq!(diary.iter().filter(|it| !it.starts_with('.')).collect::<Vec<_>>(), ["+chore"]);
}

#[test]
fn a_fault_about_a_subtree_is_reported_once_and_in_its_own_file() {
    let holds = |name: &str| format!("[[states]]\nname = 'a'\ntree = '{name}'\n");
    let far = "evaluators.far.distance_from = [0, 0]\n";
    for (outer, inner, message) in [
        (
            holds("chroe"),
            CHORE.into(),
            "`mind`:3: `states.0.tree`: unknown state tree `chroe`; did you mean `chore`?",
        ),
        (holds("chore"), holds("mind"), "leads to a tree that holds itself"),
        (holds("mind"), CHORE.into(), "`mind` leads to a tree that holds itself"),
        (holds("chore"), "tasks = [{ wait = -1 }]".into(), "`chore`:1: `tasks.0.wait`"),
        (holds("chore") + "states = [{ name = 'b' }]", CHORE.into(), "either `tree` or `states`"),
        (
            holds("chore") + "transitions = [{ after = 1, to = 'begin' }]",
            CHORE.into(),
            "unknown state `begin`",
        ),
        (far.to_owned() + &holds("chore"), CHORE.into(), "there are two named `far`"),
    ] {
        let faults = faults(agents(WALKER, &outer).state_tree_toml("chore", &inner));
        assert!(matches!(&faults[..], [only] if only.contains(message)), "{faults:#?}");
    }
}

#[test]
fn the_limits_count_what_subtrees_bring() {
    let wide = |child: &dyn Fn(State) -> State| {
        (0..40).fold(StateTree::new(), |tree, n| tree.state(child(State::new(&format!("s{n}")))))
    };
    let catalog = Catalog::new()
        .state_tree("inner", wide(&|it| it))
        .state_tree("outer", wide(&|it| it.tree("inner")));
    assert!(catalog.build().unwrap_err().to_string().contains("more than 1024 states"));
}

#[test]
fn a_subtree_deals_with_its_own_failure_first() {
    let outer =
        "[[states]]\nname = 'job'\ntree = 'retry'\ntransitions = [{ on = 'failure', to = 'stop' }]";
    let retry = "transitions = [{ on = 'failure', to = 'rest' }]
        states = [{ name = 'try', tasks = [{ fail = 0.25 }] }, { name = 'rest' }]";
    let mut sim = simulation(agents(WALKER, outer).state_tree_toml("retry", retry));
    let agent = put(&mut sim, "agent", 0.0, 0.0);
    run(&mut sim, 1.0);
    assert_eq!(path(&sim, agent), "job/rest");
}
