//! A web page that shows a running Mass simulation: its world, archetypes, processors and entities.
//!
//! ```
//! use mass::prelude::*;
//! use mass_debugger::Debugger;
//!
//! let mut sim = Simulation::builder().build()?;
//! println!("{}", Debugger::attach(&mut sim)?.url());
//! sim.tick(0.1)?;
//! # Ok::<(), mass::BoxedError>(())
//! ```
//!
//! The page is served by a thread of its own, on loopback only. Its requests are answered at the
//! start of the next `tick`, which also waits there while the page has the simulation paused.

#![forbid(unsafe_code)]

mod debugger;
mod http;
mod refusal;
mod session;
mod view;

pub use debugger::{Debugger, DebuggerBuilder, Error};

#[cfg(doctest)]
#[doc = include_str!("../../docs/how-to/debugger.md")]
struct DebuggerPage;
