//! The debugger through its HTTP API, against a simulation that ticks on a thread of its own.

mod client;
mod control;
mod edits;
mod garden;
mod guards;
mod views;
