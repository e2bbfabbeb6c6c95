//! What is known about a derived type: its kind, its fields, and how its key is written.

mod element;
mod info;
mod key;
mod probe;
mod type_map;

pub use element::{
    ChunkFragment, Element, EntityElement, Fragment, SharedFragment, Signal, Subsystem, Tag, kind,
    tag_field,
};
pub use info::{Declaration, FieldInfo, Kind, Saving, ThreadSafety, TypeInfo};
pub use key::{KeyWriter, SharedKey};
pub use probe::{Fallback, Probe};

pub(crate) use info::short_name;
pub(crate) use key::KeyMap;
pub(crate) use type_map::TypeMap;
