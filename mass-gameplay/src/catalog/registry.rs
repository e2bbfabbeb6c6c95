//! The named things of one sort that a catalog has been given, such as its spawners. Each came as a
//! value, as text or as a file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use crate::fault::{Faults, Place};
use crate::source::{self, Node, normalized};

/// One named thing, as it was given. It has no node if its file could not be parsed.
pub(crate) struct RegistryEntry<T> {
    pub at: Place,
    pub node: Option<Node>,
    /// The value, if it was written in Rust. A file is read later, once all types are registered.
    pub value: Option<T>,
}

/// The things of one sort, by name. `what` is the sort's name in messages.
pub(crate) struct Registry<T> {
    what: &'static str,
    pub all: BTreeMap<String, RegistryEntry<T>>,
}

impl<T> Registry<T> {
    pub fn new(what: &'static str) -> Self {
        Self { what, all: BTreeMap::new() }
    }

    pub fn put(&mut self, name: &str, given: RegistryEntry<T>, faults: &mut Faults) {
        match self.all.entry(normalized(name)) {
            Entry::Vacant(entry) => _ = entry.insert(given),
            Entry::Occupied(entry) => {
                let (what, other) = (self.what, &entry.get().at);
                let message = format!("there is a {what} named `{name}` already: {other}");
                faults.push(&given.at, message);
            }
        }
    }

    pub fn value(&mut self, name: &str, value: T, faults: &mut Faults) {
        let at = Place::whole(format!("{} `{name}`", self.what));
        self.put(
            name,
            RegistryEntry { node: Some(Node::empty(at.clone())), at, value: Some(value) },
            faults,
        );
    }

    pub fn text(&mut self, name: &str, text: &str, faults: &mut Faults) {
        let at = Place::whole(format!("{} `{name}`", self.what));
        self.put(
            name,
            RegistryEntry { node: source::parse(text, &at, faults), at, value: None },
            faults,
        );
    }

    pub fn files(&mut self, path: &Path, faults: &mut Faults) {
        for file in source::toml_files(path, faults) {
            let (at, node) = (Place::of(&file), source::read_file(&file, faults));
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            self.put(&name, RegistryEntry { at, node, value: None }, faults);
        }
    }
}
