//! One chunk's side of avoidance: handing in its bodies, and turning their terms into force.

use glam::Vec2;
use mass::prelude::*;

use super::bodies::{Bodies, Entry, Filling, Part, Profile, Sensed};
use super::layout::Layout;
use super::pair::{AvoidanceTerms, Body, CROWD_SIGHT, SIGHT, Senses, at_least, seen_at};
use super::response::skirting;
use super::{AvoidanceTrait, Obstacle};
use crate::lod::Pace;
use crate::{
    Force, Halted, LaneEdges, MovementParams, Radius, SteeringTrait, TickGate, TickTime, Transform,
    Velocity, WallEdges, Walls,
};

/// The least time that an agent is given to avert a collision, in seconds.
const REACTION_TIME: f32 = 0.25;

/// How many rows are taken through each step together, so that their cache misses overlap.
const BLOCK: usize = 64;

pub(super) type SeenData<'a> = (
    (&'a [Entity], &'a [Transform], &'a [Radius], Option<&'a [Velocity]>),
    (Option<&'a TickGate>, Option<&'a AvoidanceTrait>, Option<&'a MovementParams>),
    (Has<Obstacle>, Has<Halted>),
);

/// What else a chunk has if it avoids.
pub(super) type Steered<'a> = (
    Option<&'a mut [Force]>,
    Option<&'a SteeringTrait>,
    Option<&'a [WallEdges]>,
    Option<&'a [LaneEdges]>,
    Option<&'a [TickTime]>,
);

/// A chunk of agents or obstacles.
pub(super) struct BodyChunk<'a> {
    pub entities: &'a [Entity],
    pub transforms: &'a [Transform],
    pub radii: &'a [Radius],
    velocities: Option<&'a [Velocity]>,
    gate: Option<&'a TickGate>,
    avoidance: Option<&'a AvoidanceTrait>,
    is_obstacle: bool,
    is_halted: bool,
    pub sight: f32,
}

impl<'a> BodyChunk<'a> {
    /// `None` if nobody avoids its entities.
    pub fn of(
        (rows, (gate, avoidance, movement), (obstacle, halted)): SeenData<'a>,
    ) -> Option<Self> {
        let ((entities, transforms, radii, velocities), is_obstacle) = (rows, obstacle.get());
        // Those who are fast look further.
        let step = movement.map_or(0.0, |it| it.max_speed * REACTION_TIME);
        let sight =
            avoidance.map_or(0.0, |it| it.personal_space.max(step)).clamp(CROWD_SIGHT, SIGHT);
        let seen = Self {
            entities,
            transforms,
            radii,
            velocities,
            gate,
            avoidance,
            is_obstacle,
            is_halted: halted.get(),
            sight,
        };
        (is_obstacle || gate.is_none_or(TickGate::avoids)).then_some(seen)
    }

    /// One who is halted cannot give way, so even the heaviest must.
    pub fn weight(&self) -> f32 {
        self.avoidance.map_or(1.0, |it| if self.is_halted { f32::MAX } else { it.weight })
    }

    #[inline(always)]
    fn velocity(&self, row: usize) -> Vec2 {
        self.velocities.map_or(Vec2::ZERO, |all| all[row].0)
    }
}

pub(super) struct Chunk<'a> {
    pub seen: BodyChunk<'a>,
    /// `None` unless it avoids in this frame.
    agents: Option<Agents<'a>>,
}

struct Agents<'a> {
    forces: &'a mut [Force],
    velocities: &'a [Velocity],
    edges: &'a [WallEdges],
    lanes: Option<&'a [LaneEdges]>,
    avoidance: &'a AvoidanceTrait,
    steering: &'a SteeringTrait,
    pace: Pace<'a>,
}

impl Agents<'_> {
    /// The velocity that steering asks for.
    #[inline(always)]
    fn wanted(&self, row: usize) -> Vec2 {
        self.velocities[row].0 + self.forces[row].0 * self.steering.response(self.pace.dt(row))
    }
}

impl<'a> Chunk<'a> {
    pub fn of((seen, own): (SeenData<'a>, Steered<'a>), time: &Time) -> Option<Self> {
        let (seen, (forces, steering, edges, lanes, times)) = (BodyChunk::of(seen)?, own);
        let agents = || {
            Some(Agents {
                pace: Pace::of(seen.gate, times, time)
                    .filter(|_| seen.gate.is_none_or(TickGate::avoids))?,
                forces: forces?,
                velocities: seen.velocities?,
                edges: edges?,
                lanes,
                avoidance: seen.avoidance?,
                steering: steering?,
            })
        };
        let agents = agents();
        Some(Self { seen, agents })
    }

    pub fn len(&self) -> usize {
        self.seen.entities.len()
    }

    pub fn forces(&self) -> &[Force] {
        self.agents.as_ref().map_or(&[], |it| it.forces)
    }

