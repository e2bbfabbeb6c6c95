//! What a processor or a query needs, as constants.
//!
//! Each parameter type gives a tree of [`Access`]. The compile-time checks, the same checks again
//! with `TypeId`s, the binding of data and the scheduler's graph all read that one tree.

mod access;
mod conflict;
mod rules;
mod set;

pub use access::{Access, StateSpec};
pub(crate) use conflict::{Conflict, Footprint, conflicts};
pub(crate) use rules::Setting;
pub use rules::{Verdict, check};
pub(crate) use set::OWN;
pub use set::{Grain, Presence, Requirement, Requirements, Usage};
