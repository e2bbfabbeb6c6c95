//! The subsystem through which a host gives its actors to a world.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;

use mass::{Entity, Subsystem};

use super::ActorHost;
use super::agents::RegisteredActor;
use super::leases::Lease;
use super::pool::Pools;

/// The actor hosts of a world, and which entity has which actor. Without this subsystem, entities
/// that would be actors are instances. Dropping it destroys every actor that it spawned.
#[derive(Subsystem)]
#[mass(game_thread, cosmetic_when = true)]
pub struct Actors {
    pub(super) pools: Pools,
    pub(super) leases: BTreeMap<Entity, Lease>,
    pub(super) agents: BTreeMap<Entity, RegisteredActor>,
    pub(super) spawns_per_frame: usize,
}

impl Actors {
    /// With one host, named `default`.
    pub fn new(host: impl ActorHost) -> Self {
        let (leases, agents) = (BTreeMap::new(), BTreeMap::new());
        Self { pools: Pools::new(64), leases, agents, spawns_per_frame: 4 }.host("default", host)
    }

    /// Adds a host for the configs that name it.
    ///
    /// # Panics
    /// If the name is taken.
    #[must_use]
    pub fn host(mut self, name: &str, host: impl ActorHost) -> Self {
        let free = self.pools.hosts.iter().all(|(known, _)| known != name);
        assert!(free, "the actor host name `{name}` is taken; choose another");
        self.pools.hosts.push((name.to_owned(), Box::new(host)));
        self
    }

    /// The most actors to spawn in one frame, over all hosts; 4 by default. The nearest entities
    /// get them. An actor from a pool does not count.
    #[must_use]
    pub fn spawns_per_frame(mut self, count: usize) -> Self {
        self.spawns_per_frame = count;
        self
    }

    /// The most idle actors to keep of each model; 64 by default. Further ones are destroyed.
    #[must_use]
    pub fn pool_size(mut self, count: usize) -> Self {
        self.pools.size = count;
        self
    }

    /// The host of that name, if it is an `H`.
    pub fn host_mut<H: ActorHost>(&mut self, name: &str) -> Option<&mut H> {
        let (_, host) = self.pools.hosts.iter_mut().find(|(known, _)| known == name)?;
        (&mut **host as &mut dyn Any).downcast_mut()
    }

    /// How many actors wait in the pools.
    pub fn idle(&self) -> usize {
        self.pools.idle()
    }
}

impl Drop for Actors {
    fn drop(&mut self) {
        // A host that has just panicked would likely do so again, and abort the process.
        if !std::thread::panicking() {
            self.leases.values_mut().for_each(|lease| lease.end(&mut self.pools));
            self.pools.destroy_idle();
        }
    }
}

impl fmt::Debug for Actors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.pools.hosts.iter().map(|(name, _)| name).collect();
        f.debug_struct("Actors").field("hosts", &hosts).finish_non_exhaustive()
    }
}
