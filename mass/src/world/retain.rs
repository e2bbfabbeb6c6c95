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
struct Ledger {
    held: BTreeMap<Entity, Holders>,
    /// The entities whose last guard has gone since the last flush.
    let_go: Vec<Entity>,
}

pub(super) struct Retainers {
    ledger: Option<Arc<Mutex<Ledger>>>,
    record_owners: bool,
}

impl Retainers {
    pub fn new(record_owners: bool) -> Self {
        Self { ledger: None, record_owners }
    }
}

/// Keeps an entity's index from going to another entity. It does not keep the entity alive.
#[must_use = "the slot is only kept while the guard lives"]
pub struct Retained {
    ledger: Arc<Mutex<Ledger>>,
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
        let Ledger { held, let_go } = &mut *lock(&self.ledger);
        let Some(holders) = held.get_mut(&self.entity) else { return };
        holders.count -= 1;
        if let Some(at) = holders.owners.iter().position(|owner| *owner == self.owner) {
            holders.owners.remove(at);
        }
        if holders.count == 0 {
            held.remove(&self.entity);
            let_go.push(self.entity);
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
        let ledger = Arc::clone(self.retainers.ledger.get_or_insert_default());
        {
            let mut ledger = lock(&ledger);
            let holders = ledger.held.entry(entity).or_default();
            holders.count += 1;
            holders.owners.extend(self.retainers.record_owners.then_some(owner));
        }
        Ok(Retained { ledger, entity, owner })
    }

    /// How many guards hold the entity.
    pub fn retain_count(&self, entity: Entity) -> usize {
        let ledger = self.retainers.ledger.as_deref();
        ledger.and_then(|ledger| Some(lock(ledger).held.get(&entity)?.count)).unwrap_or(0)
    }

    /// The destroyed entities that are still retained, by handle.
    pub fn leaks(&self) -> Vec<Leak> {
        let Some(ledger) = self.retainers.ledger.as_deref().map(lock) else { return Vec::new() };
        let dead = ledger.held.iter().filter(|(entity, _)| !self.contains(**entity));
        dead.map(|(&entity, it)| Leak { entity, count: it.count, owners: it.owners.clone() })
            .collect()
    }

    #[inline]
    pub(crate) fn release_retained(&mut self) {
        let Some(ledger) = &self.retainers.ledger else { return };
        let Ledger { held, let_go } = &mut *lock(ledger);
        // Guards may be dropped on any thread, and the order decides the next handles.
        let_go.sort_unstable();
        for entity in let_go.drain(..).filter(|entity| !held.contains_key(entity)) {
            self.storage.slots.unpin(entity);
        }
    }
}
