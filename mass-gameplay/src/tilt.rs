//! What a [`Transform`] leaves out: pitch, roll and scale.

use glam::{Mat3, Vec2, Vec3};
use mass::Fragment;
use serde::{Deserialize, Serialize};

use crate::Transform;

/// How an entity is tipped out of the level, after it has been turned to its heading: first by its
/// pitch, and then by its roll. An entity without one is level.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Tilt {
    // Each is a cosine and a sine, so that no frame needs trigonometry.
    pitch: Vec2,
    roll: Vec2,
}

/// The size of an entity's model along its own axes: ahead, to the left and up. An entity without
/// one has a scale of 1. It does not change the entity's [`Radius`](crate::Radius).
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Scale(pub Vec3);

impl Default for Tilt {
    fn default() -> Self {
        Self { pitch: Vec2::X, roll: Vec2::X }
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self(Vec3::ONE)
    }
}

fn degrees(angle: Vec2) -> f32 {
    libm::atan2(angle.y.into(), angle.x.into()).to_degrees() as f32
}

impl Tilt {
    /// In degrees. A positive pitch raises the nose, and a positive roll raises the left side.
    pub fn new(pitch: f32, roll: f32) -> Self {
        let [pitch, roll] = [pitch, roll].map(|it| Transform::default().turned(it).forward);
        Self { pitch, roll }
    }

    /// Flat on ground that rises by so many metres for each metre ahead, and to the left.
    pub fn on_slope(ahead: f32, left: f32) -> Self {
        let pitch = Vec2::new(1.0, ahead).normalize_or(Vec2::X);
        Self { pitch, roll: Vec2::new(1.0, left * pitch.x).normalize_or(Vec2::X) }
    }

    /// In degrees.
    pub fn pitch(self) -> f32 {
        degrees(self.pitch)
    }

    /// In degrees.
    pub fn roll(self) -> f32 {
        degrees(self.roll)
    }

    #[cfg(feature = "replication")]
    pub(crate) fn lerp(self, to: Self, part: f32) -> Self {
        let blend = |from: Vec2, to: Vec2| from.lerp(to, part).normalize_or(Vec2::X);
        Self { pitch: blend(self.pitch, to.pitch), roll: blend(self.roll, to.roll) }
    }

    /// The heading and the tilt of these axes. If they point straight up or down, the heading is
    /// `fallback`.
    pub(crate) fn of_axes(axes: Mat3, fallback: Vec2) -> (Vec2, Self) {
        let (ahead, level) = (axes.x_axis.truncate(), axes.x_axis.truncate().length());
        let forward = if level > 1e-4 { ahead / level } else { fallback };
        let pitch = Vec2::new(level, axes.x_axis.z).normalize_or(Vec2::X);
        let unrolled = Transform { position: Vec3::ZERO, forward };
        let unrolled = unrolled.axes(Self { pitch, roll: Vec2::X });
        let roll = Vec2::new(axes.y_axis.dot(unrolled.y_axis), axes.y_axis.dot(unrolled.z_axis));
        (forward, Self { pitch, roll: roll.normalize_or(Vec2::X) })
    }
}

impl Transform {
    /// The entity's own axes in the world, as columns of length 1: ahead, to the left and up.
    /// `Quat::from_mat3` makes an engine's rotation of them.
    #[inline]
    pub fn axes(&self, Tilt { pitch, roll }: Tilt) -> Mat3 {
        let ahead = (self.forward * pitch.x).extend(pitch.y);
        let (left, up) =
            (self.forward.perp().extend(0.0), (self.forward * -pitch.y).extend(pitch.x));
        Mat3::from_cols(ahead, left * roll.x + up * roll.y, up * roll.x - left * roll.y)
    }
}
