//! The processors: one gathers the bodies, and one turns what each agent feels into force.

use glam::Vec2;
use mass::prelude::*;

use super::bodies::{BLOCK, Bodies};
use super::pair::{Body, Felt, Senses, at_least};
use super::tray::Tray;
use super::{AvoidanceTrait, Obstacle};
use crate::drawing::ForceSketch;
use crate::movement::Pace;
use crate::{
    Avoidance, Force, LaneEdges, Navigation, Radius, SteeringTrait, TickGate, TickTime, Transform,
    Velocity, WallEdge, WallEdges, Walls,
};

/// The least time that an agent is given to avert a collision, in seconds.
const REACTION: f32 = 0.25;

/// The longest step at which the full separation force is stable, in seconds.
const STIFF_STEP: f32 = 0.04;

/// The most that separation and anticipation add, in metres a second squared.
const STRONGEST: f32 = 20.0;

/// A crowd divides the wanted speed by at most this, or a jam would never work itself loose.
const SLOWEST: f32 = 4.8;

/// The gap at which an agent begins to walk along a large body, in metres.
const SKIRTING: f32 = 0.4;

type Gathered<'a> = (
    &'a [Entity],
    &'a [Transform],
    &'a [Radius],
    Option<&'a [Velocity]>,
    Option<&'a TickGate>,
    Has<Obstacle>,
);

/// Not in the group, so that it can run beside steering.
#[processor(manual, after = Navigation)]
pub(super) fn gather_bodies(
    chunks: Query<Gathered, AnyOf<(AvoidanceTrait, Obstacle)>>,
    bodies: &mut Bodies,
) {
    bodies.clear();
    for (entities, transforms, radii, velocities, gate, obstacle) in chunks.iter() {
        if obstacle.get() || gate.is_none_or(TickGate::avoids) {
            for (row, (&entity, transform)) in entities.iter().zip(transforms).enumerate() {
                let velocity = velocities.map_or(Vec2::ZERO, |all| all[row].0);
                bodies.push(Body::of(
                    entity,
                    transform.position.truncate(),
                    velocity,
                    radii[row].0,
                ));
            }
        }
    }
    bodies.sort();
}

#[derive(Params)]
pub(super) struct Avoiding<'a> {
    forces: &'a mut [Force],
    entities: &'a [Entity],
    transforms: &'a [Transform],
    velocities: &'a [Velocity],
    radii: &'a [Radius],
    edges: &'a [WallEdges],
    lanes: Option<&'a [LaneEdges]>,
    avoidance: &'a AvoidanceTrait,
    steering: &'a SteeringTrait,
}

