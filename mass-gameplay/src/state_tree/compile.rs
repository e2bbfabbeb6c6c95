//! Checking a tree, and laying it out flat.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::definition::{Guard, Trigger};
use super::parts::Part;
use super::tree::{FlatState, FlatTransition, ROOT, Target, Tree};
use super::{State, StateTree, Transition};
use crate::checks::Names;
use crate::draw::Streams;
use crate::fault::{Faults, clipped};
use crate::source::Node;
use crate::{Checks, limits};

const KEYWORDS: [&str; 3] = [Transition::NEXT, Transition::ROOT, Transition::STOP];

/// What is known of a tree that a state may hold.
pub(super) enum Subtree {
    Waiting,
    Faulty,
    Sound(StateTree),
}

pub(super) type Library = BTreeMap<String, Subtree>;

impl State {
    fn held<'a>(&self, library: &'a Library) -> Option<&'a StateTree> {
        match library.get(self.subtree.as_ref()?)? {
            Subtree::Sound(tree) => Some(tree),
            Subtree::Waiting | Subtree::Faulty => None,
        }
    }
}

impl StateTree {
    /// The tree, unless it has faults.
    pub(super) fn compile(
        &self,
        name: &str,
        node: &Node,
        library: &Library,
        names: &mut Names,
        faults: &mut Faults,
    ) -> Option<Tree> {
        // If a part could not be read, everything that names it would be reported too.
        let is_faulty = |name: &str| matches!(library.get(name), Some(Subtree::Faulty));
        if self.misread || self.subtrees().into_iter().any(is_faulty) {
            return None;
        }
        let evaluators = self.all_evaluators(library);
        names.values = evaluators.iter().map(|it| it.0.clone()).collect();
        let mut own = Faults::default();
        let tree = self.checked(
            name,
            evaluators,
            library,
            &mut Checks::new(node, "", Some(names), &mut own),
        );
        names.values.clear();
        faults.append(&own);
        own.or(tree).ok()?
    }

    /// Its own, and then those of each tree within it, once.
    fn all_evaluators(&self, library: &Library) -> Vec<(String, Part)> {
        let (mut all, mut seen, mut open) = (Vec::new(), BTreeSet::new(), vec![self]);
        while let Some(tree) = open.pop() {
            all.extend_from_slice(&tree.evaluators);
            for name in tree.subtrees().into_iter().filter(|&it| seen.insert(it)) {
                if let Some(Subtree::Sound(tree)) = library.get(name) {
                    open.push(tree);
                }
            }
        }
        all
    }

    fn checked(
        &self,
        name: &str,
        evaluators: Vec<(String, Part)>,
        library: &Library,
        checks: &mut Checks<'_>,
    ) -> Option<Tree> {
        self.check_size(evaluators.len(), library, checks);
        checks.faults.list().is_empty().then_some(())?;
        let tree = Tree {
            name: name.to_owned(),
            shape: 0,
            states: Vec::new(),
            tasks: Vec::new(),
            conditions: Vec::new(),
            evaluators,
        };
        for (nth, (name, part)) in tree.evaluators.iter().enumerate() {
            let is_first = tree.evaluators[..nth].iter().all(|it| it.0 != *name);
            checks.within("evaluators", |checks| {
                checks.that(is_first, "", format_args!("there are two named `{name}`"));
                checks.within(name, |checks| check_part(part, "", checks));
            });
        }
        let mut flattener =
            Flattener { tree, sources: Vec::new(), named: BTreeMap::new(), library, checks };
        flattener.add_state(Source { state: &self.root, scope: ROOT, field: String::new() }, None);
        for (state, source) in std::mem::take(&mut flattener.sources) {
            flattener.add_transitions(state, &source);
            flattener.sources.push((state, source));
        }
        if flattener.checks.faults.list().is_empty() {
            flattener.check_loops();
        }
        Some(Tree { shape: shape(&flattener.tree), ..flattener.tree })
    }

