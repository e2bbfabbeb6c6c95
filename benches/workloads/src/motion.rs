//! The arithmetic of the iterating workloads. All of it inlines into each library's own loop.

/// The step of every tick, in seconds.
pub const DT: f32 = 1.0 / 60.0;

pub(crate) const GOAL: Vec3 = Vec3 { x: 500.0, y: 300.0, z: 40.0 };
const MAX_SPEED: f32 = 6.0;
const MAX_FORCE: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl Vec3 {
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }

    #[inline(always)]
    pub(crate) fn times(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }

    /// Never zero, so that it can be divided by without a branch.
    #[inline(always)]
    fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt() + 1e-6
    }

    #[inline(always)]
    fn limited(self, most: f32) -> Self {
        self.times((most / self.length()).min(1.0))
    }
}

/// position += velocity x dt.
#[inline(always)]
pub fn advance(position: &mut Vec3, velocity: &Vec3, dt: f32) {
    *position = position.plus(velocity.times(dt));
}

/// A branch-free seek with three square roots.
#[inline(always)]
pub fn steer(position: &mut Vec3, velocity: &mut Vec3, dt: f32) {
    let offset = GOAL.minus(*position);
    let desired = offset.times(MAX_SPEED / offset.length());
    let force = desired.minus(*velocity).limited(MAX_FORCE);
    *velocity = velocity.plus(force.times(dt)).limited(MAX_SPEED);
    advance(position, velocity, dt);
}
