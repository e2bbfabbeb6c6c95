//! Saving and loading, checkpoints, and checksums.
//!
//! All go through one [`Image`](image::Image) of the world. `capture` makes it. `prepare` checks it
//! and runs all the user code that loading needs, without touching the world; `restore` then puts it
//! in place, and cannot fail. `file` turns an image into bytes and back, and `draft` replaces a file
//! in one step.

mod api;
mod capture;
mod check;
mod checksum;
mod draft;
mod file;
mod image;
mod migration;
mod prepare;
mod resolve;
mod restore;
mod stored;
mod values;

pub use api::Checkpoint;
pub use values::Transient;

use crate::Error;

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::Snapshot { message: message.into() }
}

pub(crate) fn corrupt(what: impl std::fmt::Display) -> Error {
    refusal(format!("the snapshot is damaged: {what}"))
}
