//! What a part of a tree knows of the tick that it runs in.

use std::any::TypeId;
use std::fmt::{self, Display};
use std::ops::{Deref, DerefMut};

use glam::Vec3;
use mass::{Commands, Entity, Random, Signal};

use super::active::{Alarm, AlarmKind};
use super::work_queue::{Cause, TreeTick};
use super::{TaskStatus, Tree};

/// What an [`Evaluator`](super::Evaluator) finds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum TreeValue {
    /// It found nothing.
    #[default]
    Nothing,
    /// A number.
    Number(f32),
    /// A place in the world.
    Point(Vec3),
    /// An entity.
    Entity(Entity),
}

/// One entity's tick of its tree.
pub struct TreeContext<'a> {
    pub(super) tree: &'a Tree,
    pub(super) tick: &'a mut TreeTick,
    pub(super) causes: &'a [(Entity, Cause)],
    pub(super) values: &'a [TreeValue],
}

impl TreeContext<'_> {
    /// The entity whose tree it is.
    pub fn entity(&self) -> Entity {
        self.tick.entity
    }

    /// The entity's random numbers for this tick.
    pub fn random(&mut self) -> &mut Random {
        &mut self.tick.random
    }

    /// What the evaluator of that name has found.
    pub fn value(&self, evaluator: &str) -> TreeValue {
        let nth = self.tree.evaluators.iter().position(|(name, _)| name == evaluator);
        nth.and_then(|nth| self.values.get(nth)).copied().unwrap_or_default()
    }

    /// Whether this signal is among those that woke the tree. It can be only if a transition is on
    /// it, or [`TemplateBuilder::wake_on`](crate::TemplateBuilder::wake_on) has named it.
    pub fn received<S: Signal>(&self) -> bool {
        self.has(Cause::Signal(TypeId::of::<S>()))
    }

    /// Has `tick` return an error with this message, the tree's name and the entity.
    pub fn report(&mut self, message: impl Display) {
        self.tick.fault.get_or_insert_with(|| message.to_string().into());
    }

    fn has(&self, cause: Cause) -> bool {
        self.causes.iter().any(|it| it.1 == cause)
    }
}

/// A [`TreeContext`], with what belongs to one task.
pub struct TaskContext<'a> {
    pub(super) tree: TreeContext<'a>,
    pub(super) commands: &'a mut Commands,
    pub(super) name: &'static str,
    pub(super) position: u8,
    /// The depth of the task's state; `None` while that state is being left.
    pub(super) depth: Option<u8>,
    /// The step at which that state was entered.
    pub(super) step: u32,
}

impl TaskContext<'_> {
    /// For deferred changes and signals.
    pub fn commands(&mut self) -> &mut Commands {
        self.commands
    }

    /// Wakes the tree after that many seconds, unless the task's state has been left by then. Each
    /// call counts: a later one does not replace an earlier one.
    pub fn wake_after(&mut self, seconds: f32) {
        if seconds >= 0.0 && seconds.is_finite() {
            return self.set_alarm(AlarmKind::Task(self.position), seconds);
        }
        let name = self.name;
        self.report(format_args!(
            "`{name}` asks to be woken after {seconds} s; a delay must be finite, and zero or more"
        ));
    }

    /// Whether a [`wake_after`](Self::wake_after) of this task has caused this tick.
    pub fn is_due(&self) -> bool {
        self.has_alarm(AlarmKind::Task(self.position))
    }

    pub(super) fn poll_after(&mut self, seconds: f32) {
        self.set_alarm(AlarmKind::Poll(self.position), seconds);
    }

    pub(super) fn is_polled(&self) -> bool {
        self.has_alarm(AlarmKind::Poll(self.position))
    }

    /// What the task last returned; `Running` in `enter` and `exit`.
    pub fn status(&self) -> TaskStatus {
        self.tree.tick.progress.status(self.position)
    }

    /// Its position among the entity's active tasks, from 0. No other has it until this one exits.
    pub fn position(&self) -> usize {
        self.position.into()
    }

    fn alarm(&self, sleeper: AlarmKind) -> Option<Alarm> {
        Some(self.tree.tick.progress.alarm(self.depth?, sleeper))
    }

    fn set_alarm(&mut self, sleeper: AlarmKind, seconds: f32) {
        if let Some(alarm) = self.alarm(sleeper) {
            self.commands.signal_after(self.tree.entity(), seconds, alarm);
        }
    }

    fn has_alarm(&self, sleeper: AlarmKind) -> bool {
        self.alarm(sleeper).is_some_and(|alarm| self.tree.has(Cause::Alarm(alarm)))
    }
}

impl<'a> Deref for TaskContext<'a> {
    type Target = TreeContext<'a>;

    fn deref(&self) -> &Self::Target {
        &self.tree
    }
}

impl DerefMut for TaskContext<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.tree
    }
}

impl fmt::Debug for TreeContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the tree `{}` of {:?}", self.tree.name, self.entity())
    }
}

impl fmt::Debug for TaskContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task {} in {:?}", self.position, self.tree)
    }
}
