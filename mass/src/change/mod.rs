//! The world's state, the cell through which running code reaches it, and the one pipeline that every
//! structural change passes.
//!
//! A change is validated, the listeners are told, the storage transfers the rows, and the listeners
//! are told again. So no route can skip an observer, a group, an index or a relation.
//!
//! [`World`] is defined here because processors and commands name it. It has only the state that all
//! layers share. Each layer above adds its own calls, and keeps its own state in an extension.

mod cell;
mod despawn;
mod edit;
mod flips;
mod listeners;
mod spawn;
mod state;
mod subsystems;
mod threads;
mod tracking;
mod validate;
mod watchers;

pub(crate) use cell::{ExclusiveCell, WorldCell};
pub(crate) use despawn::Victims;
pub(crate) use listeners::{Change, Interest, Listener, Role, Transition};
pub(crate) use spawn::LARGE_BUNDLE_BYTES;
pub use state::{NetMode, World};
pub use tracking::declare_tracked;
pub(crate) use validate::{check_memory, short_of_its_hint};
#[cfg(feature = "serde")]
pub(crate) use watchers::Latecomers;
pub(crate) use watchers::{Watcher, Written};
