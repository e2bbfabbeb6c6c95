//! Storage, queries, processors, the scheduler, commands and observers.

mod cast;
mod drops;
mod failure;
mod rendezvous;

mod chunks;
mod commands;
mod derives;
mod entities;
mod fusing;
mod hostile_code;
mod large_flushes;
mod late_changes;
mod many_chunks;
mod observers;
mod panics;
mod parallel;
mod pinned;
mod processors;
mod queries;
mod schedule;
mod shared_values;
mod subsystems;
mod threads;
