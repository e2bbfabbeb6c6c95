//! The force that takes an agent to its target.

use glam::Vec2;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Force, MoveAction, MoveTarget, PreferredSpeed, Velocity};
use crate::lod::Pace;
use crate::setters::setters;
use crate::{EntityTrait, Steering, TemplateBuilder, TickGate, TickTime, Transform};

/// The seconds in which an agent means to close the last of the way.
pub(crate) const CLOSING_TIME: f32 = 0.3;

/// The trait `steering`: the agent follows its [`MoveTarget`]. It is also the shared fragment.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct SteeringTrait {
    /// The seconds in which two thirds of a change of velocity are made.
    pub response_time: f32,
    /// This near to its goal an agent has arrived, in metres.
    pub arrival_radius: f32,
    /// How fast a standing agent returns to its spot, in metres a second.
    pub drift_speed: f32,
}

setters!(SteeringTrait { response_time: f32, arrival_radius: f32, drift_speed: f32 });

impl Default for SteeringTrait {
    fn default() -> Self {
        Self { response_time: 0.5, arrival_radius: 0.2, drift_speed: 0.5 }
    }
}

impl EntityTrait for SteeringTrait {
    const NAME: &str = "steering";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template
            .check()
            .positive("response_time", self.response_time)
            .positive("arrival_radius", self.arrival_radius)
            .non_negative("drift_speed", self.drift_speed);
        template.require::<PreferredSpeed>().ensure::<MoveTarget>().add(*self);
        template.processor::<steer>();
    }
}

impl SteeringTrait {
    /// A step longer than the response time reaches the wanted velocity, and does not overshoot it.
    #[inline(always)]
    pub(crate) fn response(&self, dt: f32) -> f32 {
        self.response_time.max(dt)
    }

    #[inline(always)]
    fn force(
        &self,
        target: &mut MoveTarget,
        at: Vec2,
        velocity: Vec2,
        speed: f32,
        dt: f32,
    ) -> Vec2 {
        let response = self.response(dt);
        // `glide` is how much further the agent would coast. Aiming from there brakes in time,
        // without swinging back.
        let glide = velocity * (response - dt);
        if target.action == MoveAction::Stop {
            (target.goal, target.beyond) = (at + glide, 0.0);
            target.action = MoveAction::Stand;
        }
        let offset = target.goal - at;
        let straight = offset.length();
        target.distance = straight + target.beyond;
        let ends = target.beyond <= 0.0;
        if ends && straight <= self.arrival_radius {
            target.action = MoveAction::Stand;
        }
        let (aim, length, left) = if ends {
            let length = (offset - glide).length();
            (offset - glide, length, length)
        } else {
            (offset, straight, target.distance)
        };
        let speed = if target.is_moving() { target.speed(speed) } else { self.drift_speed };
        let wanted = aim * (speed.min(left / CLOSING_TIME.max(dt)) / length.max(1e-6));
        (wanted - velocity) * response.recip()
    }
}

#[derive(Params)]
struct Steered<'a> {
    forces: &'a mut [Force],
    targets: &'a mut [MoveTarget],
    transforms: &'a [Transform],
    velocities: &'a [Velocity],
    speeds: &'a [PreferredSpeed],
}

#[processor(manual, parallel, group = Steering)]
fn steer(
    agents: Steered,
    steering: &SteeringTrait,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
) {
    let Some(pace) = Pace::of(gate, times, time) else { return };
    let Steered { forces, targets, transforms, velocities, speeds } = agents;
    for (row, (force, target)) in forces.iter_mut().zip(targets).enumerate() {
        let at = transforms[row].position.truncate();
        force.0 = steering.force(target, at, velocities[row].0, speeds[row].0, pace.dt(row));
    }
}
