//! Changes that are recorded now and applied later, in batches.
//!
//! A buffer has one queue for each type of command. All that decides the outcome is the order of
//! the commands in each queue, the order in which the queues were first used, and where the edits,
//! steps, signals, despawns and barriers stand among each other. Joining two buffers keeps all that, so a buffer joined from the pieces
//! of a parallel loop equals the one that a single thread would have recorded.

mod apply;
mod buffer;
mod deferred;
mod join;
mod record;
mod spec;
mod turns;

pub(crate) use buffer::Addressee;
pub use buffer::Commands;
pub(crate) use deferred::{Deferred, MAX_ROUNDS};
pub(crate) use spec::{Action, Spec, Specs, Step};
pub use spec::{BatchedCommand, CommandKind};
