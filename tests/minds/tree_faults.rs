//! What loading a tree refuses, and how it says so.

use mass_gameplay::prelude::*;
use mass_gameplay::{State, StateTree, Task, TaskContext, TaskStatus, Transition, Wait, limits};

use crate::cast::*;

fn only_fault(tree: &str) -> String {
    let faults = faults(agents("", tree));
    assert_eq!(faults.len(), 1, "{faults:#?}");
    faults[0].strip_prefix("state tree `mind`:").unwrap().to_owned()
}

#[test]
fn each_mistake_is_one_fault_at_its_line() {
    let cases = [
        (
            "tasks = [{ wiat = 1 }]",
            "3: `states.0.tasks.0`: unknown task or field `wiat`; did you mean `wait`?",
        ),
        ("tasks = [{ flee = 1 }]", "; register it with `Catalog::task`"),
        ("tasks = [{ wait = -1 }]", "3: `states.0.tasks.0.wait`: must be zero or more, not -1"),
        ("tasks = [{ wait = 1, stand = true }]", "has both `stand` and `wait`"),
        ("tasks = { wait = 1 }", "3: `states.0.tasks`: expected a list"),
        ("tsks = []", "3: `states.0`: unknown field `tsks`; did you mean `tasks`?"),
        ("when = [{ chance = 2 }]", "3: `states.0.when.0.chance`: must be from 0 to 1, not 2"),
        ("unless = [{ value.of = 'x' }]", "3: `states.0.unless.0.value.of`: unknown evaluator `x`"),
        (
            "transitions = [{ on = 'success', to = 'idel' }]",
            "unknown state `idel`; did you mean `idle`?",
        ),
        (
            "transitions = [{ on = 'Bel', to = 'idle' }]",
            "unknown signal `Bel`; did you mean `Bell`?",
        ),
        (
            "transitions = [{ on = 'Earthquake', to = 'idle' }]",
            "register it with `Catalog::signal`",
        ),
        ("transitions = [{ to = 'idle' }]", "needs either `on`"),
        ("transitions = [{ on = 'tick', after = 1, to = 'idle' }]", "needs either `on`"),
        ("transitions = [{ after = 1 }]", "3: `states.0.transitions.0`: the field `to` is missing"),
        ("transitions = [{ after = 0, to = 'idle' }]", "must be more than zero"),
        ("transitions = [{ after = 1, to = 'next' }]", "no sibling comes after this state"),
        (
            "states = [{ name = 'idle' }]",
            "3: `states.0.states.0.name`: there is a state named `idle` already",
        ),
        ("states = [{ name = 'a/b' }]", "have a `/` in it"),
        ("states = [{ name = 'stop' }]", "`stop` has a meaning of its own"),
        ("states = [{}]", "the field `name` is missing"),
        ("evaluators.x = { my_friend = true }", "move it above the first `[table]`"),
        (
            "tasks = [{ move_to.goal.query = 'x' }]",
            "`states.0.tasks.0.move_to.goal.query`: unknown query `x`",
        ),
        ("tasks = [{ follow_route.stops = [] }]", "must have at least one stop"),
        ("tasks = [{ look_at.target = 'sky' }]", "unknown choice `sky`"),
        (
            "tasks = [{ use_smart_object = true }]",
            "`use_smart_object` needs `claim_smart_object` before it",
        ),
    ];
    for (line, expected) in cases {
        let fault = only_fault(&format!("[[states]]\nname = 'idle'\n{line}"));
        assert!(fault.contains(expected), "{line}\n{fault}");
    }
    assert!(only_fault("").contains("the tree is empty"));
}

#[test]
fn a_certain_loop_is_refused_with_its_chain() {
    let tree = "[[states]]
        name = 'door'
        transitions = [{ on = 'success', to = 'a' }]
        [[states]]
        name = 'a'
        transitions = [{ on = 'success', to = 'next' }]
        [[states]]
        name = 'hall'
        states = [{ name = 'b', transitions = [{ on = 'success', to = 'a' }] }]";
    let fault = only_fault(tree);
    assert!(fault.starts_with("6:") && fault.contains("`a` -> `b` -> `a`"), "{fault}");
    let own = "states = [{ name = 'a', transitions = [{ on = 'success', to = 'root' }] }]";
    assert!(only_fault(own).contains("`a` -> `a`"));
}

