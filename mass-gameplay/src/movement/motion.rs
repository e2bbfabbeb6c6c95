//! The one place where agents move and turn.

use glam::{BVec2, Vec2};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Force, Halted, MoveTarget, PreferredSpeed, Radius, Velocity, WallEdges, Walls};
use crate::lod::Pace;
use crate::setters::setters;
use crate::{Draw, EntityTrait, Movement, TemplateBuilder, TickGate, TickTime, Transform};

/// Below this many metres a second, the direction of the velocity is mostly jostling.
const FACING_SPEED: f32 = 0.1;

/// How many rows are taken through each step together.
const BLOCK: usize = 64;

/// The trait `movement`: the entity moves by its [`Force`] and [`Velocity`], within the [`Walls`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MovementTrait {
    /// The [`Radius`].
    pub radius: Draw<f32>,
    /// The [`PreferredSpeed`].
    pub speed: Draw<f32>,
    /// In metres a second; by default twice the highest `speed`, and at least 3.
    pub max_speed: Option<f32>,
    /// The seconds in which about two thirds of a turn are made.
    pub turn_time: f32,
}

setters!(MovementTrait {
    radius: impl Into<Draw<f32>>,
    speed: impl Into<Draw<f32>>,
    max_speed: f32,
    turn_time: f32,
});

impl Default for MovementTrait {
    fn default() -> Self {
        Self {
            radius: Draw::Exactly(Radius::default().0),
            speed: Draw::Between(1.14, 1.54),
            max_speed: None,
            turn_time: 0.25,
        }
    }
}

/// What the entities of one [`MovementTrait`] have in common.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[non_exhaustive]
pub struct MovementParams {
    /// No velocity is longer, in metres a second.
    pub max_speed: f32,
    /// As [`MovementTrait::turn_time`].
    pub turn_time: f32,
}

impl EntityTrait for MovementTrait {
    const NAME: &str = "movement";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let fastest = self.speed.extremes().into_iter().fold(0.0, |a: f32, b| a.max(*b));
        let max_speed = self.max_speed.unwrap_or((2.0 * fastest).max(3.0));
        template
            .check()
            .positive("radius", &self.radius)
            .positive("speed", &self.speed)
            .that(max_speed >= fastest, "max_speed", format!("must be at least `speed`, {fastest}"))
            .non_negative("turn_time", self.turn_time);
        template
            .ensure::<Transform>()
            .ensure::<Velocity>()
            .ensure::<Force>()
            .ensure::<WallEdges>()
            .draw(&self.radius, Radius)
            .draw(&self.speed, PreferredSpeed)
            .add(MovementParams { max_speed, turn_time: self.turn_time })
            .plugin(MovementPlugin);
    }
}

struct MovementPlugin;

impl Plugin for MovementPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.require::<integrate>().prepare(|world| {
            if world.subsystem::<Walls>().is_none() {
                world.insert_subsystem(Walls::default());
            }
        })
    }
}

impl MovementParams {
    #[inline(always)]
    fn accelerated(&self, velocity: Vec2, force: Vec2, dt: f32) -> Vec2 {
        let velocity = velocity + force * dt;
        let squared = velocity.length_squared();
        if squared <= self.max_speed * self.max_speed {
            velocity
        } else if squared.is_finite() {
            velocity * (self.max_speed / squared.sqrt())
        } else {
            Vec2::ZERO
        }
    }

    #[inline(always)]
    fn turned(&self, forward: Vec2, towards: Vec2, dt: f32) -> Vec2 {
        let length = towards.length();
        // Past a right angle the sine falls again, and the turn must not.
        let sine = forward.perp_dot(towards);
        let sine = if forward.dot(towards) < 0.0 { length.copysign(sine) } else { sine };
        let eased = forward * (length * self.turn_time) + forward.perp() * (sine * dt);
        let turned = if dt < self.turn_time { eased } else { towards };
        let inverse = turned.length().recip();
        let turns = (length >= FACING_SPEED) & (inverse > 0.0) & (inverse < f32::INFINITY);
        Vec2::select(BVec2::splat(turns), turned * inverse, forward)
    }
}

#[derive(Params)]
pub(crate) struct Moved<'a> {
    transforms: &'a mut [Transform],
    velocities: &'a mut [Velocity],
    forces: &'a mut [Force],
    edges: &'a mut [WallEdges],
    radii: &'a [Radius],
    targets: Option<&'a [MoveTarget]>,
    is_halted: Has<Halted>,
}

#[processor(manual, parallel, group = Movement, name = "mass_gameplay::movement::integrate::integrate")]
pub(crate) fn integrate(
    agents: Moved,
    params: &MovementParams,
    walls: &Walls,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
) {
    let Some(pace) = Pace::of(gate, times, time) else { return };
    let Moved { transforms, velocities, forces, edges, radii, targets, is_halted } = agents;
    if is_halted.get() {
        velocities.fill(Velocity::default());
        return forces.fill(Force::default());
    }
    let walled = !walls.is_empty();
    // Turning is a long chain of roots, so it has a loop of its own, which runs in vector lanes.
    let (mut forward, mut towards, mut steps) =
        ([[0.0; BLOCK]; 2], [[0.0; BLOCK]; 2], [0.0; BLOCK]);
    for (start, transforms) in (0..).step_by(BLOCK).zip(transforms.chunks_mut(BLOCK)) {
        for (nth, transform) in transforms.iter_mut().enumerate().take(BLOCK) {
            let row = start + nth;
            let (from, dt, velocity) =
                (transform.position.truncate(), pace.dt(row), &mut velocities[row].0);
            *velocity = params.accelerated(*velocity, std::mem::take(&mut forces[row].0), dt);
            let mut to = from + *velocity * dt;
            if walled {
                let wanted = to;
                to = edges[row].walk(walls, transform.position, wanted, radii[row].0);
                if to != wanted && dt > 0.0 {
                    // A wall takes speed away. Being moved out of a wall gives none.
                    *velocity = ((to - from) / dt).clamp_length_max(velocity.length());
                }
            }
            transform.position = to.extend(transform.position.z);
            let standing = targets.map(|all| &all[row]).filter(|target| !target.is_moving());
            [towards[0][nth], towards[1][nth]] =
                standing.map_or(*velocity, |it| it.forward).to_array();
            ([forward[0][nth], forward[1][nth]], steps[nth]) = (transform.forward.to_array(), dt);
        }
        for nth in 0..transforms.len().next_multiple_of(16).min(BLOCK) {
            let pair = |[x, y]: &[[f32; BLOCK]; 2]| Vec2::new(x[nth], y[nth]);
            [forward[0][nth], forward[1][nth]] =
                params.turned(pair(&forward), pair(&towards), steps[nth]).to_array();
        }
        for (nth, transform) in transforms.iter_mut().enumerate().take(BLOCK) {
            transform.forward = Vec2::new(forward[0][nth], forward[1][nth]);
        }
    }
}
