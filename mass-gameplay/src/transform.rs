//! Where an entity stands and which way it faces.

use glam::{Vec2, Vec3};
use mass::Fragment;
use serde::{Deserialize, Serialize};

/// A position and a heading. Generators give their points in this form too.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transform {
    /// In metres, with z up.
    pub position: Vec3,
    /// The heading as a unit vector on the ground, so that moving and turning need no trigonometry.
    pub forward: Vec2,
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Transform {
    /// At that position, facing along x.
    pub const fn at(position: Vec3) -> Self {
        Self { position, forward: Vec2::X }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.forward.is_finite()
    }

    /// Turned anticlockwise by that many degrees, with the same bits on every platform.
    #[must_use]
    pub fn turned(self, degrees: f32) -> Self {
        let (sin, cos) = libm::sincos(f64::from(degrees).to_radians());
        Self { forward: self.forward.rotate(Vec2::new(cos as f32, sin as f32)), ..self }
    }

    /// Moved by an offset whose x is ahead, y to the left and z up.
    #[must_use]
    pub fn moved(self, offset: Vec3) -> Self {
        let offset = self.forward.rotate(offset.truncate()).extend(offset.z);
        Self { position: self.position + offset, ..self }
    }
}
