//! The simulation: which processors there are, in what order they run, and on which threads.
//!
//! `registry` holds what the user has said, and `order` sorts it. `layout` cuts that list into segments
//! and fuses neighbours, and `compile` keeps the result. `execute` runs a phase, `segment` a part of one,
//! and `overlap` its independent units at once, as `waits` allows. `graph` describes it all for the user.

mod bits;
mod builder;
mod compile;
#[cfg(debug_assertions)]
mod detector;
mod execute;
mod fixed;
mod frame;
mod fusion;
mod graph;
mod inspect;
mod layout;
mod node;
mod order;
mod overlap;
mod registry;
mod segment;
mod simulation;
mod waits;

pub use builder::{Plugin, SimulationBuilder};
pub use fixed::FixedStep;
pub use frame::Frame;
pub use fusion::Fusion;
pub use graph::{Edge, Graph, Reason};
pub use inspect::{Hindrance, Occasion, ProcessorRef};
pub use simulation::Simulation;

use compile::Schedule;
