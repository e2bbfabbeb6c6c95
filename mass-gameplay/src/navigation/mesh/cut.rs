//! Cutting convex polygons along the sides of a convex outline.
//!
//! Each edge remembers the line that it lies on. Two pieces are neighbours where they have edges on one
//! line that overlap, so finding them needs no guess about what is nearly straight.

use glam::{DVec2, Vec2};

use crate::WallEdge;
use crate::navigation::AreaId;

/// A corner this near to a cut counts as on it, so that no cut leaves a thinner sliver. In metres.
const ON_THE_CUT: f64 = 0.01;

/// A convex polygon, anticlockwise: each corner, with the line of the edge that starts there.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub corners: Vec<(Vec2, u32)>,
    pub area: AreaId,
}

/// All points whose dot product with the normal is at most the offset.
#[derive(Clone, Copy, Debug)]
struct HalfPlane {
    normal: DVec2,
    offset: f64,
}

/// A convex outline, as the half planes that it is the intersection of.
#[derive(Clone, Debug)]
pub(super) struct Outline(Vec<HalfPlane>);

/// The corners of the convex hull, anticlockwise; two for points in a line, and one for a single point.
fn hull(points: &[Vec2]) -> Vec<DVec2> {
    let mut points: Vec<DVec2> = points.iter().map(|it| it.as_dvec2()).collect();
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    let mut hull: Vec<DVec2> = Vec::new();
    for _ in ["lower", "upper"] {
        let first = hull.len();
        for &point in &points {
            while let [.., a, b] = hull[first..]
                && (b - a).perp_dot(point - a) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        points.reverse();
    }
    hull
}

/// Whether a line from outside the hull of the points leads into it.
pub(super) fn is_entered(points: &[Vec2], from: Vec2, to: Vec2) -> bool {
    let hull = hull(points);
    hull.iter().zip(hull.iter().cycle().skip(1)).any(|(start, end)| {
        (end - start).perp_dot(from.as_dvec2() - start) < 0.0
            && WallEdge::new(start.as_vec2(), end.as_vec2()).is_crossed(from, to)
    })
}

/// Adds normals between two others, until no step from one to the next is over 45 degrees.
fn bevel(from: DVec2, to: DVec2, normals: &mut Vec<DVec2>) {
    if from.dot(to) < 0.7 {
        let middle = if from.dot(to) < -0.99 { from.perp() } else { (from + to).normalize() };
        normals.push(middle);
        bevel(from, middle, normals);
        bevel(middle, to, normals);
    }
}

impl Outline {
    /// The hull of the points, widened by at least `margin` metres all round.
    pub fn new(points: &[Vec2], margin: f32) -> Self {
        let hull = hull(points);
        let outwards = |nth: usize| -(hull[(nth + 1) % hull.len()] - hull[nth]).perp().normalize();
        let mut normals: Vec<DVec2> = if hull.len() > 1 {
            (0..hull.len()).map(outwards).collect()
        } else {
            vec![DVec2::X, DVec2::NEG_X]
        };
        let count = normals.len();
        if margin > 0.0 {
            (0..count)
                .for_each(|nth| bevel(normals[nth], normals[(nth + 1) % count], &mut normals));
        }
        let plane = |normal: DVec2| {
            let furthest = hull.iter().map(|it| it.dot(normal)).fold(f64::MIN, f64::max);
            HalfPlane { normal, offset: furthest + f64::from(margin) }
        };
        Self(normals.into_iter().map(plane).collect())
    }

    /// Returns the part of the shape that is within the outline, if there is one, and then lists the
    /// parts round it. `lines` counts the lines that have been cut along.
    pub fn divide(
        &self,
        shape: &Shape,
        lines: &mut u32,
        outside: &mut Vec<Shape>,
    ) -> Option<Shape> {
        outside.clear();
        let is_beyond =
            |plane: &HalfPlane| shape.corners.iter().all(|it| plane.distance(it.0) >= -ON_THE_CUT);
        if self.0.iter().any(is_beyond) {
            return None;
        }
        let mut inside = shape.clone();
        for plane in &self.0 {
            if inside.corners.iter().all(|it| plane.distance(it.0) >= -ON_THE_CUT) {
                return None;
            }
            outside.extend(inside.split_off(plane, *lines));
            *lines += 1;
        }
        Some(inside)
    }
}

impl HalfPlane {
    /// Positive outside.
    fn distance(&self, point: Vec2) -> f64 {
        point.as_dvec2().dot(self.normal) - self.offset
    }
}

impl Shape {
    /// Keeps what is within the half plane, and returns the rest. Some corner must be well within.
    fn split_off(&mut self, plane: &HalfPlane, line: u32) -> Option<Self> {
        let distances = self.corners.iter().map(|it| plane.distance(it.0));
        let (furthest, distance) = distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        if distance <= ON_THE_CUT {
            return None;
        }
        // From here on the corners that are outside come last, and the first is not among them.
        let is_outside = |it: &(Vec2, u32)| plane.distance(it.0) > ON_THE_CUT;
        self.corners.rotate_left(furthest);
        let run = self.corners.iter().take_while(|it| is_outside(it)).count();
        self.corners.rotate_left(run);
        let kept =
            self.corners.len() - self.corners.iter().rev().take_while(|it| is_outside(it)).count();
        let mut outside = self.corners.split_off(kept);

        let crossing = |within: Vec2, beyond: Vec2| {
            let (near, far) = (plane.distance(within), plane.distance(beyond));
            let share = near / (near - far);
            (near < -ON_THE_CUT)
                .then(|| (within.as_dvec2() + (beyond - within).as_dvec2() * share).as_vec2())
        };
        let ((last, leaving), (first, _)) = (self.corners[kept - 1], self.corners[0]);
        let (beyond, returning) = outside[outside.len() - 1];
        let (exit, entry) = (crossing(last, outside[0].0), crossing(first, beyond));
        outside.extend([(entry.unwrap_or(first), line), (exit.unwrap_or(last), leaving)]);
        match exit {
            Some(exit) => self.corners.push((exit, line)),
            None => self.corners[kept - 1].1 = line,
        }
        self.corners.extend(entry.map(|entry| (entry, returning)));
        Some(Self { corners: outside, area: self.area })
    }
}
