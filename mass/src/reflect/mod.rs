//! Working with types that are only known at run time, and describing how they are stored.

mod chunks;
mod copies;
mod dynamic;
mod inspect;
mod report;
mod value;

pub use chunks::ChunkRef;
pub use copies::NewRows;
pub use report::{ArchetypeReport, FieldLayout, LayoutReport};
pub use value::{ArcValue, Value, ValueMut, ValueRef};
