//! The hosts, and the idle actors of each of their models.

use mass::Entity;

use super::{ActorHost, ActorId};
use crate::Error;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct HostId(usize);

/// One model of one host.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PoolId(usize);

/// An actor that is out of its pool.
pub(super) struct BorrowedActor {
    pub pool: PoolId,
    pub actor: ActorId,
    pub visible: bool,
}

struct Pool {
    host: HostId,
    model: String,
    idle: Vec<ActorId>,
}

pub(super) struct Pools {
    pub hosts: Vec<(String, Box<dyn ActorHost>)>,
    /// The most idle actors of one model.
    pub size: usize,
    pools: Vec<Pool>,
}

impl Pools {
    pub fn new(size: usize) -> Self {
        Self { hosts: Vec::new(), size, pools: Vec::new() }
    }

    pub fn host_named(&self, name: &str) -> Result<HostId, Error> {
        let names = || self.hosts.iter().map(|(name, _)| name);
        let found = names().position(|it| it == name).map(HostId);
        found.ok_or_else(|| Error::unknown("actor host", name, names()))
    }

    pub fn host(&mut self, host: HostId) -> &mut dyn ActorHost {
        &mut *self.hosts[host.0].1
    }

    pub fn host_of(&mut self, taken: &BorrowedActor) -> &mut dyn ActorHost {
        self.host(self.pools[taken.pool.0].host)
    }

    pub fn pool(&mut self, host: &str, model: &str) -> Result<PoolId, Error> {
        let host = self.host_named(host)?;
        let known = self.pools.iter().position(|it| it.host == host && it.model == model);
        Ok(PoolId(known.unwrap_or_else(|| {
            self.pools.push(Pool { host, model: model.to_owned(), idle: Vec::new() });
            self.pools.len() - 1
        })))
    }

    /// An idle actor, or else a new one while the budget lasts.
    pub fn take(
        &mut self,
        pool: PoolId,
        budget: &mut usize,
    ) -> Result<Option<BorrowedActor>, Error> {
        let Pool { host, model, idle } = &mut self.pools[pool.0];
        let actor = match idle.pop() {
            Some(actor) => actor,
            None if *budget == 0 => return Ok(None),
            None => {
                *budget -= 1;
                let (name, host) = &mut self.hosts[host.0];
                host.spawn(model).map_err(|cause| Error::Actor {
                    message: format!("the actor host `{name}` could not spawn `{model}`: {cause}"),
                })?
            }
        };
        Ok(Some(BorrowedActor { pool, actor, visible: false }))
    }

    /// Shows the actor for an entity, or with `None` hides it.
    pub fn show(&mut self, taken: &mut BorrowedActor, entity: Option<Entity>) {
        match (std::mem::replace(&mut taken.visible, entity.is_some()), entity) {
            (false, Some(entity)) => self.host_of(taken).show(taken.actor, entity),
            (true, None) => self.host_of(taken).hide(taken.actor),
            _ => {}
        }
    }

    pub fn give_back(&mut self, taken: Option<BorrowedActor>) {
        let Some(mut taken) = taken else { return };
        self.show(&mut taken, None);
        let idle = &mut self.pools[taken.pool.0].idle;
        if idle.len() < self.size {
            idle.push(taken.actor);
        } else {
            self.host_of(&taken).destroy(taken.actor);
        }
    }

    pub fn idle(&self) -> usize {
        self.pools.iter().map(|pool| pool.idle.len()).sum()
    }

    pub fn destroy_idle(&mut self) {
        for pool in &mut self.pools {
            pool.idle.drain(..).for_each(|actor| self.hosts[pool.host.0].1.destroy(actor));
        }
    }
}
