//! From a file to a typed value, by way of a tree in which every value knows its line.
//!
//! Configs are merged as trees, so a fault in an inherited field points into the parent's file.

mod depth;
mod deserializer;
mod file;
mod misread;
mod node;
mod read;
mod scalars;

pub(crate) use file::{composed, nested_toml_files, normalized, parse, read_file, toml_files};
pub(crate) use node::{Item, Node, Table};
pub(crate) use read::{Reading, about, read_sound};
