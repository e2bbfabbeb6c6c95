//! The trait, and the turning of the gaze.

use glam::Vec2;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::task::withdraw_abandoned;
use super::{GazeRequests, GazeTarget};
use crate::setters::setters;
use crate::{
    EntityTrait, MoveTarget, Movement, TemplateBuilder, Thinking, TickGate, TickTime, Transform,
};

/// The group in which gazes turn: in `PrePhysics`, after [`Thinking`] and [`Movement`].
#[derive(ProcessorGroup)]
#[mass(after = (Thinking, Movement))]
pub struct Looking;

/// The trait `look_at`: the entity has a [`Gaze`], which follows its [`GazeRequests`]. It is also
/// the shared fragment.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct LookAtTrait {
    /// What it looks at without a request.
    pub idle: GazeTarget,
    /// In degrees a second.
    pub turn_rate: f32,
    /// How far a random glance goes to either side of the body's heading, in degrees.
    pub glance_angle: f32,
    /// How long a random glance lasts on average, in seconds. Each is from half to 1.5 times that.
    pub glance_time: f32,
}

setters!(LookAtTrait { idle: GazeTarget, turn_rate: f32, glance_angle: f32, glance_time: f32 });

impl Default for LookAtTrait {
    fn default() -> Self {
        Self { idle: GazeTarget::Path, turn_rate: 180.0, glance_angle: 60.0, glance_time: 2.0 }
    }
}

impl EntityTrait for LookAtTrait {
    const NAME: &str = "look_at";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template
            .check()
            .positive("turn_rate", self.turn_rate)
            .non_negative("glance_angle", self.glance_angle)
            .that(self.glance_angle <= 180.0, "glance_angle", "must be at most 180")
            .positive("glance_time", self.glance_time);
        template.ensure::<Transform>().ensure::<Gaze>().ensure::<GazeRequests>().add(*self);
        template.processor::<turn_gazes>().processor::<withdraw_abandoned>();
    }
}

/// Where an entity looks. It starts along the body's heading, in the entity's first frame.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(cosmetic_when = true)]
pub struct Gaze {
    direction: Vec2,
    /// The last random glance, as a turn from the body's heading, and the seconds left of it.
    glance: Vec2,
    glance_left: f32,
}

impl Gaze {
    /// As a unit vector on the ground, in the world's axes; zero before the entity's first frame.
    #[inline]
    pub fn direction(&self) -> Vec2 {
        self.direction
    }

    #[inline(always)]
    fn glance(&mut self, settings: &LookAtTrait, dt: f32, random: impl FnOnce() -> Random) -> Vec2 {
        self.glance_left -= dt;
        if self.glance_left <= 0.0 {
            let mut random = random();
            self.glance = rotation(settings.glance_angle * random.range(-1.0..1.0));
            self.glance_left = settings.glance_time * random.range(0.5..1.5);
        }
        self.glance
    }
}

fn rotation(degrees: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(degrees.to_radians());
    Vec2::new(cos, sin)
}

/// `from`, turned the short way towards `to` by at most the rotation `step`.
#[inline(always)]
fn turned(from: Vec2, to: Vec2, step: Vec2) -> Vec2 {
    let (cos, sin) = (from.dot(to), from.perp_dot(to));
    // Between small angles the cosines hardly differ, so the angles are compared by a sine.
    let reaches = match step.x > 0.0 {
        true => cos > 0.0 && step.perp_dot(Vec2::new(cos, sin.abs())) <= 0.0,
        false => cos >= step.x,
    };
    if reaches {
        return to;
    }
    from.rotate(Vec2::new(step.x, if sin < 0.0 { -step.y } else { step.y })).normalize_or(to)
}

/// An entity, and what it can see.
struct Eye<'a, 'w, 't> {
    at: Vec2,
    forward: Vec2,
    walk: Option<&'a MoveTarget>,
    others: &'a Query<'w, &'t Transform>,
}

impl Eye<'_, '_, '_> {
    /// The direction of a target other than `Random`, if it has one.
    #[inline(always)]
    fn aim(&self, target: GazeTarget) -> Option<Vec2> {
        let point = match (target, self.walk) {
            (GazeTarget::Point(point), _) => point,
            (GazeTarget::Entity(entity), _) => self.others.get(entity)?.position.truncate(),
            (GazeTarget::Path, Some(walk)) if walk.is_moving() && walk.goal != self.at => walk.goal,
            _ => return Some(self.forward),
        };
        (point - self.at).try_normalize()
    }
}

#[derive(Params)]
struct Lookers<'a> {
    entities: &'a [Entity],
    gazes: &'a mut [Gaze],
    requests: &'a [GazeRequests],
    transforms: &'a [Transform],
    targets: Option<&'a [MoveTarget]>,
    gate: Option<&'a TickGate>,
    times: Option<&'a [TickTime]>,
}

#[processor(manual, parallel, group = Looking)]
fn turn_gazes(
    lookers: Lookers,
    settings: &LookAtTrait,
    others: Query<&Transform>,
    source: RandomSource,
    time: &Time,
) {
    let Lookers { entities, gazes, requests, transforms, targets, gate, times } = lookers;
    if gate.is_some_and(|gate| !gate.is_due()) {
        return;
    }
    let (mut step_time, mut step) = (0.0, Vec2::X);
    for (row, (gaze, &Transform { position, forward })) in
        gazes.iter_mut().zip(transforms).enumerate()
    {
        let dt = times.map_or(time.dt(), |times| times[row].dt());
        if dt != step_time {
            (step_time, step) = (dt, rotation((settings.turn_rate * dt).min(180.0)));
        }
        let walk = targets.map(|all| &all[row]);
        let eye = Eye { at: position.truncate(), forward, walk, others: &others };
        let (mut requested, mut idle) = (requests[row].targets(), Some(settings.idle));
        let wanted = loop {
            let aim = match requested.next().or_else(|| idle.take()) {
                Some(GazeTarget::Random) => {
                    Some(forward.rotate(gaze.glance(settings, dt, || source.of(entities[row]))))
                }
                Some(target) => eye.aim(target),
                None => Some(forward),
            };
            if let Some(aim) = aim {
                break aim;
            }
        };
        let from = if gaze.direction == Vec2::ZERO { forward } else { gaze.direction };
        gaze.direction = turned(from, wanted, step);
    }
}
