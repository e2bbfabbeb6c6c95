//! Storage, queries, processors, the scheduler, commands and observers.

mod cast;
mod drops;
mod failure;
mod rendezvous;

mod chunks;
mod commands;
mod derives;
mod entities;
mod hostile_code;
mod late_changes;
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
