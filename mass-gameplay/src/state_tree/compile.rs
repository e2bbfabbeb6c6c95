//! Checking a tree, and laying it out flat.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::definition::{Guard, Trigger};
use super::parts::Part;
use super::tree::{FlatState, FlatTransition, Target, Tree};
use super::{State, StateTree, Transition};
use crate::checks::Names;
use crate::draw::Streams;
use crate::fault::{Faults, clipped};
use crate::source::Node;
use crate::{Checks, limits};

const KEYWORDS: [&str; 3] = [Transition::NEXT, Transition::ROOT, Transition::STOP];

impl StateTree {
    /// The tree, unless it has faults.
    pub(crate) fn compile(
        &self,
        name: &str,
        node: &Node,
        names: &mut Names,
        faults: &mut Faults,
    ) -> Option<Tree> {
        // If a part could not be read, everything that names it would be reported too.
        if self.misread {
            return None;
        }
        names.values = self.evaluators.iter().map(|it| it.0.clone()).collect();
        let mut own = Faults::default();
        let tree = self.checked(name, &mut Checks::new(node, "", Some(names), &mut own));
        names.values.clear();
        faults.append(&own);
        own.or(tree).ok()?
    }

    fn checked(&self, name: &str, checks: &mut Checks<'_>) -> Option<Tree> {
        self.check_size(checks);
        checks.faults.list().is_empty().then_some(())?;
        let tree = Tree {
            name: name.to_owned(),
            shape: 0,
            states: Vec::new(),
            tasks: Vec::new(),
            conditions: Vec::new(),
            evaluators: self.evaluators.clone(),
        };
        for (nth, (name, part)) in self.evaluators.iter().enumerate() {
            let is_first = self.evaluators[..nth].iter().all(|it| it.0 != *name);
            checks.within("evaluators", |checks| {
                checks.that(is_first, "", format_args!("there are two named `{name}`"));
                checks.within(name, |checks| check_part(part, "", checks));
            });
        }
        let mut flattener = Flattener { tree, sources: Vec::new(), named: BTreeMap::new(), checks };
        flattener.add_state(&self.root, None, String::new());
        (0..flattener.sources.len()).for_each(|state| flattener.add_transitions(state));
        if flattener.checks.faults.list().is_empty() {
            flattener.check_loops();
        }
        Some(Tree { shape: shape(&flattener.tree), ..flattener.tree })
    }

    fn check_size(&self, checks: &mut Checks<'_>) {
        let (mut states, mut tasks, mut transitions, mut conditions, mut depth) = (0, 0, 0, 0, 0);
        let mut open = vec![(&self.root, 0)];
        while let Some((state, level)) = open.pop() {
            depth = depth.max(level);
            states += state.states.len();
            tasks += state.tasks.len();
            transitions += state.transitions.len();
            conditions += state.when.len();
            conditions += state.transitions.iter().map(|it| it.when.len()).sum::<usize>();
            open.extend(state.states.iter().map(|child| (child, level + 1)));
        }
        let counts = [
            (states, "states", limits::TREE_PARTS),
            (tasks, "tasks", limits::TREE_PARTS),
            (transitions, "transitions", limits::TREE_PARTS),
            (conditions, "conditions", limits::TREE_PARTS),
            (self.evaluators.len(), "evaluators", limits::TREE_PARTS),
            (depth, "levels of states", limits::STATE_DEPTH),
        ];
        for (count, what, limit) in counts {
            checks.that(count <= limit, "", format_args!("the tree has more than {limit} {what}"));
        }
        checks.that(states + tasks > 0, "", "the tree is empty; give it `[[states]]` or `tasks`");
    }
}

fn check_part(part: &Part, field: &str, checks: &mut Checks<'_>) {
    match field.split_once('.').or((!field.is_empty()).then_some((field, ""))) {
        Some((step, rest)) => checks.within(step, |checks| check_part(part, rest, checks)),
        None => checks.within(part.name, |checks| {
            let message = "its `Params` take something of an entity; move that to its `Data`, or into a `Query`";
            (part.check)(part, checks.that(!part.misplaces_data, "", message));
        }),
    };
}