#[test]
fn a_loop_with_a_way_out_is_taken() {
    let tree = "states = [
        { name = 'toss', transitions = [
            { on = 'success', to = 'toss', when = [{ chance = 0.5 }] },
            { on = 'success', to = 'out' }] },
        { name = 'out' }]";
    let (mut sim, agent) = one_agent("", tree);
    assert!(until(&mut sim, agent, "out") < 3.0);
}

#[test]
fn a_config_must_name_a_tree_and_have_what_its_tasks_need() {
    let misspelt = agents("", "tasks = [{ wait = 1 }]").config_toml("other", "state_tree = 'mnid'");
    assert!(faults(misspelt)[0].ends_with("unknown state tree `mnid`; did you mean `mind`?"));
    let lacking = faults(agents("", "tasks = [{ look_at.target = 'random' }]"));
    assert!(lacking[0].ends_with("which `agent` lacks; add the trait `look_at`"), "{lacking:?}");
}

#[test]
fn a_tree_past_a_limit_is_refused() {
    let nested = |depth| {
        let wrap = |inner, nth| State::new(&format!("s{nth}")).state(inner);
        let tree = StateTree::new().state((1..depth).fold(State::new("leaf"), wrap));
        catalog().state_tree("mind", tree).config_toml("agent", "state_tree = 'mind'")
    };
    let mut sim = simulation(nested(limits::STATE_DEPTH));
    let agent = Spawn::of("agent").one(sim.world_mut()).unwrap();
    assert_eq!(step(&mut sim, agent).split('/').count(), limits::STATE_DEPTH);
    assert!(faults(nested(limits::STATE_DEPTH + 1))[0].contains("more than 8 levels of states"));

    let waits = |count| errand(&"{ wait = 1 },".repeat(count));
    let (mut sim, agent) = one_agent("", &waits(limits::ACTIVE_TASKS));
    assert_eq!(until(&mut sim, agent, "done"), 1.0 + DT);
    assert!(only_fault(&waits(limits::ACTIVE_TASKS + 1)).contains("more than 16 tasks"));

    let many: String =
        (0..=limits::TREE_PARTS).map(|n| format!("[[states]]\nname = 's{n}'\n")).collect();
    assert!(only_fault(&many).contains("more than 1024 states"));
}

#[test]
fn a_draw_from_rust_that_has_no_outcome_is_a_fault() {
    let state = State::new("a")
        .task(Wait::seconds(Draw::Between(2.0, 1.0)))
        .transition(Transition::after(f32::NAN, "a"));
    let faults = faults(catalog().state_tree("mind", StateTree::new().state(state))).join("\n");
    assert!(faults.contains("lower end first") && faults.contains("must be finite"), "{faults}");
}

#[test]
fn a_file_reads_the_same_as_windows_and_macos_save_it() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}[[states]]\r\nname = 'start'\r\ntransitions = [{ after = 1, to = 'caf\u{e9}' }]\r\n\
        [[states]]\r\nname = 'cafe\u{301}'\r\n";
    std::fs::write(folder.path().join("mind.toml"), text).unwrap();
    let config = "state_tree = 'mind'";
    let mut sim =
        simulation(catalog().state_tree_files(folder.path()).config_toml("agent", config));
    let agent = Spawn::of("agent").one(sim.world_mut()).unwrap();
    assert_eq!(until(&mut sim, agent, "caf\u{e9}"), 1.0 + DT);
}

#[test]
fn a_fragment_among_the_params_of_a_task_is_a_fault() {
    struct Peek;

    impl Task for Peek {
        const NAME: &str = "peek";
        type Data = ();
        type Params = &'static Hunger;

        fn enter(&self, _: (), _: &mut &Hunger, _: &mut TaskContext) -> TaskStatus {
            TaskStatus::Ongoing
        }
    }

    let faults = faults(catalog().state_tree("mind", StateTree::new().task(Peek)));
    assert!(faults[0].contains("`tasks.0.peek`: its `Params` take something"), "{faults:?}");
}

#[test]
fn a_delay_that_makes_no_sense_names_its_task() {
    let (mut sim, _) = one_agent("", "tasks = [{ fail = -4 }]");
    let error = sim.tick(DT).unwrap_err().to_string();
    assert!(error.contains("`mind`") && error.contains("`fail` asks to be woken after -4 s"));
}