    pub fn profile(&self) -> Profile {
        let Some(settings) = self.seen.avoidance else { return Profile::default() };
        let step = self.agents.as_ref().map_or(0.0, |it| it.pace.longest());
        let senses = Senses {
            sight: self.seen.sight,
            space: settings.personal_space,
            reaction: at_least(4.0 * step, REACTION_TIME),
        };
        let layer = Some(settings.layer).filter(|_| !self.seen.is_obstacle);
        let (weight, ignores) = (self.seen.weight(), settings.ignores);
        Profile { is_avoiding: self.agents.is_some(), senses, weight, layer: layer.into(), ignores }
    }

    #[inline(always)]
    pub fn write_keys(&self, layout: &Layout, keys: &mut [u32]) {
        let BodyChunk { transforms, radii, .. } = self.seen;
        for (row, ((key, at), radius)) in keys.iter_mut().zip(transforms).zip(radii).enumerate() {
            *key = layout.key(at.position, self.seen.velocity(row), radius.0);
        }
    }

    #[inline(always)]
    pub fn place(&self, filling: &mut Filling<'_>, first: usize, profile: usize) {
        let BodyChunk { entities, transforms, radii, .. } = self.seen;
        for (row, ((&entity, at), radius)) in entities.iter().zip(transforms).zip(radii).enumerate()
        {
            let (seen, velocity) =
                (seen_at(entity, at.position.truncate()), self.seen.velocity(row));
            let wanted = self.agents.as_ref().map_or(Vec2::ZERO, |it| it.wanted(row));
            let (motion, height, profile) =
                ([seen.x, seen.y, velocity.x, velocity.y], at.position.z, profile as u32);
            filling.place(
                first + row,
                Entry { motion, radius: radius.0, height, wanted, profile, key: 0 },
            );
        }
    }

    #[inline(always)]
    pub fn respond(
        &mut self,
        bodies: &Bodies,
        (part, first): (&Part, usize),
        senses: Senses,
        walls: &Walls,
    ) {
        let (Some(agents), BodyChunk { transforms, radii, .. }) = (&mut self.agents, &self.seen)
        else {
            return;
        };
        let (settings, is_walled) = (*agents.avoidance, !walls.is_empty());
        let (mut block, steering) = ([Sensed::default(); BLOCK], *agents.steering);
        for start in (0..transforms.len()).step_by(BLOCK) {
            let block = &mut block[..BLOCK.min(transforms.len() - start)];
            bodies.read(part, first + start, block);
            for (row, Sensed { terms, .. }) in (start..).zip(&mut *block) {
                // Dodging to one side ends the stand-off of two who meet head-on.
                terms.threat += terms.threat.perp() * (0.3 * settings.keep_right);
                let (position, velocity) =
                    (transforms[row].position.truncate(), agents.velocities[row].0);
                let own = Body { position, velocity, radius: radii[row].0 };
                if is_walled {
                    agents.edges[row]
                        .of(walls, own.radius)
                        .iter()
                        .for_each(|it| terms.add_wall(own, senses, it));
                }
                if let Some(lanes) = agents.lanes {
                    lanes[row].as_slice().iter().for_each(|it| terms.add_wall(own, senses, it));
                }
            }
            // Field by field, so that the rest runs in vector lanes.
            let (mut given, mut added) = ([[0.0; BLOCK]; 13], [[0.0; BLOCK]; 2]);
            for (nth, &Sensed { terms, rim }) in block.iter().enumerate().take(BLOCK) {
                let (alone, dt) = (agents.wanted(start + nth), agents.pace.dt(start + nth));
                let wanted = if rim != Vec2::ZERO { skirting(alone, rim) } else { alone };
                let [a, b, c, d, e, f, g, h, i, j, k, l, m] = &mut given;
                (a[nth], b[nth], c[nth], d[nth], e[nth]) =
                    (alone.x, alone.y, wanted.x, wanted.y, dt);
                (f[nth], g[nth], h[nth], i[nth]) =
                    (terms.pressure.x, terms.pressure.y, terms.threat.x, terms.threat.y);
                (j[nth], k[nth], l[nth], m[nth]) =
                    (terms.crowding, terms.oncoming, terms.leftness, terms.squeeze);
            }
            for nth in 0..block.len().next_multiple_of(16).min(BLOCK) {
                let (at, pair) = (
                    |field: usize| given[field][nth],
                    |x: usize| Vec2::new(given[x][nth], given[x + 1][nth]),
                );
                let terms = AvoidanceTerms {
                    pressure: pair(5),
                    threat: pair(7),
                    crowding: at(9),
                    oncoming: at(10),
                    leftness: at(11),
                    squeeze: at(12),
                };
                let change = (settings.in_crowd(pair(2), &terms) - pair(0))
                    * steering.response(at(4)).recip();
                [added[0][nth], added[1][nth]] = (change + settings.push(&terms, at(4))).to_array();
            }
            for (nth, force) in agents.forces[start..start + block.len()].iter_mut().enumerate() {
                force.0 += Vec2::new(added[0][nth], added[1][nth]);
            }
        }
    }
}
