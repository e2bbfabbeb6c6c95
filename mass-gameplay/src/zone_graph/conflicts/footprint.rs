//! The ground that a vehicle or a person covers: a rectangle at any angle.

use glam::Vec2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub centre: Vec2,
    /// The direction of its length, as a unit vector.
    pub forward: Vec2,
    /// Half the length, and half the width.
    pub half: Vec2,
}

impl Footprint {
    /// The smallest rectangle with that heading that encloses all the `parts`.
    pub fn around(parts: impl Iterator<Item = Self>, origin: Vec2, forward: Vec2) -> Self {
        let frame = Self { centre: origin, forward, half: Vec2::ZERO };
        let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for part in parts {
            let (centre, half) = (frame.local(part.centre), part.half_extent_along(forward));
            (low, high) = (low.min(centre - half), high.max(centre + half));
        }
        Self {
            centre: origin + forward.rotate(low.midpoint(high)),
            forward,
            half: (high - low) / 2.0,
        }
    }

    #[inline]
    fn local(&self, point: Vec2) -> Vec2 {
        let offset = point - self.centre;
        Vec2::new(self.forward.dot(offset), self.forward.perp_dot(offset))
    }

    /// Half its extent along that unit vector, and across it.
    #[inline]
    fn half_extent_along(&self, axis: Vec2) -> Vec2 {
        let (cos, sin) = (axis.dot(self.forward).abs(), axis.perp_dot(self.forward).abs());
        Vec2::new(self.half.x * cos + self.half.y * sin, self.half.x * sin + self.half.y * cos)
    }

    /// The lowest and the highest corner of the upright box around it.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        let half = self.half_extent_along(Vec2::X);
        (self.centre - half, self.centre + half)
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let reaches = |a: &Self, b: &Self| {
            let (offset, room) = (a.local(b.centre), b.half_extent_along(a.forward));
            offset.x.abs() < a.half.x + room.x && offset.y.abs() < a.half.y + room.y
        };
        reaches(self, other) && reaches(other, self)
    }

    /// The metres from its outline to the point; zero for a point inside.
    #[inline]
    pub fn distance(&self, point: Vec2) -> f32 {
        (self.local(point).abs() - self.half).max(Vec2::ZERO).length()
    }
}
