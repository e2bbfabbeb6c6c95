//! Guards that keep a destroyed entity's slot from being reused.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::unwind::lock;
use crate::{Entity, Error, World};

#[derive(Default)]
struct Holders {
    count: usize,
    owners: Vec<&'static str>,
}

#[derive(Default)]
struct Guards {
    held: BTreeMap<Entity, Holders>,
    /// The entities whose last guard has gone since the last flush.
    released: Vec<Entity>,
}

#[derive(Default)]
pub(super) struct Retainers {
    guards: Arc<Mutex<Guards>>,
    record_owners: bool,
}

impl Retainers {
    pub fn recording_owners() -> Self {
        Self { record_owners: true, ..Self::default() }
    }
}

/// Keeps an entity's index from going to another entity. It does not keep the entity alive.
#[must_use = "the slot is only kept while the guard lives"]
pub struct Retained {
    guards: Arc<Mutex<Guards>>,
    entity: Entity,
    owner: &'static str,
}

impl Retained {
    /// The entity that it holds.
    pub fn entity(&self) -> Entity {
        self.entity
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        let Guards { held, released } = &mut *lock(&self.guards);
        let Some(holders) = held.get_mut(&self.entity) else { return };
        holders.count -= 1;
        if let Some(at) = holders.owners.iter().position(|owner| *owner == self.owner) {
            holders.owners.remove(at);
        }
        if holders.count == 0 {
            held.remove(&self.entity);
            released.push(self.entity);
        }
    }
}

impl fmt::Debug for Retained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} retained by {}", self.entity, self.owner)
    }
}

/// A destroyed entity that is still retained.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leak {
    /// The entity.
    pub entity: Entity,
    /// How many guards hold it.
    pub count: usize,
    /// Who holds them; empty unless the world [records owners](crate::WorldBuilder::record_owners).
    pub owners: Vec<&'static str>,
}

impl World {
    /// A guard that keeps the entity's slot from being reused after a despawn, until the first
    /// flush after the guard is dropped.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn retain(&mut self, entity: Entity, owner: &'static str) -> Result<Retained, Error> {
        self.locate(entity)?;
        self.storage.slots.pin(entity);
        let retainers = self.extension_or(|_| Retainers::default());
        let guards = Arc::clone(&retainers.guards);
        {
            let mut guards = lock(&guards);
            let holders = guards.held.entry(entity).or_default();
            holders.count += 1;
            holders.owners.extend(retainers.record_owners.then_some(owner));
        }
        Ok(Retained { guards, entity, owner })
    }

    /// How many guards hold the entity.
    pub fn retain_count(&self, entity: Entity) -> usize {
        let guards = self.extension::<Retainers>().map(|it| &it.guards);
        guards.and_then(|guards| Some(lock(guards).held.get(&entity)?.count)).unwrap_or(0)
    }

    /// The destroyed entities that are still retained, by handle.
    pub fn leaks(&self) -> Vec<Leak> {
        let Some(guards) = self.extension::<Retainers>().map(|it| lock(&it.guards)) else {
            return Vec::new();
        };
        let dead = guards.held.iter().filter(|(entity, _)| !self.contains(**entity));
        dead.map(|(&entity, it)| Leak { entity, count: it.count, owners: it.owners.clone() })
            .collect()
    }

    #[inline]
    pub(super) fn release_retained(&mut self) {
        let Some((retainers, storage)) = self.extension_and_storage::<Retainers>() else { return };
        let Guards { held, released } = &mut *lock(&retainers.guards);
        // Guards may be dropped on any thread, and the order decides the next handles.
        released.sort_unstable();
        for entity in released.drain(..).filter(|entity| !held.contains_key(entity)) {
            storage.slots.unpin(entity);
        }
    }
}
