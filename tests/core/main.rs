//! Storage, queries, processors, the scheduler, commands and observers.

mod cast;
mod drops;
mod failure;
mod rendezvous;

mod chunks;
mod derives;
mod entities;
mod parallel;
mod pinned;
mod processors;
mod queries;
mod shared_values;
