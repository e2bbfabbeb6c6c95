//! The world: entities, subsystems and the clock, and every direct call on them.
//!
//! All structural changes pass through `change` and `place`, which tell the listeners. So no route
//! can skip an observer, a group, an index or a relation.

mod access;
mod archetypes;
mod batch;
mod builder;
mod change;
mod composition;
mod edit;
mod listeners;
mod place;
mod reserve;
mod retain;
mod shared;
mod spawn;
mod subsystems;
mod view;

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Mutex;

pub use archetypes::Archetype;
pub use builder::{NetMode, WorldBuilder};
pub use composition::Composition;
pub(crate) use listeners::{Change, Held, Interest, Listener, Role, Step, Watcher};
pub(crate) use place::Run;
pub use reserve::{Reserve, Status};
pub use retain::{Leak, Retained};
pub use shared::Shared;
pub(crate) use spawn::LARGE_BUNDLE_BYTES;
pub use view::{EntityMut, EntityRef};

use crate::command::Deferred;
use crate::error::Faults;
use crate::meta::{Element, TypeInfo, TypeMap};
use crate::query::Plans;
use crate::signal::Channels;
use crate::storage::{Location, Storage};
use crate::unwind::{lock, lock_mut};
use crate::workers::Workers;
use crate::{Entity, Error, Time};

/// Entities with their data, subsystems, and a clock.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment, Debug, PartialEq)]
/// struct Health(u32);
/// #[derive(Tag)]
/// struct Hero;
///
/// let mut world = World::new();
/// let hero = world.spawn((Health(10), Hero));
/// world.get_mut::<Health>(hero).unwrap().0 -= 3;
/// world.remove::<Hero>(hero)?;
/// assert_eq!(world.get(hero), Some(&Health(7)));
/// # Ok::<(), mass::Error>(())
/// ```
pub struct World {
    pub(crate) storage: Storage,
    pub(crate) plans: Plans,
    pub(crate) workers: Workers,
    pub(crate) listeners: listeners::Listeners,
    pub(crate) subsystems: subsystems::Subsystems,
    pub(crate) deferred: Deferred,
    pub(crate) channels: Channels,
    pub(crate) mode: NetMode,
    pub(crate) seed: u64,
    pub(crate) skipped: u64,
    pub(crate) time: Time,
    /// What the optional features keep, so that a world without them pays nothing.
    extensions: TypeMap<Box<dyn Any + Send + Sync>>,
    /// The types whose set-up has run.
    met: TypeMap<()>,
    retainers: retain::Retainers,
    faults: Mutex<Faults>,
    /// Unique in the process. Caches keep it, to notice when they meet another world.
    id: u64,
    context: Option<String>,
    /// Scratch space for batches.
    rows: Vec<u32>,
    runs: Vec<Run>,
}

static_assertions::assert_impl_all!(World: Send, Sync);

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
        self.meet(TypeInfo::of::<T>())
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    /// Fails unless a cached thing that was made for the world `id` meets that world.
    pub(crate) fn check_id(&self, id: u64, what: &str) -> Result<(), Error> {
        if id == self.id { Ok(()) } else { Err(Error::WrongWorld { what: format!("`{what}`") }) }
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location, Error> {
        match self.storage.slots.locate(entity) {
            Some(location) => Ok(location),
            None => Err(self.why_missing(entity)),
        }
    }

    #[cold]
    fn why_missing(&self, entity: Entity) -> Error {
        if entity.context() != self.context_id() {
            Error::ForeignEntity { entity, context: self.context_id() }
        } else if self.storage.slots.is_reserved(entity) {
            Error::Reserved { entity }
        } else {
            Error::Dead { entity }
        }
    }

    pub(crate) fn check_context(&self, info: &TypeInfo) -> Result<(), Error> {
        let allowed = info.declaration.contexts;
        if allowed.is_empty() || self.context_name().is_some_and(|name| allowed.contains(&name)) {
            return Ok(());
        }
        let context = match self.context_name() {
            Some(name) => format!("the context `{name}`"),
            None => "a world without a context".to_owned(),
        };
        Err(Error::WrongContext { name: info.name(), allowed, context })
    }

    /// Must precede the first use of a type.
    pub(crate) fn meet(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        if self.met.get(info.id).is_none() {
            self.check_context(info)?;
            self.met.insert(info.id, ());
            self.storage.register(info);
            if let Some(set_up) = info.declaration.set_up {
                set_up(&mut SetUp(self));
            }
        }
        Ok(())
    }

    pub(crate) fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions.get(TypeId::of::<T>())?.downcast_ref()
    }

    pub(crate) fn extension_or<T: Any + Send + Sync>(
        &mut self,
        make: impl FnOnce(&mut Self) -> T,
    ) -> &mut T {
        if self.extension::<T>().is_none() {
            let made = Box::new(make(self));
            self.extensions.insert(TypeId::of::<T>(), made);
        }
        self.extensions
            .get_mut(TypeId::of::<T>())
            .and_then(|it| it.downcast_mut())
            .expect("it is there now")
    }

    /// Keeps a fault for the running or the next `tick`, `run` or `flush`.
    #[cold]
    pub(crate) fn report(&self, error: Error) {
        lock(&self.faults).push(error);
    }

    #[inline]
    pub(crate) fn faults(&mut self) -> &mut Faults {
        lock_mut(&mut self.faults)
    }

    /// Starts a frame, or changes nothing.
    pub(crate) fn begin_frame(&mut self, dt: f32) -> Result<(), Error> {
        self.subsystems.check_thread()?;
        self.time.begin_frame(dt)?;
        self.skipped += self.channels.release_due(self.time.elapsed(), &self.storage.slots);
        Ok(())
    }

    pub(crate) fn end_frame(&mut self) {
        self.time.end_frame();
        self.channels.end_frame();
    }
}

/// What a type's set-up may do to a world. It gets no `&mut World`, which it could replace while
/// the caller holds ids of it.
pub struct SetUp<'w>(pub(crate) &'w mut World);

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
