//! A straight piece of wall.

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A wall without thickness, which stops agents from both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WallEdge {
    /// One end.
    pub start: Vec2,
    /// The other end.
    pub end: Vec2,
}

impl WallEdge {
    /// The edge between two points.
    pub const fn new(start: Vec2, end: Vec2) -> Self {
        Self { start, end }
    }

    /// The point of the edge that is nearest to `point`.
    #[inline]
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        let along = self.end - self.start;
        let share = (point - self.start).dot(along) / along.length_squared().max(1e-12);
        self.start + along * share.clamp(0.0, 1.0)
    }

    /// Whether the way between two points leads from one side of the edge to the other.
    #[inline]
    pub fn is_crossed(&self, from: Vec2, to: Vec2) -> bool {
        let (along, way) = (self.end - self.start, to - from);
        let sides = along.perp_dot(from - self.start) * along.perp_dot(to - self.start);
        // The ends count, or a way could slip through the joint of two edges.
        sides < 0.0 && way.perp_dot(self.start - from) * way.perp_dot(self.end - from) <= 0.0
    }
}
