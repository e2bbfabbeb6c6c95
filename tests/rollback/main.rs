//! Lockstep with rollback, through the public API, over a network in memory whose faults are seeded.

mod desyncs;
mod game;
mod network;
mod playing;
mod recordings;
