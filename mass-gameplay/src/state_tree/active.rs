//! What an entity holds of its tree, and the signals that wake it.

use std::sync::Arc;

use mass::{Fragment, SharedFragment, Signal};
use serde::{Deserialize, Serialize};

use super::TaskStatus;
use super::catalog::CompiledTrees;
use super::install::StateTreePlugin;
use crate::source::normalized;
use crate::{EntityTrait, TemplateBuilder, limits};

/// The trait `state_tree`: the entity runs the catalog's tree of this name. It is also the shared
/// fragment.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub struct StateTreeTrait(String);

impl StateTreeTrait {
    /// The tree of that name.
    pub fn new(tree: &str) -> Self {
        Self(normalized(tree))
    }

    /// The tree's name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl EntityTrait for StateTreeTrait {
    const NAME: &str = "state_tree";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.add(self.clone()).ensure::<ActiveStates>().plugin(StateTreePlugin);
        if let Some(tree) = CompiledTrees::find(&self.0, template.check()) {
            tree.parts().for_each(|part| (part.build)(part, template));
        }
    }
}

/// Where an entity is in its tree. Reflection finds the names in the field `path`, an `Arc<str>`.
#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(align(16))]
pub struct ActiveStates {
    pub(super) path: Arc<str>,
    pub(super) progress: Progress,
}

impl ActiveStates {
    /// The names from the top down, joined by `/`, as in `rest/sit`; empty if no state is active.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The names, from the top down.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.path.split_terminator('/')
    }

    /// Whether the state of that name is active.
    pub fn is_in(&self, state: &str) -> bool {
        self.names().any(|name| name == state)
    }

    /// Whether the tree has ended, so that only [`RestartTree`] wakes it.
    pub fn is_stopped(&self) -> bool {
        self.progress.stopped
    }
}

/// Makes an entity's tree tick.
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WakeTree;

/// Makes an entity leave all its states, and choose again from the top.
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RestartTree;

/// Sent to an entity whose active tasks will get no [`exit`](crate::Task::exit): it has lost its
/// tree or been given another, or the tree has changed since a save. A processor that runs on it
/// before [`Thinking`](crate::Thinking) does so before any new task starts.
///
/// Mass releases the tasks' smart-object slot and withdraws their look-at requests, but the agent
/// keeps walking.
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TasksAbandoned;

/// The end of a delay. It counts only if its state has stayed active since it was set.
#[derive(Signal, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(name = "TreeAlarm")]
pub(super) struct Alarm {
    depth: u8,
    step: u32,
    sleeper: AlarmKind,
}

/// What an alarm is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum AlarmKind {
    /// A task's delay, by the task's position among the active ones.
    Task(u8),
    /// A task's check of its own progress, which is kept apart from the task's delays.
    Poll(u8),
    /// A transition's delay, by the transition's position in its state.
    Transition(u16),
    /// The tree itself, which has more to do in the next frame.
    Tree,
}

/// A set of active tasks, by position.
pub(super) type TaskSet = u16;

const _: () = assert!(limits::ACTIVE_TASKS <= TaskSet::BITS as usize);

/// The first `count` tasks.
pub(super) fn first_tasks(count: usize) -> TaskSet {
    ((1_u32 << count) - 1) as TaskSet
}

/// Where an entity is in its tree, by positions in the tree's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    /// The `shape` of the tree that the other fields refer to.
    pub shape: u32,
    pub leaf: Option<u16>,
    /// How many of the active tasks have been entered.
    pub started: u8,
    /// How many transitions in a row were taken without waiting for anything.
    pub hasty: u8,
    pub stopped: bool,
    /// The active tasks by status. A task in none of the three sets is running, or yet to start.
    pub ongoing: TaskSet,
    pub succeeded: TaskSet,
    pub failed: TaskSet,
    /// Counts the transitions.
    pub step: u32,
    /// The step at which each active state was entered, the root's first.
    pub entered: [u32; limits::STATE_DEPTH + 1],
}

impl Progress {
    /// The same progress with no state active. The count of steps goes on, so that no old alarm is
    /// taken for a new one.
    pub fn cleared(&self, shape: u32) -> Self {
        Self { shape, step: self.step, ..Self::default() }
    }

    pub fn status(&self, position: u8) -> TaskStatus {
        match [self.ongoing, self.succeeded, self.failed].map(|set| set >> position & 1 == 1) {
            [_, _, true] => TaskStatus::Failed,
            [_, true, _] => TaskStatus::Succeeded,
            [true, ..] => TaskStatus::Ongoing,
            _ => TaskStatus::Running,
        }
    }

    pub fn set_status(&mut self, position: u8, status: TaskStatus) {
        let bit = |wanted| TaskSet::from(status == wanted) << position;
        self.keep_statuses(!(1 << position));
        self.ongoing |= bit(TaskStatus::Ongoing);
        self.succeeded |= bit(TaskStatus::Succeeded);
        self.failed |= bit(TaskStatus::Failed);
    }

    pub fn keep_statuses(&mut self, kept: TaskSet) {
        self.ongoing &= kept;
        self.succeeded &= kept;
        self.failed &= kept;
    }

    pub fn alarm(&self, depth: u8, sleeper: AlarmKind) -> Alarm {
        Alarm { depth, step: self.entered[usize::from(depth)], sleeper }
    }

    pub fn resumption(&self) -> Alarm {
        self.alarm(0, AlarmKind::Tree)
    }

    pub fn awaits(&self, alarm: Alarm) -> bool {
        self.entered.get(usize::from(alarm.depth)) == Some(&alarm.step)
    }
}
