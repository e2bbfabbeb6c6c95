//! Finding entities by a field, or by a key that is computed from a fragment.
//!
//! `table` maps keys to entities, `fragment` keeps the tables of one fragment in step with the world,
//! and `lookup` and `unique` are what users call.

mod fragment;
mod lookup;
mod table;
mod unique;

pub use lookup::{Index, IndexKey, IndexSource, declare_index, find_all, find_one};
pub use unique::{Unique, declare_unique};
