//! A tree as it is written, before it is checked.

use std::any::TypeId;
use std::fmt;

use mass::Signal;

use super::parts::{Installer, Part};
use super::waking::collect_signals;
use super::{Condition, Evaluator, Task};
use crate::Draw;
use crate::source::normalized;

/// A state tree, written in Rust. The tree is its own root state, which has no name and is active
/// while any other is.
///
/// A state lasts at least one frame. The exception is a tree's start, when a transition on a signal
/// or a tick is taken at once. Of two signals in one frame, only one can cause a transition.
///
/// Entities take their turns in the order of their handles, in batches of a few hundred. The
/// threads share the batches, and the result is the same on any number of them.
///
/// ```
/// use mass_gameplay::{Catalog, Chance, State, StateTree, Transition, Wait};
///
/// let nap = State::new("nap").when(Chance(0.3)).task(Wait::seconds(20.0));
/// let watch = State::new("watch").transition(Transition::after(5.0, Transition::ROOT));
/// Catalog::new()
///     .state_tree("sentry", StateTree::new().state(nap).state(watch))
///     .config_toml("guard", "state_tree = 'sentry'")
///     .build()?;
/// # Ok::<(), mass_gameplay::Faults>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct StateTree {
    pub(super) evaluators: Vec<(String, Part)>,
    pub(super) root: State,
    /// Whether its file had faults, so that something may be missing.
    pub(super) misread: bool,
}

impl StateTree {
    /// A tree with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an evaluator, whose value has this name.
    pub fn evaluator(mut self, name: &str, evaluator: impl Evaluator) -> Self {
        self.evaluators.push((normalized(name), Part::evaluator(evaluator)));
        self
    }

    /// The names of the trees that its own states hold.
    pub(super) fn subtrees(&self) -> Vec<&str> {
        let (mut names, mut open) = (Vec::new(), vec![&self.root]);
        while let Some(state) = open.pop() {
            names.extend(state.subtree.as_deref());
            open.extend(&state.states);
        }
        names
    }

    /// As [`State::state`].
    pub fn state(self, state: State) -> Self {
        Self { root: self.root.state(state), ..self }
    }

    /// As [`State::task`].
    pub fn task(self, task: impl Task) -> Self {
        Self { root: self.root.task(task), ..self }
    }

    /// As [`State::transition`].
    pub fn transition(self, transition: Transition) -> Self {
        Self { root: self.root.transition(transition), ..self }
    }
}

/// A state of a [`StateTree`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct State {
    pub(super) name: String,
    pub(super) when: Vec<Guard>,
    pub(super) tasks: Vec<Part>,
    pub(super) transitions: Vec<Transition>,
    pub(super) states: Vec<State>,
    pub(super) subtree: Option<String>,
}

/// A condition, and the result that it must have: true for `when`, and false for `unless`.
pub(super) type Guard = (Part, bool);

impl State {
    /// A state with a name that no other of its tree has.
    pub fn new(name: &str) -> Self {
        Self { name: normalized(name), ..Self::default() }
    }

    /// It can be entered only if this holds.
    pub fn when(mut self, condition: impl Condition) -> Self {
        self.when.push((Part::condition(condition), true));
        self
    }

    /// It can be entered only if this does not hold.
    pub fn unless(mut self, condition: impl Condition) -> Self {
        self.when.push((Part::condition(condition), false));
        self
    }

    /// Adds a task, which starts after those before it.
    pub fn task(mut self, task: impl Task) -> Self {
        self.tasks.push(Part::task(task));
        self
    }

    /// Adds a transition, which is tried after those before it.
    pub fn transition(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Adds a child. Entering the state enters the first child that can be entered.
    pub fn state(mut self, state: State) -> Self {
        self.states.push(state);
        self
    }

    /// Makes it hold the catalog's tree of that name, in place of children of its own.
    ///
    /// - The subtree's names are its own, so two states can hold the same tree, and no transition
    ///   leads into or out of it by name.
    /// - Within it, `"root"` is the state that holds it. `"stop"` stops the whole.
    /// - Its transitions are tried before those of the state that holds it.
    /// - A subtree counts towards the outer tree's limits. Evaluator names must be unique across
    ///   both trees. A subtree used twice adds its evaluators only once.
    pub fn tree(self, name: &str) -> Self {
        Self { subtree: Some(normalized(name)), ..self }
    }
}

/// A way out of a state. It leads `to` the name of a state, or to one of the three constants.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transition {
    pub(super) trigger: Trigger,
    pub(super) to: String,
    pub(super) when: Vec<Guard>,
}

#[derive(Clone, Debug)]
pub(super) enum Trigger {
    Success,
    Failure,
    Tick,
    Signal(TypeId, Installer),
    After(Draw<f32>),
}

impl Trigger {
    pub fn signal<S: Signal>() -> Self {
        Self::Signal(TypeId::of::<S>(), |builder| builder.require::<collect_signals<S>>())
    }
}

impl Transition {
    /// To the first later sibling that can be entered.
    pub const NEXT: &str = "next";
    /// To the first state from the top that can be entered.
    pub const ROOT: &str = "root";
    /// Out of all states, until [`RestartTree`](crate::RestartTree).
    pub const STOP: &str = "stop";

    pub(super) fn new(trigger: Trigger, to: &str) -> Self {
        Self { trigger, to: normalized(to), when: Vec::new() }
    }

    /// When the state, or one within it, has succeeded.
    pub fn on_success(to: &str) -> Self {
        Self::new(Trigger::Success, to)
    }

    /// When a task of the state, or of one within it, has failed.
    pub fn on_failure(to: &str) -> Self {
        Self::new(Trigger::Failure, to)
    }

    /// Whenever the tree ticks, unless that state is active already. Give it a condition.
    pub fn on_tick(to: &str) -> Self {
        Self::new(Trigger::Tick, to)
    }

    /// When the entity is sent the signal `S`.
    pub fn on_signal<S: Signal>(to: &str) -> Self {
        Self::new(Trigger::signal::<S>(), to)
    }

    /// Once, when the state has been active for that many seconds.
    pub fn after(seconds: impl Into<Draw<f32>>, to: &str) -> Self {
        Self::new(Trigger::After(seconds.into()), to)
    }

    /// It is taken only if this holds.
    pub fn when(mut self, condition: impl Condition) -> Self {
        self.when.push((Part::condition(condition), true));
        self
    }

    /// It is taken only if this does not hold.
    pub fn unless(mut self, condition: impl Condition) -> Self {
        self.when.push((Part::condition(condition), false));
        self
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
