//! What each workload does, apart from any library: its size, its data, its arithmetic and its checksum.
//!
//! Every library takes these from here, so they differ only in how they store and visit entities.

mod case;
mod declare;
mod entity;
mod motion;
pub mod pipeline;
mod table;
pub mod witness;

pub use case::{Case, Library, filling, repeating};
pub use entity::{
    Body, bit_sum, churned, digest, digest_value, is_chosen, is_rare, parent_of, shuffled,
    starting_body,
};
pub use motion::{DT, Vec3, advance, steer};
pub use table::{Plan, THREADS, Workload};
