//! The processors: one gathers the bodies, and one turns each agent's avoidance terms into force.

use glam::Vec2;
use mass::prelude::*;

use super::batch::NeighbourBatch;
use super::bodies::{BLOCK, Bodies};
use super::drawing::ForceSketch;
use super::pair::{AvoidanceTerms, Avoider, Body, at_least};
use super::{AvoidanceLayers, AvoidanceTrait, Obstacle};
use crate::lod::Pace;
use crate::{
    Avoidance, Force, LaneEdges, Navigation, Radius, SteeringTrait, TickGate, TickTime, Transform,
    Velocity, WallEdge, WallEdges, Walls,
};

/// The least time that an agent is given to avert a collision, in seconds.
const REACTION_TIME: f32 = 0.25;

/// The longest step at which the full separation force is stable, in seconds.
const STIFF_STEP: f32 = 0.04;

/// The most that separation and anticipation add, in metres a second squared.
const MOST_ACCELERATION: f32 = 20.0;

/// A crowd divides the wanted speed by at most this, or a jam would never work itself loose.
const MOST_SLOWING: f32 = 4.8;

/// The gap at which an agent begins to walk along a large body, in metres.
const SKIRTING: f32 = 0.4;

type Gathered<'a> = (
    &'a [Entity],
    &'a [Transform],
    &'a [Radius],
    Option<&'a [Velocity]>,
    Option<&'a TickGate>,
    Option<&'a AvoidanceTrait>,
    Has<Obstacle>,
);

/// This is not in the group `Avoidance`, so that it can run beside steering.
#[processor(manual, after = Navigation)]
pub(super) fn gather_bodies(
    chunks: Query<Gathered, AnyOf<(AvoidanceTrait, Obstacle)>>,
    bodies: &mut Bodies,
) {
    bodies.clear();
    // Where all agents are alike, they share one search with the obstacles.
    let is_plain =
        |it: &AvoidanceTrait| it.weight == 1.0 && it.ignores == AvoidanceLayers::default();
    let are_alike = chunks.iter().all(|chunk| chunk.5.is_none_or(is_plain));
    for (entities, transforms, radii, velocities, gate, settings, obstacle) in chunks.iter() {
        if obstacle.get() || gate.is_none_or(TickGate::avoids) {
            let body = |(row, (&entity, transform)): (usize, (&Entity, &Transform))| {
                let velocity = velocities.map_or(Vec2::ZERO, |all| all[row].0);
                let place = transform.position;
                (Body::of(entity, place.truncate(), velocity, radii[row].0), place.z)
            };
            let kind =
                settings.filter(|_| !are_alike && !obstacle.get()).map(|it| (it.layer, it.weight));
            bodies.extend(kind, entities.iter().zip(transforms).enumerate().map(body));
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
    let (mut avoider, mut wanted_alone) = ([Avoider::default(); BLOCK], [Vec2::ZERO; BLOCK]);
    let (mut sums, mut wanted_past_large) =
        ([AvoidanceTerms::default(); BLOCK], [Vec2::ZERO; BLOCK]);
    let batch = &mut NeighbourBatch::new();
    let sketch = ForceSketch::begin(draw, entities, forces);
    for (forces, first) in forces.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
        let (avoider, sums) = (&mut avoider[..forces.len()], &mut sums[..forces.len()]);
        for (nth, row) in (first..first + forces.len()).enumerate() {
            let (at, dt) = (transforms[row].position.truncate(), pace.dt(row));
            let body = Body::of(entities[row], at, velocities[row].0, radii[row].0);
            let wanted = body.velocity + forces[nth].0 * steering.response(dt);
            let heading = wanted * at_least(wanted.length(), 1e-6).recip();
            let reaction = at_least(4.0 * dt, REACTION_TIME);
            let (height, per_space) = (transforms[row].position.z, space.recip());
            avoider[nth] = Avoider { body, height, heading, space, per_space, reaction };
            (wanted_alone[nth], wanted_past_large[nth]) = (wanted, wanted);
        }
        if bodies.has_large() {
            let mut widened = [Avoider::default(); BLOCK];
            let widened = &mut widened[..avoider.len()];
            for (widened, &avoider) in widened.iter_mut().zip(&*avoider) {
                *widened = Avoider { per_space: SKIRTING.recip(), ..avoider };
            }
            bodies.sum_terms((widened, avoidance), true, sums, batch);
            wanted_past_large
                .iter_mut()
                .zip(&*sums)
                .for_each(|(way, it)| *way = skirting(*way, it.pressure));
        }
        bodies.sum_terms((avoider, avoidance), false, sums, batch);
        for (nth, terms) in sums.iter_mut().enumerate() {
            // Dodging to one side ends the stand-off of two who meet head-on.
            terms.threat += terms.threat.perp() * (0.3 * avoidance.keep_right);
            if walled {
                for edge in edges[first + nth].of(walls, avoider[nth].body.radius) {
                    add_wall(terms, &avoider[nth], edge);
                }
            }
            for edge in lanes.map_or(&[][..], |all| all[first + nth].as_slice()) {
                add_wall(terms, &avoider[nth], edge);
            }
        }
        for (nth, (Force(force), terms)) in forces.iter_mut().zip(&*sums).enumerate() {
            let dt = pace.dt(first + nth);
            let change = avoidance.in_crowd(wanted_past_large[nth], terms) - wanted_alone[nth];
            *force += change * steering.response(dt).recip();
            *force += avoidance.push(terms, dt);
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
fn add_wall(terms: &mut AvoidanceTerms, avoider: &Avoider, edge: &WallEdge) {
    let (own, along) = (avoider.body, edge.end - edge.start);
    let position = edge.nearest(own.position);
    let reach = own.radius + WallEdges::SIGHT;
    if position.distance_squared(own.position) < reach * reach {
        // Between the ends, that point moves along the wall with the agent.
        let abreast = (own.position - edge.start).dot(along) * (own.position - edge.end).dot(along);
        let share = if abreast < 0.0 { own.velocity.dot(along) / along.dot(along) } else { 0.0 };
        let wall = avoider.terms_of(Body { position, velocity: along * share, radius: 0.0 }, true);
        terms.pressure += wall.pressure * 0.5;
        terms.threat += wall.threat;
    }
}

impl AvoidanceTrait {
    /// The wanted velocity in a crowd: slower behind others, and turned aside from oncoming agents.
    #[inline(always)]
    fn in_crowd(&self, wanted: Vec2, terms: &AvoidanceTerms) -> Vec2 {
        let aside = self.keep_right * terms.oncoming.min(1.0);
        let crowding = self.caution * terms.crowding;
        let slowing = (1.0 + crowding * crowding).min(MOST_SLOWING) * (1.0 + aside * aside).sqrt();
        (wanted - wanted.perp() * aside) * slowing.recip()
    }

    #[inline(always)]
    fn push(&self, terms: &AvoidanceTerms, dt: f32) -> Vec2 {
        // A longer step moves an agent as far as the longest stable one would, and no further.
        let softness = STIFF_STEP / dt.max(STIFF_STEP);
        let pressure = terms.pressure * (self.separation * softness * softness);
        (pressure + terms.threat * self.anticipation).clamp_length_max(MOST_ACCELERATION * softness)
    }
}
