//! From a user's function to something that can run.
//!
//! The macro builds a constant [`Definition`]. A [`Runner`] checks it again with `TypeId`s, keeps
//! its state, and binds its parameters for each run.

mod definition;
mod frame;
mod observer;
mod own_loop;
mod run;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod signature;

pub use definition::{
    Addable, Definition, Event, Label, Observer, Options, Orderable, Processor, ProcessorGroup,
    Registration,
};
pub use signature::{Parameter, Signature};

pub(crate) use runner::Runner;