struct Flattener<'a, 'c> {
    tree: Tree,
    /// For each state, how it was written, and the field that faults name, with a dot at its end.
    sources: Vec<(&'a State, String)>,
    named: BTreeMap<&'a str, u16>,
    checks: &'a mut Checks<'c>,
}

impl<'a> Flattener<'a, '_> {
    fn add_state(&mut self, source: &'a State, parent: Option<u16>, field: String) {
        let id = self.tree.states.len() as u16;
        let mut state = FlatState { name: source.name.clone(), ..FlatState::default() };
        if let Some(parent) = parent {
            self.add_name(&source.name, id, &format!("{field}name"));
            let parent = &mut self.tree.states[usize::from(parent)];
            parent.children.push(id);
            state.path = format!("{}/{}", parent.path, source.name).trim_start_matches('/').into();
            (state.lineage, state.tasks) = (parent.lineage.clone(), parent.tasks.clone());
        }
        state.inherited = state.tasks.len();
        state.when = self.add_conditions(&source.when, &field);
        for (nth, task) in source.tasks.iter().enumerate() {
            self.add_task(task, &mut state, &format!("{field}tasks.{nth}"));
        }
        state.lineage.push(id);
        self.tree.states.push(state);
        self.sources.push((source, field.clone()));
        for (nth, child) in source.states.iter().enumerate() {
            self.add_state(child, Some(id), format!("{field}states.{nth}."));
        }
    }

    fn add_name(&mut self, name: &'a str, state: u16, field: &str) {
        let shown = clipped(name);
        let fault = if name.is_empty() || name.contains('/') {
            "must not be empty, or have a `/` in it".to_owned()
        } else if name.len() > limits::STATE_NAME_BYTES {
            format!("must not be longer than {} bytes", limits::STATE_NAME_BYTES)
        } else if KEYWORDS.contains(&name) {
            format!("`{shown}` has a meaning of its own in a transition; choose another name")
        } else if self.named.insert(name, state).is_some() {
            format!("there is a state named `{shown}` already")
        } else {
            return;
        };
        self.checks.fault(field, fault);
    }

    fn add_task(&mut self, task: &Part, state: &mut FlatState, field: &str) {
        check_part(task, field, self.checks);
        let mut before = state.tasks.iter().map(|it| self.tree.tasks[usize::from(it.0)].name);
        if let Some(needed) = task.after.filter(|&needed| before.all(|name| name != needed)) {
            let message = format!(
                "`{}` needs `{needed}` before it, in this state or in one that it is within",
                task.name
            );
            self.checks.fault(field, message);
        }
        if state.tasks.len() == limits::ACTIVE_TASKS {
            let limit = limits::ACTIVE_TASKS;
            self.checks.fault(field, format!("more than {limit} tasks would be active at once"));
            return;
        }
        state.tasks.push((self.tree.tasks.len() as u16, state.lineage.len() as u8));
        self.tree.tasks.push(task.clone());
    }

    fn add_conditions(&mut self, guards: &[Guard], field: &str) -> Range<usize> {
        for (key, wanted) in [("when", true), ("unless", false)] {
            for (nth, (part, _)) in guards.iter().filter(|it| it.1 == wanted).enumerate() {
                check_part(part, &format!("{field}{key}.{nth}"), self.checks);
            }
        }
        let first = self.tree.conditions.len();
        self.tree.conditions.extend_from_slice(guards);
        first..self.tree.conditions.len()
    }

