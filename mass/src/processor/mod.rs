//! From a user's function to something that can run.
//!
//! The macro builds a constant [`Definition`]. A [`Runner`] checks it again with `TypeId`s, keeps
//! its state, and binds its parameters for each run.

mod condition;
mod definition;
mod frame;
mod fused;
mod observer;
mod own_loop;
mod run;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod signature;

pub use condition::{Condition, ConditionInput};
pub use definition::{
    Addable, Definition, Event, Label, Observer, Options, Orderable, Processor, ProcessorGroup,
    Registration,
};
pub use signature::{Parameter, Signature};

pub(crate) use condition::{AnyCondition, Reads};
pub(crate) use fused::{FusedLoop, MAX_FUSED};
pub(crate) use runner::Runner;
