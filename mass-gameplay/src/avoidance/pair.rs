//! The avoidance terms between an agent and one other body. The code has no branch, so that it runs
//! in vector lanes.

use glam::Vec2;
use mass::{Entity, Random};

/// The gap between two rims past which no agent sees another, in metres.
pub(super) const SIGHT: f32 = 1.5;

/// The gap within which others make a crowd, in metres. Every agent sees at least this far.
pub(super) const CROWD_SIGHT: f32 = 1.0;

/// An agent passes a body that comes towards it at this many metres a second or more, and queues
/// behind a slower one.
const ONCOMING: f32 = 0.2;

/// How much one who follows makes up for one who is ahead. So the front of a queue walks off briskly, and
/// an opening lets more through than a corridor of its width, as with real people.
const URGING: f32 = 0.49;

/// Of two who press side by side, the one on the right goes ahead and the other hangs back, by this many metres
/// a second squared. Otherwise they could wedge each other in a narrow door for good.
const GIVING_WAY: f32 = 4.7;

#[derive(Clone, Copy, Default)]
pub(super) struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

/// Each entity is seen a few millimetres off its position, always the same way. So two on one point have
/// a direction to part in, and an agent's own copy, at no distance, has no effect.
#[inline(always)]
pub(super) fn seen_at(entity: Entity, position: Vec2) -> Vec2 {
    let bits = Random::new(entity.to_bits()).u32();
    position + Vec2::new(f32::from(bits as i16), f32::from((bits >> 16) as i16)) * (0.004 / 32768.0)
}

/// The agent for which terms are computed, with its settings.
#[derive(Clone, Copy, Default)]
pub(super) struct Avoider {
    pub body: Body,
    /// Where it wants to go, as a unit vector or zero.
    pub heading: Vec2,
    /// From 0 for one who stands or drifts back to its spot, to 1 for one who walks.
    pub haste: f32,
    pub senses: Senses,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Senses {
    /// The gap past which it ignores a body.
    pub sight: f32,
    /// The gap that it likes to keep.
    pub space: f32,
    /// Added to each time to collision, so that no force is infinite or too strong for the step.
    pub reaction: f32,
}

/// What other bodies do to an agent. The terms of several bodies are summed.
#[derive(Clone, Copy, Default)]
pub(super) struct AvoidanceTerms {
    /// Points away from a body within the personal space, and has length 1 where the two touch.
    pub pressure: Vec2,
    /// The acceleration that would avert a collision.
    pub threat: Vec2,
    /// From 1 for a body right in front, to 0 beside or out of sight, and below 0 behind.
    pub crowding: f32,
    /// Takes the place of `crowding` for a body that comes the other way.
    pub oncoming: f32,
    /// Above 0 for a crowding body that is ahead and to the left, and below 0 to the right.
    pub leftness: f32,
    /// The length of `pressure`. In a sum, bodies on opposite sides do not cancel.
    pub squeeze: f32,
}

/// As `f32::max`, but in one instruction. NaN gives `least`.
#[inline(always)]
pub(super) fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

/// As `f32::min`, but in one instruction. NaN gives `most`.
#[inline(always)]
pub(super) fn at_most(value: f32, most: f32) -> f32 {
    if value < most { value } else { most }
}

/// The value or zero, by a mask: a choice would let the compiler branch round what it costs.
#[inline(always)]
pub(super) fn only_if(is_wanted: bool, value: f32) -> f32 {
    f32::from_bits(value.to_bits() & u32::from(is_wanted).wrapping_neg())
}

/// The pressure at a gap, from 1 at none to 0 at `space`.
#[inline(always)]
pub(super) fn intrusion(gap: f32, space: f32) -> f32 {
    let depth = at_least(1.0 - gap / space, 0.0);
    depth * depth
}

/// Within 4% of the square root, by halving the exponent. Unlike a processor's own estimates, it has the
/// same bits everywhere.
#[inline(always)]
fn rough_root(value: f32) -> f32 {
    f32::from_bits((value.to_bits() >> 1) + 0x1fbb_4f2e)
}

/// Within 6% of the inverse of a positive number, by negating the exponent.
#[inline(always)]
fn rough_inverse(value: f32) -> f32 {
    f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(value.to_bits()))
}

