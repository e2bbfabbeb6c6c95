//! State trees: nested states with tasks, conditions, evaluators and transitions.
//!
//! Each type of task, condition and evaluator has processors of its own, so the scheduler sees its
//! access. A frame's work is a queue of the entities that were signalled, which passes through
//! those processors in stages, with no flush in between. So a tree takes at most one step a frame,
//! and no tree can hang a frame.

mod active;
mod agenda;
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
mod tree;

pub use active::{ActiveStates, RestartTree, StateTreeTrait, TasksAbandoned, WakeTree};
pub use context::{TaskContext, TreeContext, TreeValue};
pub use definition::{State, StateTree, Transition};
pub use install::Thinking;
pub use library::{
    Chance, Destination, DistanceFrom, FollowRoute, MoveTo, NextStop, Stand, ValueIn, Wait,
};
pub(crate) use library::{Legs, LegsData};
pub use parts::{Condition, Evaluator, Task, TaskStatus};
pub(crate) use tree::Tree;

use crate::{Catalog, GoalReached, GoalUnreachable};

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<StateTreeTrait>()
        .task::<Wait>()
        .task::<Stand>()
        .task::<MoveTo>()
        .task::<FollowRoute>()
        .condition::<Chance>()
        .condition::<ValueIn>()
        .evaluator::<DistanceFrom>()
        .signal::<GoalReached>()
        .signal::<GoalUnreachable>()
        .painter(mass::DebugLayer::Overlay, drawing::paint)
}
