//! Decides how each entity is to be shown, before any actor is asked for.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ActorId, RepresentationTrait, Representing};
use crate::lod::Swept;
use crate::{Level, Lod, Off, VisualLod};

/// A way to show an entity.
#[derive(SharedKey, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shown {
    /// As an actor of the high-detail model.
    HighDetail,
    /// As an actor of the low-detail model.
    LowDetail,
    /// As a row in the buffer of each of its meshes.
    Instance,
    /// Not at all.
    #[default]
    Nothing,
}

impl Shown {
    /// Whether it takes an actor.
    pub fn is_actor(self) -> bool {
        matches!(self, Self::HighDetail | Self::LowDetail)
    }
}

/// How an entity is shown since the last frame's end, and its actor.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq)]
#[mass(transient, cosmetic_when = true)]
pub struct Representation {
    // `actor` and `has_actor` stand for an `Option<ActorId>`, which would make the fragment larger.
    actor: ActorId,
    has_actor: bool,
    shown: Shown,
    /// How the entity should be shown; `None` until the first update.
    pub(super) wanted: Option<Shown>,
}

impl Representation {
    /// How it is shown. That is an instance while it waits for its actor.
    pub fn shown(&self) -> Shown {
        self.shown
    }

    /// Its actor, which may be a hidden one that it keeps.
    pub fn actor(&self) -> Option<ActorId> {
        self.has_actor.then_some(self.actor)
    }

    fn forgotten() -> Self {
        Self { wanted: Some(Shown::Nothing), ..Self::default() }
    }

    /// Records the actor, with its detail if the entity is shown as that actor.
    pub(super) fn set_actor(&mut self, actor: Option<ActorId>, shown_as: Option<Shown>) {
        (self.actor, self.has_actor) = (actor.unwrap_or_default(), actor.is_some());
        let drawn = self.wanted.is_some_and(|wanted| wanted != Shown::Nothing);
        self.shown = shown_as.unwrap_or(if drawn { Shown::Instance } else { Shown::Nothing });
    }
}

/// Whether the simulation is a dedicated server.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
pub(super) struct OnServer(pub bool);

/// Resets the Off entities that are not shown. One can only come to be that in a chunk that has been
/// swept, so the bulk of the world is skipped.
#[processor(manual, parallel, phase = FrameEnd, group = Representing)]
pub(super) fn forget_shown(
    all: &mut [Representation],
    settings: &RepresentationTrait,
    server: &OnServer,
    _: (Where<Swept<VisualLod>>, With<Off<VisualLod>>),
) {
    if settings.target(Level::Off, server) == Shown::Nothing {
        all.fill(Representation::forgotten());
    }
}

#[processor(manual, parallel, phase = FrameEnd, group = Representing, after = forget_shown)]
pub(super) fn choose_shown(
    entities: &[Entity],
    all: &mut [Representation],
    (lods, off): (&[Lod<VisualLod>], Has<Off<VisualLod>>),
    settings: &RepresentationTrait,
    server: &OnServer,
    time: &Time,
) {
    if settings.hides(off, server) {
        return;
    }
    for ((&entity, it), lod) in entities.iter().zip(all).zip(lods) {
        let target = settings.target(lod.level(), server);
        if target == Shown::Nothing {
            *it = Representation::forgotten();
            continue;
        }
        let is_urgent = it.wanted.map_or(!settings.spread_first_update, |_| lod.is_seen());
        if it.wanted != Some(target)
            && (is_urgent || has_turn(entity, settings.unseen_interval, time))
        {
            it.wanted = Some(target);
        }
        it.set_actor(None, None);
    }
}

/// True once in each interval, at a moment that the handle decides, so that it takes no memory.
fn has_turn(entity: Entity, interval: f32, time: &Time) -> bool {
    if time.dt() >= interval {
        return true;
    }
    let phase = Random::new(entity.to_bits()).f64();
    let turns = |seconds: f64| (seconds / f64::from(interval) + phase).floor();
    turns(time.elapsed()) != turns(time.elapsed() - f64::from(time.dt()))
}
