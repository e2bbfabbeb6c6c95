//! A tree from a file. The key of each task, condition and evaluator names a registered type.

use std::any::TypeId;
use std::collections::BTreeMap;

use mass::Signal;
use serde::de::DeserializeOwned;

use super::definition::{Guard, Trigger};
use super::parts::Part;
use super::{Condition, Evaluator, State, StateTree, Task, Transition};
use crate::fault::{self, Faults};
use crate::limits;
use crate::points::{choice, each, field, under};
use crate::source::{Item, Node, Reading, about};

const TREE_KEYS: [&str; 4] = ["evaluators", "tasks", "transitions", "states"];
const STATE_KEYS: [&str; 7] = ["name", "when", "unless", "tasks", "transitions", "states", "tree"];
const TRANSITION_KEYS: [&str; 5] = ["on", "after", "to", "when", "unless"];

type Read = fn(&mut Node, &mut Reading<'_>) -> Option<Part>;

/// The registered types of one sort.
#[derive(Default)]
struct Sort(BTreeMap<&'static str, (TypeId, Read)>);

impl Sort {
    fn add<T: 'static>(&mut self, name: &'static str, read: Read) -> bool {
        self.0.entry(name).or_insert((TypeId::of::<T>(), read)).0 == TypeId::of::<T>()
    }

    fn read(
        &self,
        what: &str,
        node: &mut Node,
        path: &[&str],
        faults: &mut Faults,
    ) -> Option<Part> {
        let known: Vec<_> = self.0.keys().copied().collect();
        let name = choice(node, path, what, &known, &[], faults)?;
        self.0.get(&*name)?.1(node.entry(&name)?, &mut Reading::new(&under(path, &name), faults))
    }
}

/// The tasks, conditions, evaluators and triggers that files can name. Each call that adds one says
/// whether its name was free.
pub(crate) struct TreeTypes {
    tasks: Sort,
    conditions: Sort,
    evaluators: Sort,
    triggers: BTreeMap<String, Trigger>,
}

impl Default for TreeTypes {
    fn default() -> Self {
        let triggers =
            [("success", Trigger::Success), ("failure", Trigger::Failure), ("tick", Trigger::Tick)];
        Self {
            tasks: Sort::default(),
            conditions: Sort::default(),
            evaluators: Sort::default(),
            triggers: triggers.map(|(name, trigger)| (name.to_owned(), trigger)).into(),
        }
    }
}

impl TreeTypes {
    pub fn task<T: Task + DeserializeOwned>(&mut self, replaces: bool) -> bool {
        if replaces {
            self.tasks.0.remove(T::NAME);
        }
        self.tasks.add::<T>(T::NAME, |node, reading| reading.read::<T>(node).map(Part::task))
    }

    pub fn condition<C: Condition + DeserializeOwned>(&mut self) -> bool {
        let read: Read = |node, reading| reading.read::<C>(node).map(Part::condition);
        self.conditions.add::<C>(C::NAME, read)
    }

    pub fn evaluator<E: Evaluator + DeserializeOwned>(&mut self) -> bool {
        let read: Read = |node, reading| reading.read::<E>(node).map(Part::evaluator);
        self.evaluators.add::<E>(E::NAME, read)
    }

    pub fn signal<S: Signal>(&mut self, name: &str, replaces: bool) -> bool {
        if replaces {
            self.triggers.remove(name);
        }
        let trigger = self.triggers.entry(name.to_owned()).or_insert(Trigger::signal::<S>());
        matches!(trigger, Trigger::Signal(id, _) if *id == TypeId::of::<S>())
    }

    /// What cannot be read is reported and left out.
    pub fn read(&self, node: &mut Node, faults: &mut Faults) -> StateTree {
        let mut own = Faults::default();
        has_only(node, &[], &TREE_KEYS, &mut own);
        let evaluators = self.named_evaluators(node, &mut own);
        let root = self.contents(node, &[], &mut own);
        faults.append(&own);
        StateTree { evaluators, root, misread: !own.list().is_empty() }
    }

    fn named_evaluators(&self, tree: &mut Node, faults: &mut Faults) -> Vec<(String, Part)> {
        let Some(node) = tree.entry("evaluators") else { return Vec::new() };
        let Item::Table(table) = &mut node.item else {
            let message = format!("expected a table of names, found {}", node.item.describe());
            faults.push(&node.at, about(&["evaluators"], message));
            return Vec::new();
        };
        let read = |(name, node): (&String, &mut Node)| {
            let part = self.evaluators.read("evaluator", node, &["evaluators", name], faults)?;
            Some((name.clone(), part))
        };
        table.iter_mut().take(limits::TREE_PARTS + 1).filter_map(read).collect()
    }

    fn contents(&self, node: &mut Node, path: &[&str], faults: &mut Faults) -> State {
        let tasks = each(node, path, "tasks", faults, |node, path, faults| {
            self.tasks.read("task", node, path, faults)
        });
        let transitions = each(node, path, "transitions", faults, |node, path, faults| {
            self.transition(node, path, faults)
        });
        let states =
            each(node, path, "states", faults, |node, path, faults| self.state(node, path, faults));
        let (tasks, transitions, states) = (sound(tasks), sound(transitions), sound(states));
        State { tasks, transitions, states, ..State::default() }
    }

    fn state(&self, node: &mut Node, path: &[&str], faults: &mut Faults) -> Option<State> {
        has_only(node, path, &STATE_KEYS, faults)?;
        let (name, when) = (text(node, path, "name", faults), self.guards(node, path, faults));
        let contents = self.contents(node, path, faults);
        let subtree = field(node, path, "tree", faults);
        Some(State { name: name?, when, subtree, ..contents })
    }

    fn transition(
        &self,
        node: &mut Node,
        path: &[&str],
        faults: &mut Faults,
    ) -> Option<Transition> {
        has_only(node, path, &TRANSITION_KEYS, faults)?;
        let (to, when) = (text(node, path, "to", faults), self.guards(node, path, faults));
        let trigger = match (node.get("on"), node.get("after")) {
            (None, Some(_)) => Trigger::After(field(node, path, "after", faults)?),
            (Some(_), None) => {
                let name: String = field(node, path, "on", faults)?;
                let Some(trigger) = self.triggers.get(&name) else {
                    let known = self.triggers.keys();
                    let message = fault::unregistered("signal", &name, known, "`Catalog::signal`");
                    faults.push(&node.get("on")?.at, about(&under(path, "on"), message));
                    return None;
                };
                trigger.clone()
            }
            _ => {
                let message = "needs either `on` (success, failure, tick or a signal) or `after`";
                faults.push(&node.at, about(path, message));
                return None;
            }
        };
        Some(Transition { when, ..Transition::new(trigger, &to?) })
    }

    fn guards(&self, node: &mut Node, path: &[&str], faults: &mut Faults) -> Vec<Guard> {
        let lists = [("when", true), ("unless", false)].map(|(key, wanted)| {
            sound(each(node, path, key, faults, |node, path, faults| {
                Some((self.conditions.read("condition", node, path, faults)?, wanted))
            }))
        });
        lists.concat()
    }
}

fn sound<T>(read: Vec<Option<T>>) -> Vec<T> {
    read.into_iter().flatten().collect()
}

/// A text that the table must have.
fn text(table: &mut Node, path: &[&str], key: &str, faults: &mut Faults) -> Option<String> {
    if table.get(key).is_none() {
        faults.push(&table.at, about(path, format!("the field `{key}` is missing")));
    }
    field(table, path, key, faults)
}

/// Reports the keys that do not belong. `None` if it is no table.
fn has_only(node: &Node, path: &[&str], keys: &[&str], faults: &mut Faults) -> Option<()> {
    let Some(table) = node.table() else {
        let message = format!("expected a table, found {}", node.item.describe());
        faults.push(&node.at, about(path, message));
        return None;
    };
    let strays = table.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
    for (key, stray) in strays.take(limits::FAULTS) {
        let message = match key.as_str() {
            "evaluators" => fault::misplaced(key),
            _ => fault::unknown("field", key, keys),
        };
        faults.push(&stray.at, about(path, message));
    }
    Some(())
}
