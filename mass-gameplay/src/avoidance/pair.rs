//! The avoidance terms between an agent and one other body. The code has no branch, so that it runs
//! in vector lanes.

use glam::Vec2;
use mass::{Entity, Random};

/// The gap between two rims past which they ignore each other, in metres.
pub(super) const SIGHT: f32 = 1.5;

/// An agent passes a body that comes towards it at this many metres a second or more, and queues
/// behind a slower one.
const ONCOMING: f32 = 0.2;

#[derive(Clone, Copy, Default)]
pub(super) struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

impl Body {
    /// Each entity is seen a few millimetres off its position, always the same way. So two on one
    /// point have a direction to part in, and an agent's own copy, at no distance, has no effect.
    #[inline(always)]
    pub fn of(entity: Entity, position: Vec2, velocity: Vec2, radius: f32) -> Self {
        let bits = Random::new(entity.to_bits()).u32();
        let offset = Vec2::new(f32::from(bits as i16), f32::from((bits >> 16) as i16));
        Self { position: position + offset * (0.004 / 32768.0), velocity, radius }
    }
}

/// The agent for which terms are computed, with its settings.
#[derive(Clone, Copy, Default)]
pub(super) struct Avoider {
    pub body: Body,
    pub height: f32,
    /// Where it wants to go, as a unit vector or zero.
    pub heading: Vec2,
    /// The gap that it likes to keep, and its inverse.
    pub space: f32,
    pub per_space: f32,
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
    /// From 1 for a body right in front, to 0 beside, behind or out of sight.
    pub crowding: f32,
    /// Takes the place of `crowding` for a body that comes the other way.
    pub oncoming: f32,
}

impl AvoidanceTerms {
    pub const PARTS: usize = 6;

    #[inline(always)]
    pub fn parts(self) -> [f32; Self::PARTS] {
        let Self { pressure, threat, crowding, oncoming } = self;
        [pressure.x, pressure.y, threat.x, threat.y, crowding, oncoming]
    }

    #[inline(always)]
    pub fn add_parts(&mut self, &[a, b, c, d, crowding, oncoming]: &[f32; Self::PARTS]) {
        self.pressure += Vec2::new(a, b);
        self.threat += Vec2::new(c, d);
        self.crowding += crowding;
        self.oncoming += oncoming;
    }
}

/// As `f32::max`, but in one instruction. NaN gives `least`.
#[inline(always)]
pub(super) fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

impl Avoider {
    /// The terms of one other body. They are all zero unless it `counts` and is in sight.
    #[inline(always)]
    pub fn terms_of(&self, other: Body, counts: bool) -> AvoidanceTerms {
        let offset = other.position - self.body.position;
        let distance = at_least(offset.length_squared(), 1e-12).sqrt();
        let touching = self.body.radius + other.radius;
        let gap = distance - touching;
        let towards = offset * distance.recip();
        let intrusion = at_least(1.0 - gap * self.per_space, 0.0);

        let ahead = (1.0 - gap * SIGHT.recip()) * at_least(towards.dot(self.heading), 0.0);
        let against = at_least(other.velocity.dot(self.heading) * -ONCOMING.recip(), 0.0);
        let crowding = ahead * at_least(1.0 - against, 0.0);

        // The first time at which |offset - closing * time| is `apart`.
        let apart = touching + 0.5 * self.space;
        let closing = self.body.velocity - other.velocity;
        let approach = at_least(offset.dot(closing), 0.0);
        let clearance = at_least(offset.length_squared() - apart * apart, 0.0);
        let root = at_least(approach * approach - closing.length_squared() * clearance, 0.0).sqrt();
        let time = clearance / at_least(approach + root, 1e-6);
        // At that time `contact / apart` is the normal, and `root / apart` the speed along it.
        let contact = offset - closing * time;
        let urgency = root / (apart * apart * (time + self.reaction));

        // The mask is applied last, so that the two square roots above need not wait for each
        // other.
        let mask = u32::from(counts & (gap < SIGHT)).wrapping_neg();
        let seen = |value: f32| f32::from_bits(value.to_bits() & mask);
        let (pressure, threat) = (towards * -(intrusion * intrusion), contact * -urgency);
        AvoidanceTerms {
            pressure: Vec2::new(seen(pressure.x), seen(pressure.y)),
            threat: Vec2::new(seen(threat.x), seen(threat.y)),
            crowding: seen(crowding),
            oncoming: seen(ahead - crowding),
        }
    }
}
