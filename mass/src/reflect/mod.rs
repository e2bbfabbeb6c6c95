//! The calls that work with types that are only known at run time, and reports on how they are stored.

mod chunks;
mod copies;
mod dynamic;
mod report;

pub use chunks::ChunkRef;
pub use copies::NewRows;
pub use report::{ArchetypeReport, FieldLayout, LayoutReport};
