//! The host that Mass gives its orders to. It cannot reach Bevy's world during a frame, so it only notes them.

use std::any::Any;
use std::collections::BTreeMap;

use mass::BoxedError;
use mass_gameplay::{ActorHost, ActorId, Actors, Pose, Velocity};

use super::agents::Link;
use super::scenes::Scene;
use crate::prelude::{MassEntity, MassTransform, MassWorld};

pub(super) const HOST: &str = "default";

/// What Mass wants of a pooled actor, and the scene that does it.
#[derive(Debug, Default)]
pub(super) struct Pooled {
    pub model: String,
    pub pose: Option<Pose>,
    pub shown: Option<MassEntity>,
    pub scene: Option<Scene>,
}

/// Makes actors of [`Models`](crate::Models). The plug-in adds one, unless the simulation has [`Actors`] already. To
/// change their budget, give the builder `Actors::new(SceneHost::default()).spawns_per_frame(8)`.
#[derive(Debug, Default)]
pub struct SceneHost {
    last: u32,
    pub(super) pooled: BTreeMap<ActorId, Pooled>,
    pub(super) destroyed: Vec<Scene>,
    pub(super) agents: BTreeMap<ActorId, Link>,
}

impl SceneHost {
    pub(super) fn of(world: &mut MassWorld) -> Option<&mut Self> {
        world.subsystem_mut::<Actors>()?.host_mut(HOST)
    }

    pub(super) fn next_id(&mut self) -> ActorId {
        self.last = self.last.wrapping_add(1);
        ActorId(self.last)
    }

    fn set_shown(&mut self, actor: ActorId, entity: Option<MassEntity>) {
        if let Some(pooled) = self.pooled.get_mut(&actor) {
            pooled.shown = entity;
        } else if let Some(agent) = self.agents.get_mut(&actor) {
            agent.visible = Some(entity.is_some());
        }
    }
}

impl ActorHost for SceneHost {
    fn spawn(&mut self, model: &str) -> Result<ActorId, BoxedError> {
        let actor = self.next_id();
        self.pooled.insert(actor, Pooled { model: model.to_owned(), ..Pooled::default() });
        Ok(actor)
    }

    fn is_ready(&mut self, actor: ActorId) -> bool {
        self.pooled.get(&actor).and_then(|it| it.scene.as_ref()).is_some_and(Scene::is_ready)
    }

    fn pose(&mut self, actor: ActorId, pose: &Pose) {
        self.pooled.entry(actor).and_modify(|it| it.pose = Some(*pose));
    }

    fn show(&mut self, actor: ActorId, entity: MassEntity) {
        self.set_shown(actor, Some(entity));
    }

    fn hide(&mut self, actor: ActorId) {
        self.set_shown(actor, None);
    }

    fn destroy(&mut self, actor: ActorId) {
        self.destroyed.extend(self.pooled.remove(&actor).and_then(|it| it.scene));
    }

    fn read(&mut self, actor: ActorId, value: &mut dyn Any) {
        let Some(agent) = self.agents.get(&actor) else { return };
        if let Some(transform) = value.downcast_mut() {
            *transform = agent.transform;
        } else if let Some(Velocity(velocity)) = value.downcast_mut() {
            *velocity = agent.velocity;
        }
    }

    fn write(&mut self, actor: ActorId, value: &dyn Any) {
        if let Some((agent, &transform)) =
            self.agents.get_mut(&actor).zip(value.downcast_ref::<MassTransform>())
        {
            agent.written = Some(transform);
        }
    }

    fn detached(&mut self, actor: ActorId) {
        self.agents.entry(actor).and_modify(|it| it.is_detached = true);
    }
}