    fn check_size(&self, evaluators: usize, library: &Library, checks: &mut Checks<'_>) {
        let (mut states, mut tasks, mut transitions, mut conditions, mut depth) = (0, 0, 0, 0, 0);
        let mut open = vec![(&self.root, 0)];
        while let Some((state, level)) = open.pop().filter(|_| states <= limits::TREE_PARTS) {
            open.extend(state.held(library).map(|it| (&it.root, level)));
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
            (evaluators, "evaluators", limits::TREE_PARTS),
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

/// A state as it was written.
struct Source<'a> {
    state: &'a State,
    /// The root of the tree or subtree that it was written in, to which its names belong.
    scope: u16,
    /// The field that faults name, with a dot at its end.
    field: String,
}

struct Flattener<'a, 'c> {
    tree: Tree,
    /// In the order of the states. One that holds a subtree comes again, with that tree's root.
    sources: Vec<(u16, Source<'a>)>,
    named: BTreeMap<(u16, &'a str), u16>,
    library: &'a Library,
    checks: &'a mut Checks<'c>,
}

impl<'a> Flattener<'a, '_> {
    fn add_state(&mut self, own: Source<'a>, parent: Option<u16>) {
        let Source { state: source, scope, ref field } = own;
        let id = self.tree.states.len() as u16;
        let mut state = FlatState { name: source.name.clone(), ..FlatState::default() };
        if let Some(parent) = parent {
            self.add_name((scope, &source.name), id, &format!("{field}name"));
            let parent = &mut self.tree.states[usize::from(parent)];
            parent.children.push(id);
            state.path = format!("{}/{}", parent.path, source.name).trim_start_matches('/').into();
            (state.lineage, state.tasks) = (parent.lineage.clone(), parent.tasks.clone());
        }
        state.inherited = state.tasks.len();
        state.when = self.add_conditions(&source.when, field);
        self.check_subtree(source, &format!("{field}tree"));
        let held = source.held(self.library).map(|it| Source {
            state: &it.root,
            scope: id,
            field: format!("{field}tree."),
        });
        let mut children = Vec::new();
        for Source { state: source, scope, field } in
            [Some(&own), held.as_ref()].into_iter().flatten()
        {
            for (nth, task) in source.tasks.iter().enumerate() {
                self.add_task(task, &mut state, &format!("{field}tasks.{nth}"));
            }
            let child = |(nth, state)| Source {
                state,
                scope: *scope,
                field: format!("{field}states.{nth}."),
            };
            children.extend(source.states.iter().enumerate().map(child));
        }
        state.lineage.push(id);
        self.tree.states.push(state);
        self.sources.extend([Some(own), held].into_iter().flatten().map(|it| (id, it)));
        children.into_iter().for_each(|child| self.add_state(child, Some(id)));
    }

    fn check_subtree(&mut self, source: &State, field: &str) {
        let Some(name) = &source.subtree else { return };
        let is_circular = matches!(self.library.get(name), Some(Subtree::Waiting));
        let circle = format_args!("`{}` leads to a tree that holds itself", clipped(name));
        self.checks
            .one_of(field, "state tree", name, &self.library.keys().collect::<Vec<_>>())
            .that(!is_circular, field, circle)
            .that(
                source.states.is_empty(),
                field,
                "a state has either `tree` or `states`; give the tree a state of its own",
            );
    }

    fn add_name(&mut self, key @ (_, name): (u16, &'a str), state: u16, field: &str) {
        let shown = clipped(name);
        let fault = if name.is_empty() || name.contains('/') {
            "must not be empty, or have a `/` in it".to_owned()
        } else if name.len() > limits::STATE_NAME_BYTES {
            format!("must not be longer than {} bytes", limits::STATE_NAME_BYTES)
        } else if KEYWORDS.contains(&name) {
            format!("`{shown}` has a meaning of its own in a transition; choose another name")
        } else if self.named.insert(key, state).is_some() {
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

    fn add_transitions(&mut self, state: u16, Source { state: source, scope, field }: &Source<'a>) {
        let mut inner_ends = 0;
        for (nth, Transition { trigger, to, when }) in source.transitions.iter().enumerate() {
            let field = format!("{field}transitions.{nth}.");
            if let Trigger::After(seconds) = trigger {
                let field = format!("{field}after");
                self.checks.delay(&field, seconds);
                let waits = seconds.extremes().into_iter().any(|&it| it != 0.0);
                self.checks.that(waits, &field, "must be more than zero, not 0");
            }
            let when = self.add_conditions(when, &field);
            if let Some(to) = self.target(state, *scope, to, &format!("{field}to")) {
                let transition = FlatTransition { trigger: trigger.clone(), to, when };
                let all = &mut self.tree.states[usize::from(state)].transitions;
                // A subtree deals with its own end, before the state that holds it does.
                let is_inner_end = *scope == state
                    && state != ROOT
                    && matches!(trigger, Trigger::Success | Trigger::Failure);
                all.insert(if is_inner_end { inner_ends } else { all.len() }, transition);
                inner_ends += usize::from(is_inner_end);
            }
        }
    }

    fn target(&mut self, from: u16, scope: u16, name: &'a str, field: &str) -> Option<Target> {
        match name {
            Transition::STOP => Some(Target::Stop),
            Transition::ROOT => Some(Target::Root(scope)),
            Transition::NEXT => {
                let has_next = self.tree.later_siblings(from).next().is_some();
                self.checks.that(
                    has_next,
                    field,
                    "no sibling comes after this state; name a state",
                );
                Some(Target::Next)
            }
            _ => self.named.get(&(scope, name)).copied().map(Target::State).or_else(|| {
                let known: Vec<_> = self
                    .named
                    .keys()
                    .filter(|it| it.0 == scope)
                    .map(|it| it.1)
                    .chain(KEYWORDS)
                    .collect();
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
                let field = &self.sources
                    [self.sources.partition_point(|it| usize::from(it.0) < start)]
                .1
                .field;
                self.checks.fault(&format!("{field}transitions.{nth}"), message);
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
