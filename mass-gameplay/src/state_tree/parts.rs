//! The three sorts of Rust type that a tree is made of, and their erased form.

use std::any::{Any, TypeId};
use std::sync::Arc;

use mass::{Grain, Item, Params, Processor, QueryData, SimulationBuilder};

use super::calls::{enter_tasks, exit_tasks, run_evaluators, test_conditions, tick_tasks};
use super::{TaskContext, TreeContext, TreeValue};
use crate::{Checks, TemplateBuilder};

/// The status of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskStatus {
    /// It is at work, and its state waits for it.
    Running,
    /// It goes on for as long as its state does, and the state does not wait for it.
    Ongoing,
    /// It is done.
    Succeeded,
    /// It has failed, and so has its state.
    Failed,
}

/// Something that an entity does while a state is active. Its fields are its parameters in the
/// tree; what differs from entity to entity belongs in fragments, or in a [`TaskState`](crate::TaskState).
///
/// - Tasks start in the order listed, parents' first. If one state in the catalog lists task type A
///   before B, and another B before A, the second task may start a frame late.
/// - Tasks of one type exit in reverse order. Do not rely on the order of exits between types.
/// - A task runs on one thread, unless it sets [`PARALLEL`](Self::PARALLEL).
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{Task, TaskContext, TaskStatus, TemplateBuilder};
///
/// #[derive(Fragment, Default)]
/// struct Hunger(f32);
///
/// #[derive(serde::Deserialize)]
/// struct Eat { seconds: f32 }
///
/// impl Task for Eat {
///     const NAME: &str = "eat";
///     type Data = &'static mut Hunger;
///     type Params = ();
///
///     fn enter(&self, _: &mut Hunger, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         task.wake_after(self.seconds);
///         TaskStatus::Running
///     }
///
///     fn tick(&self, hunger: &mut Hunger, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         if !task.is_due() {
///             return TaskStatus::Running;
///         }
///         hunger.0 = 0.0;
///         TaskStatus::Succeeded
///     }
///
///     fn build(&self, template: &mut TemplateBuilder) {
///         template.ensure::<Hunger>();
///     }
/// }
/// ```
pub trait Task: Send + Sync + 'static {
    /// Its key in a file.
    const NAME: &'static str;
    /// The name of a task that must stand before it, in its state or in an ancestor.
    const AFTER: Option<&'static str> = None;
    /// What it reads and writes of its own entity, as the data of a query.
    type Data: QueryData + 'static;
    /// What else it needs: subsystems, queries, the clock. Commands and random numbers are in the
    /// context.
    type Params: Params;

    /// Lets several threads call it at once, for different entities. Leave it off if the order of
    /// calls matters, as with a `Mutex` or an atomic. It has no effect if the task writes anything but
    /// its entity's fragments, or takes a `Local`, an `Index` or a subsystem that is not
    /// `thread_safe_read`.
    const PARALLEL: bool = false;

    /// Called when the task's state has been entered.
    fn enter(
        &self,
        data: Item<'_, Self::Data>,
        params: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus;

    /// Called whenever the tree is woken, by anything, until the task has finished. By default it
    /// stays as it is.
    fn tick(
        &self,
        _data: Item<'_, Self::Data>,
        _params: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        task.status()
    }

    /// Called when the task's state is left. That happens once for each [`enter`](Self::enter),
    /// unless the entity is destroyed first, or is sent [`TasksAbandoned`](crate::TasksAbandoned).
    fn exit(
        &self,
        _data: Item<'_, Self::Data>,
        _params: &mut Item<'_, Self::Params>,
        _task: &mut TaskContext<'_>,
    ) {
    }

    /// Reports faults in its fields.
    fn check(&self, _checks: &mut Checks<'_>) {}

    /// Says what it adds to each config that uses the tree and what it needs of it, as a trait does.
    fn build(&self, _template: &mut TemplateBuilder<'_>) {}
}

/// A test on entering a state or taking a transition. All of a tree's conditions are tested on each
/// of its ticks, so one must have no effect.
pub trait Condition: Send + Sync + 'static {
    /// Its key in a file.
    const NAME: &'static str;
    /// As [`Task::Data`].
    type Data: QueryData + 'static;
    /// As [`Task::Params`].
    type Params: Params;

    /// As [`Task::PARALLEL`].
    const PARALLEL: bool = false;

    /// Whether it holds for this entity now.
    fn holds(
        &self,
        data: Item<'_, Self::Data>,
        params: &Item<'_, Self::Params>,
        tree: &mut TreeContext<'_>,
    ) -> bool;

    /// As [`Task::check`].
    fn check(&self, _checks: &mut Checks<'_>) {}

    /// As [`Task::build`].
    fn build(&self, _template: &mut TemplateBuilder<'_>) {}
}

/// Works out a named value at the start of each tick, for the tree's conditions and tasks.
pub trait Evaluator: Send + Sync + 'static {
    /// Its key in a file.
    const NAME: &'static str;
    /// As [`Task::Data`].
    type Data: QueryData + 'static;
    /// As [`Task::Params`].
    type Params: Params;

    /// As [`Task::PARALLEL`].
    const PARALLEL: bool = false;

    /// The value for this entity now. It does not see the values of other evaluators.
    fn evaluate(
        &self,
        data: Item<'_, Self::Data>,
        params: &Item<'_, Self::Params>,
        tree: &mut TreeContext<'_>,
    ) -> TreeValue;

    /// As [`Task::check`].
    fn check(&self, _checks: &mut Checks<'_>) {}

    /// As [`Task::build`].
    fn build(&self, _template: &mut TemplateBuilder<'_>) {}
}

pub(super) type Installer = fn(SimulationBuilder) -> SimulationBuilder;

/// A task, a condition or an evaluator.
#[derive(Clone)]
pub(super) struct Part {
    pub name: &'static str,
    pub id: TypeId,
    /// See [`Task::AFTER`].
    pub after: Option<&'static str>,
    /// Whether its `Params` take something of an entity, so that its processors would run for each.
    pub misplaces_data: bool,
    value: Arc<dyn Any + Send + Sync>,
    pub check: fn(&Self, &mut Checks<'_>),
    pub build: fn(&Self, &mut TemplateBuilder<'_>),
    pub install: Installer,
}

macro_rules! erase {
    ($($make:ident<$T:ident: $sort:ident>, $after:expr, [$($processor:ident),+];)*) => {$(
        pub fn $make<$T: $sort>(value: $T) -> Self {
            Self {
                name: $T::NAME,
                id: TypeId::of::<$T>(),
                after: $after,
                misplaces_data: [$(<$processor<$T> as Processor>::REQUIREMENTS.grain()),+]
                    .iter()
                    .any(|grain| !matches!(grain, Grain::Frame)),
                value: Arc::new(value),
                check: |part, checks| part.get::<$T>().check(checks),
                build: |part, template| part.get::<$T>().build(template),
                install: |builder| builder$(.require::<$processor<$T>>())+,
            }
        }
    )*};
}

impl Part {
    erase! {
        task<T: Task>, T::AFTER, [tick_tasks, exit_tasks, enter_tasks];
        condition<T: Condition>, None, [test_conditions];
        evaluator<T: Evaluator>, None, [run_evaluators];
    }

    pub fn get<T: 'static>(&self) -> &T {
        self.value.downcast_ref().expect("calls are queued by the type of their part")
    }
}
