//! Values that pass between registered actors and their entities.

use std::any::TypeId;
use std::marker::PhantomData;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::agents::follow_agents;
use super::{ActorWriting, Actors, Animation, Representation};
use crate::{ActorReading, EntityTrait, Scale, TemplateBuilder, Tilt, Transform, Velocity};

/// A fragment that an [`ActorHost`](crate::ActorHost) can read and write. Implement it for your own,
/// and give [`SyncTrait`] of that to a catalog or a config.
pub trait Synced: Fragment + Clone + Default + PartialEq {
    /// The name of its trait in a config.
    const NAME: &'static str;
}

impl Synced for Transform {
    const NAME: &str = "sync_transform";
}

impl Synced for Tilt {
    const NAME: &str = "sync_tilt";
}

impl Synced for Scale {
    const NAME: &str = "sync_scale";
}

impl Synced for Velocity {
    const NAME: &str = "sync_velocity";
}

impl Synced for Animation {
    const NAME: &str = "sync_animation";
}

/// Which way a synced value goes.
#[derive(SharedKey, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SyncDirection {
    /// From the actor, at the start of every frame.
    ToEntity,
    /// To the actor, at the end of every frame.
    ToActor,
    /// Both of those.
    Both,
    /// From the actor, at the start of the first frame after it is registered.
    Once,
}

/// The trait that syncs `T` with the entity's registered actor, and the shared fragment that it adds.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const)]
#[serde(bound = "")]
pub struct SyncTrait<T: Synced> {
    #[mass(key)]
    direction: SyncDirection,
    #[mass(skip)]
    #[serde(skip)]
    value: PhantomData<fn() -> T>,
}

impl<T: Synced> SyncTrait<T> {
    /// Syncs in that direction.
    pub fn new(direction: SyncDirection) -> Self {
        Self { direction, value: PhantomData }
    }
}

impl<T: Synced> EntityTrait for SyncTrait<T> {
    const NAME: &str = <T as Synced>::NAME;

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<T>().ensure::<Representation>().add(self.clone()).plugin(SyncPlugin);
        template.plugin(SyncedPlugin::<T>(PhantomData));
    }
}

struct SyncedPlugin<T>(PhantomData<T>);

impl<T: Synced> Plugin for SyncedPlugin<T> {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        // What a host reads into an entity is its input, which it must keep the same for all players.
        builder
            .require::<read_actors<T>>()
            .allow_cosmetic::<read_actors<T>>()
            .require::<write_actors<T>>()
    }
}

struct SyncPlugin;

impl Plugin for SyncPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        // They all take `Actors`, and the order of configs should not decide between them.
        fn order<A: Synced, B: Synced>(builder: SimulationBuilder) -> SimulationBuilder {
            let builder = builder.order::<read_actors<A>, read_actors<B>>();
            builder.order::<write_actors<A>, write_actors<B>>()
        }
        let builder = order::<Transform, Velocity>(builder.require::<follow_agents>());
        let builder = order::<Velocity, Animation>(order::<Transform, Animation>(builder));
        let builder =
            order::<Animation, Tilt>(order::<Velocity, Tilt>(order::<Transform, Tilt>(builder)));
        let builder = order::<Velocity, Scale>(order::<Transform, Scale>(builder));
        order::<Tilt, Scale>(order::<Animation, Scale>(builder))
    }
}

#[processor(group = ActorReading)]
fn read_actors<T: Synced>(actors: Option<&mut Actors>, mut all: Query<(&mut T, &SyncTrait<T>)>) {
    let Some(Actors { pools, agents, .. }) = actors else { return };
    for (&entity, agent) in agents {
        let Some((value, sync)) = all.get_mut(entity) else { continue };
        match sync.direction {
            SyncDirection::ToActor => continue,
            SyncDirection::Once if agent.read.contains(&TypeId::of::<T>()) => continue,
            SyncDirection::Once => agent.read.push(TypeId::of::<T>()),
            SyncDirection::ToEntity | SyncDirection::Both => {}
        }
        pools.host(agent.host).read(agent.actor, value);
    }
}

#[processor(phase = FrameEnd, group = ActorWriting)]
fn write_actors<T: Synced>(actors: Option<&mut Actors>, all: Query<(&T, &SyncTrait<T>)>) {
    let Some(Actors { pools, agents, .. }) = actors else { return };
    for (&entity, agent) in agents {
        if let Some((value, sync)) = all.get(entity)
            && matches!(sync.direction, SyncDirection::ToActor | SyncDirection::Both)
        {
            pools.host(agent.host).write(agent.actor, value);
        }
    }
}
