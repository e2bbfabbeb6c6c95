//! Actors that the host made itself, and that have an entity for as long as they are registered.

use std::any::TypeId;

use mass::prelude::*;

use super::leases::manage_actors;
use super::pool::HostId;
use super::{ActorId, Actors, Representation, Representing, Shown};
use crate::{Error, Spawn};

pub(super) struct RegisteredActor {
    pub host: HostId,
    pub actor: ActorId,
    visible: bool,
    /// The types with the direction `Once` that have been read already.
    pub read: Vec<TypeId>,
}

fn refusal(message: impl Into<String>) -> Error {
    Error::Actor { message: message.into() }
}

impl Actors {
    fn of(world: &mut World) -> Result<&mut Self, Error> {
        let lacking = "the world has no `Actors` on this thread; insert that subsystem first";
        world.subsystem_mut().ok_or_else(|| refusal(lacking))
    }

    fn agent(&self, name: &str, actor: ActorId) -> Result<RegisteredActor, Error> {
        let host = self.pools.host_named(name)?;
        match self.agents.iter().find(|(_, it)| (it.host, it.actor) == (host, actor)) {
            None => Ok(RegisteredActor { host, actor, visible: true, read: Vec::new() }),
            Some((entity, _)) => Err(refusal(format!(
                "actor {} of the host `{name}` already has the entity {entity:?}; detach it first",
                actor.0
            ))),
        }
    }

    /// Spawns an entity for an actor that the host already shows. The actor is never pooled, posed
    /// or destroyed; the config's sync traits say which values pass between the two.
    ///
    /// # Errors
    /// If the world has no `Actors` or no such host, the actor has an entity, or the spawn fails.
    /// Nothing changes then.
    pub fn register(
        world: &mut World,
        host: &str,
        actor: ActorId,
        spawn: &Spawn,
    ) -> Result<Entity, Error> {
        Self::of(world)?.agent(host, actor)?;
        let entity = spawn.one(world)?;
        Self::attach(world, host, actor, entity).map(|()| entity)
    }

    /// As [`register`](Self::register), for an entity that exists, such as one from a snapshot.
    ///
    /// # Errors
    /// As `register`, or if the entity is dead or has a registered actor.
    pub fn attach(
        world: &mut World,
        host: &str,
        actor: ActorId,
        entity: Entity,
    ) -> Result<(), Error> {
        let actors = Self::of(world)?;
        let agent = actors.agent(host, actor)?;
        if actors.agents.contains_key(&entity) {
            let message = format!("the entity {entity:?} has a registered actor; detach it first");
            return Err(refusal(message));
        }
        let mut representation = world.get::<Representation>(entity).copied().unwrap_or_default();
        representation.set_actor(Some(actor), Some(Shown::HighDetail));
        world.insert(entity, representation)?;
        Self::of(world)?.agents.insert(entity, agent);
        Ok(())
    }

    /// Parts an entity from its registered actor, if it has one. Both live on. Despawning the
    /// entity does the same at the end of the frame.
    pub fn detach(world: &mut World, entity: Entity) -> Option<ActorId> {
        let actors = world.subsystem_mut::<Self>()?;
        let agent = actors.agents.remove(&entity)?;
        actors.pools.host(agent.host).detached(agent.actor);
        if let Some(representation) = world.get_mut::<Representation>(entity) {
            representation.set_actor(None, None);
        }
        Some(agent.actor)
    }
}

/// A registered actor serves for both levels of detail, and is hidden while its entity is an
/// instance or not shown.
#[processor(manual, phase = FrameEnd, group = Representing, after = manage_actors)]
pub(super) fn follow_agents(actors: Option<&mut Actors>, mut all: Query<&mut Representation>) {
    let Some(Actors { pools, agents, .. }) = actors else { return };
    agents.retain(|&entity, agent| {
        let host = pools.host(agent.host);
        let Some(it) = all.get_mut(entity) else {
            host.detached(agent.actor);
            return false;
        };
        let detail = Some(it.wanted.unwrap_or(Shown::HighDetail)).filter(|it| it.is_actor());
        it.set_actor(Some(agent.actor), detail);
        match (std::mem::replace(&mut agent.visible, detail.is_some()), detail) {
            (false, Some(_)) => host.show(agent.actor, entity),
            (true, None) => host.hide(agent.actor),
            _ => {}
        }
        true
    });
}
