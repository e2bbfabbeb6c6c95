//! Bevy entities that have an entity in Mass, such as the player.

use bevy::prelude::*;
use mass_gameplay::Actors;

use super::host::HOST;
use super::{Represents, SceneHost};
use crate::prelude::{MassEntity, MassSpawn, MassTransform, MassVec2};
use crate::{Mass, ToBevy, ToMass};

/// No agent is faster than this, in metres a second; one that seems so has been put elsewhere.
const FASTEST: f32 = 150.0;

/// Gives a Bevy entity without a parent an entity in Mass, from the next frame on. The config's `sync_transform` and
/// `sync_velocity` say which of the two leads.
///
/// Removing it, or despawning the Bevy entity, despawns the other. If Mass despawns its own, this component is removed.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[require(Transform)]
pub struct Agent {
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Origin {
    Config(String),
    Entity(MassEntity),
}

impl Agent {
    /// With a new entity from the config of that name. In place of another `Agent`, it despawns that one's entity.
    pub fn new(config: &str) -> Self {
        Self { origin: Origin::Config(config.to_owned()) }
    }

    /// With an entity that exists, such as the player of a snapshot that was just loaded. In place of another `Agent`, it lets go
    /// of that one's entity, whose handle may now be somebody else's.
    pub fn of(entity: MassEntity) -> Self {
        Self { origin: Origin::Entity(entity) }
    }
}

/// What passes between an [`Agent`] and its entity.
#[derive(Debug)]
pub(super) struct Link {
    own: Entity,
    agent: Agent,
    entity: MassEntity,
    pub transform: MassTransform,
    pub velocity: MassVec2,
    pub written: Option<MassTransform>,
    /// `None` unless it has changed.
    pub visible: Option<bool>,
    pub is_detached: bool,
}

pub(crate) fn read_agents(
    mut mass: Mass,
    all: Query<(Entity, &Agent, &Transform, Has<Represents>)>,
    time: Res<Time<Fixed>>,
    mut commands: Commands,
) -> Result {
    let mut ended = Vec::new();
    for (&actor, link) in SceneHost::of(&mut mass).into_iter().flat_map(|it| &mut it.agents) {
        let Some((_, _, now, true)) = all.get(link.own).ok().filter(|it| *it.1 == link.agent)
        else {
            ended.push((actor, link.own, link.entity));
            continue;
        };
        let now = now.to_mass();
        let velocity = (now.position - link.transform.position).truncate() / time.delta_secs();
        (link.transform, link.velocity) =
            (now, if velocity.length() < FASTEST { velocity } else { MassVec2::ZERO });
    }
    for &(actor, own, entity) in &ended {
        commands.entity(own).try_remove::<Represents>();
        SceneHost::of(&mut mass).and_then(|it| it.agents.remove(&actor));
        Actors::detach(&mut mass, entity);
        let is_let_go =
            all.get(own).is_ok_and(|(_, next, ..)| matches!(next.origin, Origin::Entity(_)));
        if !is_let_go {
            // Mass may have despawned it first.
            _ = mass.despawn(entity);
        }
    }

    let mut result = Ok(());
    for (own, agent, transform, is_linked) in &all {
        if is_linked && ended.iter().all(|it| it.1 != own) {
            continue;
        }
        match register(&mut mass, own, agent, transform.to_mass()) {
            Ok(entity) => _ = commands.entity(own).try_insert(Represents(entity)),
            Err(error) => {
                commands.entity(own).try_remove::<Agent>();
                result = result.and(Err(error));
            }
        }
    }
    result
}

fn register(
    mass: &mut Mass,
    own: Entity,
    agent: &Agent,
    transform: MassTransform,
) -> Result<MassEntity> {
    let lacking = "an `Agent` needs a `SceneHost` as the default host of `Actors`";
    let actor = SceneHost::of(mass).ok_or(lacking)?.next_id();
    let entity = match agent.origin {
        Origin::Config(ref name) => {
            Actors::register(mass, HOST, actor, &MassSpawn::of(name).with(transform))?
        }
        Origin::Entity(entity) => Actors::attach(mass, HOST, actor, entity).map(|()| entity)?,
    };
    let link = Link {
        own,
        agent: agent.clone(),
        entity,
        transform,
        velocity: MassVec2::ZERO,
        written: None,
        visible: None,
        is_detached: false,
    };
    SceneHost::of(mass).ok_or(lacking)?.agents.insert(actor, link);
    Ok(entity)
}

pub(crate) fn write_agents(
    mut mass: Mass,
    mut all: Query<(&mut Transform, Option<&mut Visibility>), With<Agent>>,
    mut commands: Commands,
) {
    let Some(host) = SceneHost::of(&mut mass) else { return };
    host.agents.retain(|_, link| {
        if let Ok((mut transform, visibility)) = all.get_mut(link.own) {
            if let Some(written) = link.written.take() {
                *transform = written.to_bevy().with_scale(transform.scale);
            }
            if let Some((mut visibility, is_visible)) = visibility.zip(link.visible.take()) {
                *visibility = if is_visible { Visibility::Inherited } else { Visibility::Hidden };
            }
        }
        if link.is_detached {
            commands.entity(link.own).try_remove::<(Agent, Represents)>();
        }
        !link.is_detached
    });
}
