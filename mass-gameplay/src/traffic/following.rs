//! The Intelligent Driver Model of Treiber, Hennecke and Helbing, and braking for a fixed point.

use super::vehicle::Handling;

/// The hardest that a vehicle brakes by choice, in metres a second squared.
pub(super) const EMERGENCY: f32 = 9.0;

/// Bumpers stay this many metres apart whatever the model says, or the standstill gap if that is
/// less. That keeps the corners of two vehicles apart in a bend too.
pub(super) const LEAST_GAP: f32 = 2.0;

impl Handling {
    #[inline]
    pub fn least_gap(&self) -> f32 {
        self.standstill_gap.min(LEAST_GAP)
    }

    /// The acceleration on an empty road.
    #[inline]
    pub fn free(&self, speed: f32, desired: f32) -> f32 {
        let share = speed / desired.max(1e-3);
        let power = if self.exponent == 4.0 {
            (share * share) * (share * share)
        } else {
            libm::powf(share, self.exponent)
        };
        if desired > 0.0 {
            (self.acceleration * (1.0 - power)).max(-self.braking)
        } else {
            -self.braking
        }
    }

    /// The deceleration that a leader causes, which is subtracted from the free acceleration. The
    /// gap is from bumper to bumper.
    #[inline]
    pub fn interaction(&self, speed: f32, gap: f32, leader_speed: f32) -> f32 {
        let closing = (speed - leader_speed) / (2.0 * (self.acceleration * self.braking).sqrt());
        let wanted = self.standstill_gap + (speed * (self.time_gap + closing)).max(0.0);
        let share = wanted / gap.max(0.01);
        self.acceleration * share * share
    }

    /// The highest speed at the end of a step from which a vehicle can still brake comfortably to
    /// `target` at a point that is now `distance` ahead.
    #[inline]
    pub fn approach(&self, speed: f32, distance: f32, target: f32, dt: f32) -> f32 {
        let half = self.braking * dt / 2.0;
        let square = half * half + target * target + self.braking * (2.0 * distance - speed * dt);
        (square.max(0.0).sqrt() - half).max(target)
    }

    #[inline]
    pub fn stopping_distance(&self, speed: f32) -> f32 {
        speed * speed / (2.0 * self.braking)
    }

    /// An estimate of the seconds that a vehicle takes for that distance, if it speeds up gently to
    /// `top`.
    pub fn travel_time(&self, speed: f32, top: f32, distance: f32) -> f32 {
        let (rate, top) = (0.55 * self.acceleration, top.max(0.1));
        let (speed, distance) = (speed.min(top), distance.max(0.0));
        let reached = (speed * speed + 2.0 * rate * distance).sqrt().min(top);
        let speeding = (reached * reached - speed * speed) / (2.0 * rate);
        (reached - speed) / rate + (distance - speeding) / top
    }
}