    fn add_transitions(&mut self, state: usize) {
        let (source, field) = self.sources[state].clone();
        for (nth, Transition { trigger, to, when }) in source.transitions.iter().enumerate() {
            let field = format!("{field}transitions.{nth}.");
            if let Trigger::After(seconds) = trigger {
                let field = format!("{field}after");
                self.checks.delay(&field, seconds);
                let waits = seconds.extremes().into_iter().any(|&it| it != 0.0);
                self.checks.that(waits, &field, "must be more than zero, not 0");
            }
            let when = self.add_conditions(when, &field);
            if let Some(to) = self.target(state as u16, to, &format!("{field}to")) {
                let transition = FlatTransition { trigger: trigger.clone(), to, when };
                self.tree.states[state].transitions.push(transition);
            }
        }
    }

    fn target(&mut self, from: u16, name: &str, field: &str) -> Option<Target> {
        match name {
            Transition::STOP => Some(Target::Stop),
            Transition::ROOT => Some(Target::State(super::tree::ROOT)),
            Transition::NEXT => {
                let has_next = self.tree.later_siblings(from).next().is_some();
                self.checks.that(
                    has_next,
                    field,
                    "no sibling comes after this state; name a state",
                );
                Some(Target::Next)
            }
            _ => self.named.get(name).copied().map(Target::State).or_else(|| {
                let known: Vec<_> = self.named.keys().copied().chain(KEYWORDS).collect();
                self.checks.one_of(field, "state", name, &known);
                None
            }),
        }
    }

    /// If the state is a branch that always leads to the same leaf, that leaf and the position of
    /// the transition.
    fn certain_successor(&self, id: u16) -> Option<(u16, usize)> {
        let state = Some(self.tree.state(id)).filter(|it| it.is_branch())?;
        let nth = state.transitions.iter().position(|it| matches!(it.trigger, Trigger::Success))?;
        let FlatTransition { to, when, .. } = &state.transitions[nth];
        let certain = Cell::new(when.is_empty());
        let holds = |when: &Range<usize>| {
            certain.set(certain.get() && when.is_empty());
            true
        };
        let leaf = self.tree.selection(id, *to, &state.lineage, &holds)?.leaf?;
        certain.get().then_some((leaf, nth))
    }

    /// Finds the loops that no entity could leave. Those that depend on tasks or conditions show when
    /// they run.
    fn check_loops(&mut self) {
        let count = self.tree.states.len();
        let next: Vec<_> = (0..count as u16).map(|id| self.certain_successor(id)).collect();
        let step = |&state: &usize| Some(usize::from(next[state]?.0));
        for (start, &(_, nth)) in
            next.iter().enumerate().filter_map(|it| Some((it.0, it.1.as_ref()?)))
        {
            // A loop is reported from its first state only.
            let onwards = std::iter::successors(step(&start), step).take(count);
            let mut chain = vec![start];
            chain.extend(onwards.take_while(|&state| state > start));
            if chain.last().and_then(step) == Some(start) {
                let names = chain.iter().take(limits::STATE_DEPTH * 4).chain([&start]);
                let names: Vec<_> = names.map(|&it| clipped(&self.tree.states[it].name)).collect();
                let message = format!(
                    "a transition loop in which nothing takes time: `{}`; give one of these states a task, or use `after`",
                    names.join("` -> `")
                );
                self.checks.fault(&format!("{}transitions.{nth}", self.sources[start].1), message);
            }
        }
    }
}

fn shape(tree: &Tree) -> u32 {
    let mut hash = Streams::new(0).named(&tree.name);
    for state in &tree.states {
        hash = hash.named("\n").named(&state.path);
        for &(task, _) in &state.tasks[state.inherited..] {
            hash = hash.named(" ").named(tree.tasks[usize::from(task)].name);
        }
        for (nth, transition) in state.transitions.iter().enumerate() {
            if let Trigger::After(_) = transition.trigger {
                hash = hash.named(&format!(" {nth}"));
            }
        }
    }
    // The shape of a new entity's progress is zero, so no tree may have that.
    hash.nth(0).u32().max(1)
}