/// Within 0.07% of the inverse square root, by one step of Newton's method. It is finite for zero.
#[inline(always)]
pub(super) fn inverse_root(value: f32) -> f32 {
    let guess = f32::from_bits(0x5f1f_fff9_u32.wrapping_sub(value.to_bits() >> 1));
    guess * 0.703_952_25 * (2.389_244_6 - value * guess * guess)
}

/// The parts of [`AvoidanceTerms`] as they are summed, with each factor left out that all bodies share.
pub(super) type Sums = [f32; 10];

impl Avoider {
    /// The unit vector towards a body, which is zero for the agent's own copy, and the gap between their rims.
    #[inline(always)]
    pub fn bearing(&self, other: Body) -> (Vec2, f32) {
        let offset = other.position - self.body.position;
        let square = offset.length_squared();
        let inverse = inverse_root(square);
        (offset * inverse, square * inverse - (self.body.radius + other.radius))
    }

    /// What one other body adds to the sums. It is all zero if that is out of sight.
    #[inline(always)]
    pub fn sums_of(&self, other: Body) -> Sums {
        let (Self { body, heading, senses, .. }, (towards, gap)) = (*self, self.bearing(other));
        let depth = at_least(senses.space - gap, 0.0);
        let along = at_least(CROWD_SIGHT - gap, 0.0) * towards.dot(heading);
        let ahead = at_least(along, 0.0);
        let queueing =
            ahead * at_most(at_least(other.velocity.dot(heading) + ONCOMING, 0.0), ONCOMING);

        // The gap is down to half of the personal space at the time `clearance / rate`.
        let apart = body.radius + other.radius + 0.5 * senses.space;
        let (offset, closing) = (other.position - body.position, body.velocity - other.velocity);
        let approach = at_least(offset.dot(closing), 0.0);
        let clearance = at_least(offset.length_squared() - apart * apart, 0.0);
        let square = approach * approach - closing.length_squared() * clearance;
        let root = only_if((square > 1e-12) & (gap < senses.sight), rough_root(square));
        let rate = approach + root;
        // Then `contact / (apart * rate)` is the normal, and `root / apart` the speed along it.
        let contact = offset * rate - closing * clearance;
        let urgency = root * rough_inverse(apart * apart * (clearance + senses.reaction * rate));

        let (pressure, threat, queue) =
            (towards * (depth * depth), contact * urgency, towards * queueing);
        [
            pressure.x,
            pressure.y,
            threat.x,
            threat.y,
            queue.x,
            queue.y,
            queueing,
            ahead,
            along,
            pressure.dot(towards),
        ]
    }

    #[inline(always)]
    pub fn terms(
        &self,
        [a, b, c, d, e, f, queueing, ahead, along, squeeze]: Sums,
    ) -> AvoidanceTerms {
        let (queueing, per_sight) = (queueing * ONCOMING.recip(), CROWD_SIGHT.recip());
        let per_space = (self.senses.space * self.senses.space).recip();
        AvoidanceTerms {
            pressure: Vec2::new(a, b) * -per_space,
            squeeze: squeeze * per_space,
            threat: self.heading
                * (GIVING_WAY * self.haste * per_space * self.heading.perp_dot(Vec2::new(a, b)))
                - Vec2::new(c, d),
            crowding: (queueing + URGING * (along - ahead)) * per_sight,
            oncoming: (ahead - queueing) * per_sight,
            leftness: self.heading.perp_dot(Vec2::new(e, f)) * (self.haste * per_sight / ONCOMING),
        }
    }
}
