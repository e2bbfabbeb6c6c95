//! From a user's function to something that can run.
//!
//! The macro builds a constant [`Definition`]. A [`Runner`] checks it again with `TypeId`s, keeps
//! its state, and binds its parameters for each run.

mod definition;
mod generic;
mod observer;
mod params;
mod run;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod signature;
mod state;

pub use definition::{
    Addable, Definition, Event, Label, Observer, Options, Orderable, Processor, ProcessorGroup,
    Registration,
};
pub use generic::{Item, Lent, Params};
pub use params::{Concurrent, Local};
pub use signature::{Parameter, Signature};

pub(crate) use runner::{Run, Runner};
#[cfg(feature = "serde")]
pub(crate) use saved::Kept;
pub(crate) use state::{State, WorldState, world_param};
