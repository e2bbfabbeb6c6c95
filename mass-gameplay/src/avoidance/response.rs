//! What an agent does about its avoidance terms.

use glam::Vec2;

use super::AvoidanceTrait;
use super::pair::{AvoidanceTerms, Body, Senses, at_least, at_most, intrusion};
use crate::{WallEdge, WallEdges};

/// The longest step at which the full separation force is stable, in seconds.
const STIFF_STEP: f32 = 0.04;

/// The most that separation and anticipation add, in metres a second squared.
const MOST_ACCELERATION: f32 = 20.0;

/// Scales `caution`, so that its default gives Weidmann's curve.
const SLOWING: f32 = 3.4;

/// A crowd divides the wanted speed by at most this, or a jam would never work itself loose.
const MOST_SLOWING: f32 = 3.2;

/// From this much squeeze on, an agent stops pushing. Otherwise a larger crowd would press more people
/// through a door, which real crowds do not.
const YIELDING_FROM: f32 = 0.33;
const YIELDING: f32 = 18.0;

/// With this much of an oncoming body, an agent neither fans out nor yields, since both would lock two streams.
const MEETING: f32 = 0.2;

/// How strongly a crowded agent turns to the emptier side, so that a queue fills the whole of an opening.
const FANNING: f32 = 5.5;

/// The tangent of the most that an agent turns to the emptier side.
const MOST_FANNING: f32 = 1.8;

/// A wall presses with this share of a body's pressure. People brush past door posts.
const WALL_PRESSURE: f32 = 0.08;

/// Turns a velocity along the rim of a large body. Agents who only pressed against it would wedge
/// each other there.
#[inline(always)]
pub(super) fn skirting(wanted: Vec2, rim: Vec2) -> Vec2 {
    let normal = rim.normalize_or_zero();
    let along = wanted - normal * (wanted.dot(normal).min(0.0) * (2.0 * rim.length()).min(1.0));
    (along * 4.0).clamp_length_max(wanted.length().max(1e-6))
}

impl AvoidanceTerms {
    /// An agent brakes for the face of a wall, but not for its ends, or it would shy from a narrow door.
    #[inline(always)]
    pub fn add_wall(&mut self, own: Body, senses: Senses, edge: &WallEdge) {
        let (along, from_start) = (edge.end - edge.start, own.position - edge.start);
        let share = from_start.dot(along) / at_least(along.length_squared(), 1e-12);
        let offset = along * at_most(at_least(share, 0.0), 1.0) - from_start;
        let distance = (offset.length_squared() + 1e-12).sqrt();
        let (towards, gap) = (offset * distance.recip(), distance - own.radius);
        let is_facing = (share > 0.0) & (share < 1.0) & (gap < WallEdges::SIGHT);
        let speed = at_least(own.velocity.dot(towards), 0.0) * f32::from(is_facing);
        let room = at_least(gap - 0.5 * senses.space, 0.0) + senses.reaction * speed;
        self.threat -= towards * (speed * speed / (room + 1e-12));
        self.pressure -= towards * (WALL_PRESSURE * intrusion(gap, senses.space));
    }
}

impl AvoidanceTrait {
    /// The wanted velocity in a crowd: slower behind others, and turned aside from oncoming agents and from
    /// the fuller side.
    #[inline(always)]
    pub(super) fn in_crowd(&self, wanted: Vec2, terms: &AvoidanceTerms) -> Vec2 {
        let queueing = at_least(1.0 - terms.oncoming * MEETING.recip(), 0.0);
        let yielding =
            1.0 + YIELDING * self.caution * queueing * at_least(terms.squeeze - YIELDING_FROM, 0.0);
        let fanning = FANNING
            * (queueing * queueing * queueing)
            * at_most(at_least(terms.crowding, 0.0), 0.8)
            * terms.leftness;
        let fanning = at_most(at_least(fanning, -MOST_FANNING), MOST_FANNING);
        let aside = self.keep_right * at_most(1.2 * terms.oncoming, 1.0) + fanning;
        let crowding = SLOWING * self.caution * at_least(terms.crowding, 0.0);
        let slowing = at_most(1.0 + crowding * crowding, MOST_SLOWING)
            * yielding
            * (1.0 + aside * aside).sqrt();
        (wanted - wanted.perp() * aside) * slowing.recip()
    }

    #[inline(always)]
    pub(super) fn push(&self, terms: &AvoidanceTerms, dt: f32) -> Vec2 {
        // A longer step moves an agent as far as the longest stable one would, and no further.
        let softness = STIFF_STEP / at_least(dt, STIFF_STEP);
        let push = terms.pressure * (self.separation * softness * softness)
            + terms.threat * self.anticipation;
        push * at_most(MOST_ACCELERATION * softness / push.length(), 1.0)
    }
}
