//! Finding the entities that match, and reaching their data.
//!
//! Nothing here checks borrows while it runs. A query exists only where its requirements have been
//! checked against each other and against all that runs beside it: by the rules and the scheduler
//! in a processor, and by the borrow of the world outside one.

mod chunk_iter;
mod data;
mod fetch;
mod filter;
mod iter;
mod narrow;
mod parallel;
mod runs;
mod splitter;
mod standalone;
mod state;
mod toggle;
mod view;

pub use data::{Data, IterableData, ParallelData, QueryData, ReadOnlyData};
pub use fetch::{Cursor, Param};
pub use filter::{
    Added, AnyOf, Changed, ChunkFilter, ElementSet, Filter, Has, Where, With, Without,
};
pub use iter::{Iter, IterMut};
pub use narrow::{Narrowing, Unnarrowed};
pub use parallel::{Scratch, WorkerState};
pub use standalone::ChangeCursor;
pub use toggle::Toggle;
pub use view::Query;

pub(crate) use chunk_iter::{ChunkIter, Chunks, Span};
pub(crate) use fetch::Env;
pub(crate) use splitter::{Splitter, Task};
pub(crate) use standalone::{QueryCache, RowVisitor};
pub(crate) use state::QueryState;
pub(crate) use view::View;
