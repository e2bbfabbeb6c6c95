//! The simulation: which processors there are, in what order they run, and on which threads.
//!
//! `registry` holds what the user has said. `order` sorts it, and `graph` adds the conflicts.
//! `execute` runs a phase in the sorted order, and `overlap` runs the independent parts at once.

mod builder;
#[cfg(debug_assertions)]
mod detector;
mod execute;
mod fixed;
mod frame;
mod graph;
mod inspect;
mod order;
mod overlap;
mod registry;
mod simulation;

pub use builder::{Plugin, SimulationBuilder};
pub use fixed::FixedStep;
pub use frame::Frame;
pub use graph::{Edge, Graph, Reason};
pub use inspect::{Hindrance, Occasion, ProcessorRef};
pub use simulation::Simulation;
