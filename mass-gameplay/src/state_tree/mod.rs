//! State trees: what an agent does, as nested states with tasks and transitions.
//!
//! A [`StateTree`] of [`State`]s and [`Transition`]s belongs to the [`Catalog`], and a config names it
//! in its [`StateTreeTrait`]. Each entity holds only its [`ActiveStates`]. A tree ticks in the group
//! [`Thinking`], and only when a signal or a delay wakes it, so a waiting agent costs nothing.
//!
//! | part | it | built in |
//! |---|---|---|
//! | [`Task`] | acts while its state is active | [`Wait`], [`Stand`], [`Halt`], [`MoveTo`], [`FollowRoute`], [`DriveTo`], [`Despawn`] |
//! | [`Condition`] | guards a state or a transition | [`Chance`], [`ValueIn`] |
//! | [`Evaluator`] | finds a [`TreeValue`] for the other parts | [`DistanceFrom`] |
//!
//! Implement those traits for parts of your own. A task that walks uses [`Locomotion`], and can take
//! its goal from the file as a [`Destination`]. [`smart_object`](crate::smart_object) and
//! [`look_at`](crate::look_at) bring further tasks.
//!
//! [`StateTree`], [`Task`] and [`Locomotion`] each have an example. The manual's page is
//! `docs/topics/gameplay/state-trees.md`.

// Each type of task, condition and evaluator has processors of its own, so the scheduler sees its
// access. A frame's work is a queue of the entities that were signalled, which passes through
// those processors in stages, with no flush in between. So a tree takes at most one step a frame,
// and no tree can hang a frame. The queue is cut into shards, which the threads share.

mod active;
mod calls;
mod catalog;
mod compile;
mod context;
mod decide;
mod definition;
mod drawing;
mod install;
mod library;
mod parts;
mod read;
mod task_state;
mod tree;
mod waking;
mod work_queue;

pub use active::{ActiveStates, RestartTree, StateTreeTrait, TasksAbandoned, WakeTree};
pub(crate) use calls::allow_cosmetic_task;
pub use context::{TaskContext, TreeContext, TreeValue};
pub use definition::{State, StateTree, Transition};
pub use install::Thinking;
pub use library::{
    Chance, Despawn, Destination, DestinationParams, DistanceFrom, DriveTo, FollowRoute, Halt,
    Locomotion, LocomotionData, MoveTo, NextStop, Stand, ValueIn, Wait,
};
pub use parts::{Condition, Evaluator, Task, TaskStatus};
pub use task_state::TaskState;
pub(crate) use tree::Tree;

use crate::{Catalog, GoalReached, GoalUnreachable};

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<StateTreeTrait>()
        .task::<Wait>()
        .task::<Stand>()
        .task::<Halt>()
        .task::<Despawn>()
        .task::<MoveTo>()
        .task::<DriveTo>()
        .task::<FollowRoute>()
        .condition::<Chance>()
        .condition::<ValueIn>()
        .evaluator::<DistanceFrom>()
        .signal::<GoalReached>()
        .signal::<GoalUnreachable>()
        .signal::<crate::NoProgress>()
        .signal::<crate::LinkEntered>()
        .signal::<crate::LinkLeft>()
        .painter(mass::DebugLayer::Overlay, drawing::paint)
}
