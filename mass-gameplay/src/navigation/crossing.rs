//! Agents that are on a link.

use glam::{Vec2, Vec3};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::LinkId;
use super::link::Crossing;
use crate::movement::integrate;
use crate::{MoveTarget, Movement, Pace, TickGate, TickTime, Transform, Velocity};

/// An agent has this while it is on a link, and is then carried from one end to the other.
///
/// The crossing sets the `Transform` in each tick, so remove the fragment before you put the agent
/// elsewhere. A new goal, or the removal of the link, takes effect after the crossing. Any number
/// of agents can be on a link at once.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkCrossing {
    /// The link.
    pub link: LinkId,
    /// Where the agent left the ground.
    pub from: Vec3,
    /// Where it will come down.
    pub to: Vec3,
    /// How far it is, from 0 to 1. At 1 the crossing ends.
    pub progress: f32,
    /// How long the whole crossing takes. Change it to fit an animation.
    pub seconds: f32,
    /// While this is set, `progress` changes only if you change it, as for a lift that has yet to come.
    pub held: bool,
    arc: f32,
}

/// Sent to an agent when it gets its [`LinkCrossing`].
#[derive(Signal, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkEntered {
    /// The link.
    pub link: LinkId,
}

/// Sent to an agent when it has reached the far end of a link.
#[derive(Signal, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkLeft {
    /// The link.
    pub link: LinkId,
}

impl LinkCrossing {
    pub(super) fn of(crossing: &Crossing, from: Vec3) -> Self {
        let Crossing { id: link, to, link: super::NavLink { seconds, arc, .. }, .. } = *crossing;
        Self { link, from, to, progress: 0.0, seconds, held: false, arc }
    }

    fn position(&self) -> Vec3 {
        let part = self.progress.max(0.0);
        self.from + (self.to - self.from) * part + Vec3::Z * (4.0 * self.arc * part * (1.0 - part))
    }
}

#[derive(Params)]
pub(super) struct Crossers<'a> {
    entities: &'a [Entity],
    crossings: &'a mut [LinkCrossing],
    transforms: &'a mut [Transform],
    targets: &'a mut [MoveTarget],
    velocities: Option<&'a mut [Velocity]>,
}

#[processor(manual, group = Movement, after = integrate)]
pub(super) fn cross_links(
    mut all: Crossers,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
    commands: &mut Commands,
) {
    let Some(pace) = Pace::of(gate, times, time) else { return };
    for (row, it) in all.crossings.iter_mut().enumerate() {
        let rate = if it.held { 0.0 } else { it.seconds.max(1e-3).recip() };
        it.progress += rate * pace.dt(row);
        let way = (it.to - it.from).truncate();
        let (at, is_crossing) = (&mut all.transforms[row], it.progress < 1.0);
        at.position = if is_crossing { it.position() } else { it.to };
        at.forward = if way.length() > 0.1 { way.normalize() } else { at.forward };
        let target = &mut all.targets[row];
        *target = MoveTarget {
            desired_speed: target.desired_speed,
            forward: target.forward,
            ..MoveTarget::to(it.to.truncate())
        };
        if let Some(velocities) = &mut all.velocities {
            velocities[row].0 = if is_crossing { way * rate } else { Vec2::ZERO };
        }
        if !is_crossing {
            commands.remove::<LinkCrossing>(all.entities[row]);
            commands.signal(all.entities[row], LinkLeft { link: it.link });
        }
    }
}
