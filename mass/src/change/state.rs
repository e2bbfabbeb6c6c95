//! What a world consists of, and the calls on it that the layers above build on.

use std::any::{Any, TypeId};
use std::sync::Mutex;

use super::despawn::{LinkHooks, Victims};
use super::flips::Flips;
use super::listeners::Listeners;
use super::subsystems::Subsystems;
use super::watchers::Watchers;
use crate::error::Faults;
use crate::meta::{SetUp, TypeInfo, TypeMap};
use crate::storage::{Location, MAX_TOGGLES, RowRange, Storage, ToggleSet};
use crate::unwind::{lock, lock_mut};
use crate::workers::Workers;
use crate::{Entity, Error, Time};

/// The part that a program plays in a game. A processor's `flags` name the modes that it runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetMode {
    /// It shows a world that a server simulates.
    Client,
    /// It simulates the world for clients.
    Server,
    /// It has no network.
    #[default]
    Standalone,
}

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
    pub(crate) workers: Workers,
    pub(crate) listeners: Listeners,
    pub(crate) watchers: Watchers,
    pub(crate) subsystems: Subsystems,
    pub(crate) context: Option<String>,
    pub(crate) mode: NetMode,
    /// Whether its simulation checks the use of every cosmetic type.
    pub(crate) lockstep: bool,
    pub(crate) seed: u64,
    /// How many commands and signals have named an entity that was not alive.
    pub(crate) skipped: u64,
    pub(crate) time: Time,
    /// What the layers above keep, by its type. A world without a feature pays nothing for it.
    extensions: TypeMap<Box<dyn Any + Send + Sync>>,
    /// The types whose set-up has run.
    registered: TypeMap<()>,
    faults: Mutex<Faults>,
    pub(crate) link_hooks: LinkHooks,
    /// One for each toggle that a listener follows.
    pub(super) flips: Vec<Flips>,
    /// Scratch space for batches.
    pub(super) victims: Victims,
    /// For each row of the running change, the toggles that it had before.
    pub(super) toggles_before: Vec<ToggleSet>,
    pub(super) rows: Vec<u32>,
    pub(super) ranges: Vec<RowRange>,
}

static_assertions::assert_impl_all!(World: Send, Sync);

impl World {
    pub(crate) fn with_storage(storage: Storage) -> Self {
        Self {
            storage,
            workers: Workers::fallback(),
            listeners: Listeners::default(),
            watchers: Watchers::default(),
            subsystems: Subsystems::default(),
            context: None,
            mode: NetMode::default(),
            lockstep: false,
            seed: 0,
            skipped: 0,
            time: Time::default(),
            extensions: TypeMap::default(),
            registered: TypeMap::default(),
            faults: Mutex::default(),
            link_hooks: LinkHooks::default(),
            flips: Vec::new(),
            victims: Victims::default(),
            toggles_before: Vec::new(),
            rows: Vec::new(),
            ranges: Vec::new(),
        }
    }

    /// Unique in the process, and never zero. Caches keep it, to notice when they meet another world.
    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.storage.id()
    }

    /// Fails unless a cached thing that was made for the world `id` meets that world.
    pub(crate) fn check_id(&self, id: u64, what: &str) -> Result<(), Error> {
        if id == self.id() { Ok(()) } else { Err(Error::WrongWorld { what: format!("`{what}`") }) }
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
        let context = self.storage.slots.context();
        if entity.context() != context {
            Error::ForeignEntity { entity, context }
        } else if self.storage.slots.is_reserved(entity) {
            Error::Reserved { entity }
        } else {
            Error::Dead { entity }
        }
    }

    pub(crate) fn check_context(&self, info: &TypeInfo) -> Result<(), Error> {
        let (allowed, own) = (info.declaration.contexts, self.context.as_deref());
        if allowed.is_empty() || own.is_some_and(|name| allowed.contains(&name)) {
            return Ok(());
        }
        let context = match own {
            Some(name) => format!("the context `{name}`"),
            None => "a world without a context".to_owned(),
        };
        Err(Error::WrongContext { name: info.name(), allowed, context })
    }

    /// Must precede the first use of a type.
    pub(crate) fn register_type(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        if self.registered.get(info.id).is_none() {
            self.check_context(info)?;
            if info.is_toggle() && self.storage.toggles().len() == MAX_TOGGLES {
                let reason = format!(
                    "is past the limit of {MAX_TOGGLES} toggles in a world; make a rarer one a plain tag"
                );
                return Err(Error::Unsuitable { name: info.name(), reason });
            }
            self.registered.insert(info.id, ());
            self.storage.register(info);
            if let Some(set_up) = info.declaration.set_up {
                set_up(&mut SetUp(self));
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions.get(TypeId::of::<T>())?.downcast_ref()
    }

    #[inline]
    pub(crate) fn extension_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.extensions.get_mut(TypeId::of::<T>())?.downcast_mut()
    }

    /// The extension `T`, which `make` gives if the world has none yet.
    #[inline]
    pub(crate) fn extension_or<T: Any + Send + Sync>(
        &mut self,
        make: impl FnOnce(&mut Self) -> T,
    ) -> &mut T {
        if self.extensions.get(TypeId::of::<T>()).is_none() {
            let made = Box::new(make(self));
            self.extensions.insert(TypeId::of::<T>(), made);
        }
        self.extension_mut().expect("it is there now")
    }

    /// The extension `T` beside the storage, to use both at once.
    #[inline]
    pub(crate) fn extension_and_storage<T: Any>(&mut self) -> Option<(&mut T, &mut Storage)> {
        Some((self.extensions.get_mut(TypeId::of::<T>())?.downcast_mut()?, &mut self.storage))
    }

    /// Forgets what is cached for the entities that a load has replaced.
    #[cfg(feature = "serde")]
    pub(crate) fn forget_old_entities(&mut self) {
        self.listeners.forget_transitions();
    }

    /// Frees the scratch space of changes, and what the watchers and the storage can spare.
    pub(crate) fn shrink_state(&mut self) {
        (self.victims, self.toggles_before, self.rows, self.ranges) = Default::default();
        self.flips.iter_mut().for_each(|it| it.entities = Vec::new());
        self.watchers.iter().for_each(|it| it.watcher.shrink());
        self.storage.shrink();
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
}

impl SetUp<'_> {
    pub(crate) fn world(&mut self) -> &mut World {
        self.0.downcast_mut().expect("only a world runs a set-up")
    }
}