#[processor(manual, parallel, group = Avoidance, after = gather_bodies)]
pub(super) fn avoid(
    agents: Avoiding,
    bodies: &Bodies,
    walls: &Walls,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
    draw: DebugDraw,
) {
    let pace = Pace::of(gate, times, time).filter(|_| gate.is_none_or(TickGate::avoids));
    let Some(pace) = pace else { return };
    let Avoiding {
        forces,
        entities,
        transforms,
        velocities,
        radii,
        edges,
        lanes,
        avoidance,
        steering,
    } = agents;
    let (space, walled) = (avoidance.personal_space, !walls.is_empty());
    let (mut senses, mut wishes) = ([Senses::default(); BLOCK], [Vec2::ZERO; BLOCK]);
    let (mut felts, mut ways) = ([Felt::default(); BLOCK], [Vec2::ZERO; BLOCK]);
    let tray = &mut Tray::new();
    let sketch = ForceSketch::begin(draw, entities, forces);
    for (forces, first) in forces.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
        let (senses, felts) = (&mut senses[..forces.len()], &mut felts[..forces.len()]);
        for (nth, row) in (first..first + forces.len()).enumerate() {
            let (at, dt) = (transforms[row].position.truncate(), pace.dt(row));
            let body = Body::of(entities[row], at, velocities[row].0, radii[row].0);
            let wanted = body.velocity + forces[nth].0 * steering.response(dt);
            let heading = wanted * at_least(wanted.length(), 1e-6).recip();
            let reaction = at_least(4.0 * dt, REACTION);
            senses[nth] = Senses { body, heading, space, per_space: space.recip(), reaction };
            (wishes[nth], ways[nth]) = (wanted, wanted);
        }
        if bodies.has_large() {
            let mut wary = [Senses::default(); BLOCK];
            let wary = &mut wary[..senses.len()];
            for (wary, &senses) in wary.iter_mut().zip(&*senses) {
                *wary = Senses { per_space: SKIRTING.recip(), ..senses };
            }
            bodies.large_felt_by(wary, felts, tray);
            ways.iter_mut().zip(&*felts).for_each(|(way, it)| *way = skirting(*way, it.pressure));
        }
        bodies.felt_by(senses, felts, tray);
        for (nth, felt) in felts.iter_mut().enumerate() {
            // Dodging to one side ends the stand-off of two who meet head-on.
            felt.threat += felt.threat.perp() * (0.3 * avoidance.keep_right);
            if walled {
                for edge in edges[first + nth].of(walls) {
                    add_wall(felt, &senses[nth], edge);
                }
            }
            for edge in lanes.map_or(&[][..], |all| all[first + nth].as_slice()) {
                add_wall(felt, &senses[nth], edge);
            }
        }
        for (nth, (Force(force), felt)) in forces.iter_mut().zip(&*felts).enumerate() {
            let dt = pace.dt(first + nth);
            let change = avoidance.in_crowd(ways[nth], felt) - wishes[nth];
            *force += change * steering.response(dt).recip();
            *force += avoidance.push(felt, dt);
        }
    }
    sketch.finish(transforms, forces);
}

/// Turns a velocity along the rim of a large body. Agents who only pressed against it would wedge
/// each other there.
#[inline(always)]
fn skirting(wanted: Vec2, pressure: Vec2) -> Vec2 {
    let normal = pressure.normalize_or_zero();
    let along =
        wanted - normal * (wanted.dot(normal).min(0.0) * (2.0 * pressure.length()).min(1.0));
    (along * 4.0).clamp_length_max(wanted.length().max(1e-6))
}

/// A wall acts as a body without a radius, at its nearest point.
#[inline(always)]
fn add_wall(felt: &mut Felt, senses: &Senses, edge: &WallEdge) {
    let (own, along) = (senses.body, edge.end - edge.start);
    let position = edge.nearest(own.position);
    let reach = own.radius + WallEdges::SIGHT;
    if position.distance_squared(own.position) < reach * reach {
        // Between the ends, that point keeps abreast of the agent.
        let abreast = (own.position - edge.start).dot(along) * (own.position - edge.end).dot(along);
        let share = if abreast < 0.0 { own.velocity.dot(along) / along.dot(along) } else { 0.0 };
        let wall = senses.feel(Body { position, velocity: along * share, radius: 0.0 }, true);
        felt.pressure += wall.pressure * 0.5;
        felt.threat += wall.threat;
    }
}

impl AvoidanceTrait {
    /// The velocity to want instead: slower behind others, and aside from those who come against it.
    #[inline(always)]
    fn in_crowd(&self, wanted: Vec2, felt: &Felt) -> Vec2 {
        let aside = self.keep_right * felt.oncoming.min(1.0);
        let crowding = self.caution * felt.crowding;
        let slowing = (1.0 + crowding * crowding).min(SLOWEST) * (1.0 + aside * aside).sqrt();
        (wanted - wanted.perp() * aside) * slowing.recip()
    }

    #[inline(always)]
    fn push(&self, felt: &Felt, dt: f32) -> Vec2 {
        // A longer step moves an agent as far as the longest stable one would, and no further.
        let softness = STIFF_STEP / dt.max(STIFF_STEP);
        let pressure = felt.pressure * (self.separation * softness * softness);
        (pressure + felt.threat * self.anticipation).clamp_length_max(STRONGEST * softness)
    }
}
