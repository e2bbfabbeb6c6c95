//! Storage, queries, processors, the scheduler, commands and observers.

mod pinned;
