//! The public calls on entities and subsystems. Each runs one change through the pipeline of `change`,
//! and then finishes it.

mod access;
mod archetypes;
mod batch;
mod builder;
mod composition;
mod edit;
mod flush;
mod reserve;
mod retain;
mod shared;
mod spawn;
mod subsystems;
mod take;
mod view;

use std::fmt;

pub use archetypes::Archetype;
pub use builder::WorldBuilder;
pub use composition::Composition;
pub use reserve::{Reserve, Status};
pub use retain::{Leak, Retained};
pub use view::EntityMut;

use crate::meta::{Element, TypeInfo};
use crate::{Entity, Error, NetMode, Time, World};

impl World {
    /// An empty world with the default settings.
    pub fn new() -> Self {
        Self::builder().finish()
    }

    /// Starts a world with a context, a chunk size or a seed of its own.
    pub fn builder() -> WorldBuilder {
        WorldBuilder::default()
    }

    /// How many entities are alive.
    pub fn len(&self) -> usize {
        self.storage.slots.living()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive in this world.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage.slots.locate(entity).is_some()
    }

    /// The simulated clock.
    pub fn time(&self) -> &Time {
        &self.time
    }

    /// Whether the world runs as a client, a server or alone.
    pub fn mode(&self) -> NetMode {
        self.mode
    }

    /// The name of the world's context, if it was given one.
    pub fn context_name(&self) -> Option<&str> {
        self.context.as_deref()
    }

    /// The context id that the world's handles carry.
    pub fn context_id(&self) -> u8 {
        self.storage.slots.context()
    }

    /// How many commands and signals have been skipped because their entity was not alive.
    pub fn skipped_commands(&self) -> u64 {
        self.skipped
    }

    /// Makes the world know `T` before any entity has it, so that it can be found by name.
    ///
    /// # Errors
    /// If `T` is limited to other contexts.
    pub fn register<T: Element>(&mut self) -> Result<(), Error> {
        self.register_type(TypeInfo::of::<T>())
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut world = f.debug_struct("World");
        world.field("context", &self.context).field("entities", &self.len());
        world.field("frame", &self.time.frame()).finish_non_exhaustive()
    }
}
