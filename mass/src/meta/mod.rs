//! What is known about a derived type: its kind, its fields and its key, and its values with the
//! type erased.

mod any_vec;
mod cosmetic;
mod element;
mod erased;
mod info;
mod key;
mod print;
mod probe;
#[cfg(feature = "serde")]
pub(crate) mod saving;
mod type_map;
mod value;

pub use cosmetic::Cosmetic;
pub use element::{
    ChunkFragment, Element, EntityElement, Fragment, SharedFragment, Signal, Subsystem, Tag, kind,
    tag_field,
};
pub use info::{Declaration, FieldInfo, Kind, Saving, SetUp, ThreadSafety, TypeInfo};
pub use key::{KeyWriter, SharedKey};
pub use probe::{Fallback, Probe};
#[cfg(feature = "serde")]
pub use saving::{
    DeclaredType, Serialisers, SerialisersFallback, SerialisersOf, SnapshotFormat, Wire, decode,
    encode, encoded_layout,
};
pub use value::{ArcValue, Value, ValueMut, ValueRef};

pub(crate) use any_vec::{AnySlice, AnyVec};
#[cfg(feature = "serde")]
pub(crate) use any_vec::{CopyType, SyncSlices};
pub(crate) use cosmetic::Barred;
pub(crate) use erased::{Moved, Source};
pub(crate) use info::short_name;
pub(crate) use key::KeyMap;
pub(crate) use type_map::TypeMap;
