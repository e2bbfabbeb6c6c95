//! The parameters of a processor that do not come from a chunk.
//!
//! A feature adds one by implementing the safe trait [`ParamState`], and naming it in `state_param!`.

mod builtin;
mod concurrent;
mod entities;
mod generic;
mod local;
mod partitioned;
mod received;
mod state;
mod threads;

pub(crate) use builtin::QueryParamState;
pub use concurrent::Concurrent;
pub use entities::{Entities, EntityRef};
pub use generic::{Item, Lent, Params};
pub use local::Local;
pub use partitioned::{Partition, Partitioned};
pub(crate) use received::Delivery;
pub use received::{On, Received, signal};
pub(crate) use state::{AnyState, ParamState, ReadPosition, RunContext, make_state, state_param};
#[cfg(feature = "serde")]
pub(crate) use state::{SavedLocal, SavedState};
pub use threads::Threads;
