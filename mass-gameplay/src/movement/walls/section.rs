//! The walls that stand at one height, and sliding along them.

use glam::{IVec2, Vec2};

use super::{CellChange, Heights, WallEdge, Walls};

/// The walls at one height. At a height that is not a number, it has them all.
#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    walls: &'a Walls,
    height: f32,
}

impl Walls {
    #[inline]
    pub(super) fn at_height(&self, height: f32) -> Section<'_> {
        Section { walls: self, height }
    }
}

impl Section<'_> {
    /// Visits at least the edges that touch a box, some of them more than once.
    pub fn visit(self, min: Vec2, max: Vec2, mut visit: impl FnMut(WallEdge)) {
        self.walls.cells.edges(min, max, &mut visit);
        self.visit_loose(min, max, visit);
    }

    /// Whether a loose edge stands between two points.
    fn is_fenced(self, from: Vec2, to: Vec2) -> bool {
        let mut fenced = false;
        self.visit_loose(from.min(to), from.max(to), |edge| fenced |= edge.is_crossed(from, to));
        fenced
    }

    fn visit_loose(self, min: Vec2, max: Vec2, mut visit: impl FnMut(WallEdge)) {
        let Walls { edges, heights, buckets, .. } = self.walls;
        if edges.is_empty() {
            return;
        }
        let offer = |(edge, [low, high]): (WallEdge, Heights)| {
            if !(self.height < low || self.height > high) {
                visit(edge);
            }
        };
        let (low, high) = (buckets.cell(min), buckets.cell(max));
        // With more rows than edges, it is quicker to visit every edge.
        if high.y.abs_diff(low.y) as usize > edges.len() || low.x > high.x {
            return edges.iter().copied().zip(heights.iter().copied()).for_each(offer);
        }
        buckets.in_cells(low, high).copied().for_each(offer);
    }

    /// Where to put an agent that is inside a blocked cell. If a change has just covered it, the nearest
    /// free cell may be behind an older wall, so those at the rim of that change come first.
    #[cold]
    fn way_out(self, point: Vec2, radius: f32) -> Option<Vec2> {
        let (cells, is_fenced) = (&self.walls.cells, |spot| self.is_fenced(point, spot));
        let change = self.walls.last_change.filter(|it| point.max(it.low).min(it.high) == point);
        let beside_change = change.and_then(|CellChange { low, high, .. }| {
            let (low, high) =
                (cells.cell(low + 0.5 * cells.side), cells.cell(high - 0.5 * cells.side));
            let is_beside = |cell: IVec2| {
                cell.as_i64vec2().manhattan_distance(cell.max(low).min(high).as_i64vec2()) <= 1
            };
            let rings = high.chebyshev_distance(low).saturating_add(1);
            cells.way_out(point, radius, rings, is_beside, is_fenced).filter(|&it| !is_fenced(it))
        });
        beside_change.or_else(|| cells.way_out(point, radius, u32::MAX, |_| true, is_fenced))
    }

    /// Where a disc ends up that tries to go straight from one point to another. It slides along
    /// the walls that it meets, and its centre never crosses one.
    pub fn slide(self, from: Vec2, to: Vec2, radius: f32) -> Vec2 {
        let radius = radius.max(0.01);
        if !(to - from).is_finite() {
            return from;
        }
        if self.walls.cells.covers(from) {
            return self.way_out(from, radius).unwrap_or(from);
        }
        let mut open = true;
        self.visit(from.min(to) - radius, from.max(to) + radius, |_| open = false);
        if open {
            return to;
        }
        // A step shorter than the radius leaves the centre on its side, so it is pushed back there.
        let steps = (from.distance(to) / (0.7 * radius)).ceil().clamp(1.0, 4096.0);
        let step = (to - from) / steps;
        let mut at = from;
        for _ in 0..steps as u32 {
            let next = self.step(at, at + step, radius);
            // Every further step would be refused too.
            if std::mem::replace(&mut at, next) == next {
                break;
            }
        }
        at
    }

    fn step(self, from: Vec2, mut to: Vec2, radius: f32) -> Vec2 {
        let mut touched = false;
        self.visit(from.min(to) - radius, from.max(to) + radius, |edge| {
            let nearest = edge.nearest(to);
            let distance = nearest.distance(to);
            touched |= distance < radius || edge.is_crossed(from, to);
            if distance < radius {
                let side = (edge.end - edge.start).perp().normalize_or(Vec2::X);
                to = nearest + (to - nearest).normalize_or(side) * radius;
            }
        });
        if !touched {
            return to;
        }
        // One wall may have pushed the disc into or through another.
        let cell = self.walls.cells.cell(from);
        let mut refused =
            self.walls.cells.state(self.walls.cells.cell(to)) != self.walls.cells.state(cell);
        let mut on_a_wall = false;
        self.visit(from.min(to) - radius, from.max(to) + radius, |edge| {
            let least = edge.nearest(from).distance(from).min(0.75 * radius);
            refused |= edge.nearest(to).distance(to) < least || edge.is_crossed(from, to);
            on_a_wall |= least < 0.01 * radius;
        });
        // On the very face of a wall, only its cell tells which side a disc belongs to.
        if refused && on_a_wall && self.walls.cells.state(cell).is_some() {
            let spot = self.walls.cells.spot(cell, from, radius);
            return if self.is_fenced(from, spot) { from } else { spot };
        }
        if refused { from } else { to }
    }
}
