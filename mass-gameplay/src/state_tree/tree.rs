//! A checked tree, as flat lists, and how states are chosen in it.

use std::ops::Range;
use std::sync::Arc;

use super::active::{Progress, first_tasks};
use super::definition::Trigger;
use super::parts::Part;

/// The position of the root in [`Tree::states`].
pub(super) const ROOT: u16 = 0;

pub(crate) struct Tree {
    pub(super) name: String,
    /// A hash of all that a saved [`Progress`] refers to by position.
    pub(super) shape: u32,
    /// The states, each parent before its children.
    pub(super) states: Vec<FlatState>,
    pub(super) tasks: Vec<Part>,
    /// The conditions, each with the result that it must have.
    pub(super) conditions: Vec<(Part, bool)>,
    pub(super) evaluators: Vec<(String, Part)>,
}

#[derive(Default)]
pub(super) struct FlatState {
    pub name: String,
    pub path: Arc<str>,
    /// The states from the root down to this one.
    pub lineage: Vec<u16>,
    pub children: Vec<u16>,
    /// Its conditions, in [`Tree::conditions`].
    pub when: Range<usize>,
    /// The tasks of this state and its ancestors: each one's position in [`Tree::tasks`], and its
    /// state's depth.
    pub tasks: Vec<(u16, u8)>,
    /// How many of them are its ancestors'.
    pub inherited: usize,
    pub transitions: Vec<FlatTransition>,
}

pub(super) struct FlatTransition {
    pub trigger: Trigger,
    pub to: Target,
    pub when: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    State(u16),
    /// The root of the tree, or the state that holds a subtree. Its tasks outlast the choices below it.
    Root(u16),
    Next,
    Stop,
}

/// Where a transition ends, and how many of the active states stay active.
#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub leaf: Option<u16>,
    pub kept: usize,
    pub stops: bool,
}

impl Selection {
    pub const NOWHERE: Self = Self { leaf: None, kept: 0, stops: false };
    pub const STOP: Self = Self { stops: true, ..Self::NOWHERE };
}

/// How the active states have ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Success,
    /// With the depth of the state whose task has failed.
    Failure(usize),
}

impl FlatState {
    /// Whether the state is only there to choose between transitions, and so succeeds at once.
    pub fn is_branch(&self) -> bool {
        self.children.is_empty()
            && self.tasks.len() == self.inherited
            && self.transitions.iter().any(|it| matches!(it.trigger, Trigger::Success))
    }

    pub fn outcome(&self, progress: &Progress) -> Option<Outcome> {
        if let Some(&(_, depth)) = self.tasks.get(progress.failed.trailing_zeros() as usize) {
            return Some(Outcome::Failure(depth.into()));
        }
        let own = first_tasks(self.tasks.len()) & !first_tasks(self.inherited);
        let done = usize::from(progress.started) == self.tasks.len()
            && own & !(progress.succeeded | progress.ongoing) == 0
            && (own & progress.succeeded != 0 || self.is_branch());
        done.then_some(Outcome::Success)
    }
}

impl Tree {
    pub(super) fn state(&self, state: u16) -> &FlatState {
        &self.states[usize::from(state)]
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        let conditions = self.conditions.iter().map(|it| &it.0);
        self.evaluators.iter().map(|it| &it.1).chain(conditions).chain(&self.tasks)
    }

    /// Whether the progress is of this tree. One from a snapshot may be of an older form, or edited.
    pub(super) fn fits(&self, progress: &Progress) -> bool {
        let tasks = match progress.leaf.map(|leaf| self.states.get(usize::from(leaf))) {
            None => 0,
            Some(Some(leaf)) if leaf.children.is_empty() => leaf.tasks.len(),
            Some(_) => return false,
        };
        progress.shape == self.shape && usize::from(progress.started) <= tasks
    }

    /// Where a transition of the state `from` leads, unless that cannot be entered. `holds` says
    /// whether conditions do.
    pub(super) fn selection(
        &self,
        from: u16,
        to: Target,
        active: &[u16],
        holds: &impl Fn(&Range<usize>) -> bool,
    ) -> Option<Selection> {
        match to {
            Target::Stop => Some(Selection::STOP),
            Target::State(state) => self.reach(state, false, active, holds),
            Target::Root(state) => self.reach(state, true, active, holds),
            Target::Next => {
                self.later_siblings(from).find_map(|state| self.reach(state, false, active, holds))
            }
        }
    }

    pub(super) fn later_siblings(&self, state: u16) -> impl Iterator<Item = u16> {
        let parent = self.state(state).lineage.iter().nth_back(1);
        let siblings = parent.map_or(&[][..], |&parent| &self.state(parent).children);
        siblings.iter().copied().filter(move |&sibling| sibling > state)
    }

    fn reach(
        &self,
        state: u16,
        is_root: bool,
        active: &[u16],
        holds: &impl Fn(&Range<usize>) -> bool,
    ) -> Option<Selection> {
        let FlatState { lineage, children, .. } = self.state(state);
        let stays = usize::from(is_root && !children.is_empty());
        let ancestors = &lineage[..lineage.len() - 1 + stays];
        let kept = ancestors.iter().zip(active).take_while(|(a, b)| a == b).count();
        ancestors[kept..].iter().all(|&it| holds(&self.state(it).when)).then_some(())?;
        Some(Selection { leaf: Some(self.descend(state, holds)?), kept, stops: false })
    }

    fn descend(&self, state: u16, holds: &impl Fn(&Range<usize>) -> bool) -> Option<u16> {
        let FlatState { when, children, .. } = self.state(state);
        match (holds(when), children.is_empty()) {
            (false, _) => None,
            (true, true) => Some(state),
            (true, false) => children.iter().find_map(|&child| self.descend(child, holds)),
        }
    }
}
