//! A config written in Rust. It becomes the tree that a file would, so the two mix freely.

use serde::Serialize;

use super::{EntityTrait, TraitType};
use crate::fault::{Faults, Place};
use crate::source::{Item, Node, normalized};

/// A kind of entity: a list of traits, with an optional parent.
///
/// ```
/// use mass_gameplay::{Catalog, EntityConfig, MovementTrait};
///
/// let person = EntityConfig::new("person").with(MovementTrait::default());
/// let runner = EntityConfig::new("runner").parent("person").set("movement.speed", 1.8);
/// Catalog::new().config(person).config(runner).build()?;
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[must_use]
pub struct EntityConfig {
    pub(crate) name: String,
    pub(crate) node: Node,
    pub(crate) traits: Vec<TraitType>,
    pub(crate) faults: Faults,
}

impl EntityConfig {
    /// A config without traits.
    pub fn new(name: &str) -> Self {
        let node = Node::empty(Place::whole(format!("config `{name}`")));
        Self { name: normalized(name), node, traits: Vec::new(), faults: Faults::default() }
    }

    /// Starts from another config, which may be in a file.
    pub fn parent(self, name: &str) -> Self {
        self.set("parent", name)
    }

    /// Adds a trait with all its fields, and registers its type. A field that is `None` is not set.
    pub fn with<T: EntityTrait + Serialize>(mut self, value: T) -> Self {
        self.traits.push(TraitType::of::<T>());
        if size_of::<T>() == 0 { self.set(T::NAME, true) } else { self.set(T::NAME, value) }
    }

    /// Sets one key as a file would: `set("walker.speed", 2.0)`, `set("assorted.Guard", true)`, or
    /// `set("walker", false)` to drop a parent's trait.
    pub fn set(mut self, path: &str, value: impl Serialize) -> Self {
        let at = self.node.at.clone();
        match toml::Value::try_from(value) {
            Ok(value) => {
                let under = |node, key| Node {
                    at: at.clone(),
                    item: Item::Table([(normalized(key), node)].into()),
                };
                self.node.merge(&path.rsplit('.').fold(Node::from_value(value, &at), under));
            }
            Err(error) => self.faults.push(&at, format!("`{path}` has no form in TOML: {error}")),
        }
        self
    }
}
