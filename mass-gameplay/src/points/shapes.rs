//! Generators that lay points out around the origin, turned with it.

use std::f64::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use serde::Deserialize;

use super::{Generator, Points, Site};
use crate::{Checks, Error, Transform};

/// Rows and columns, centred on the origin. The points face as it does.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Grid {
    /// The metres from edge to edge, ahead and across. Both edges have points.
    pub size: Vec2,
    /// The metres between neighbours.
    pub spacing: f32,
}

impl Grid {
    /// One of that size, with points that many metres apart.
    pub const fn new(size: Vec2, spacing: f32) -> Self {
        Self { size, spacing }
    }
}

/// One ring round the origin. The points face outwards.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Circle {
    /// In metres.
    pub radius: f32,
    /// The least metres between neighbours.
    pub spacing: f32,
}

impl Circle {
    /// One of that radius, with points at least that many metres apart.
    pub const fn new(radius: f32, spacing: f32) -> Self {
        Self { radius, spacing }
    }
}

/// Rings round the origin, from one radius to another. The points face outwards.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Donut {
    /// The first radius in metres; 0 gives a disc.
    pub inner: f32,
    /// The greatest radius in metres.
    pub outer: f32,
    /// The least metres between neighbours.
    pub spacing: f32,
}

impl Donut {
    /// One between those radii, with points at least that many metres apart.
    pub const fn new(inner: f32, outer: f32, spacing: f32) -> Self {
        Self { inner, outer, spacing }
    }
}

/// Arcs ahead of the origin. The points face outwards.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Cone {
    /// The greatest radius in metres.
    pub range: f32,
    /// From one side to the other, in degrees up to 360.
    pub angle: f32,
    /// The least metres between neighbours.
    pub spacing: f32,
}

impl Cone {
    /// One of that range and angle, with points at least that many metres apart.
    pub const fn new(range: f32, angle: f32, spacing: f32) -> Self {
        Self { range, angle, spacing }
    }
}

/// How many whole steps fit, forgiving what decimals lose as `f32`: 0.1 fits into 1 ten times.
fn steps(length: impl Into<f64>, step: impl Into<f64>) -> f64 {
    (length.into() / step.into() * (1.0 + 2e-7)).floor()
}

/// The points of an arc that is `degrees` wide, straight ahead in its middle.
fn arc(
    origin: Transform,
    radius: f32,
    degrees: f32,
    spacing: f32,
) -> impl Iterator<Item = Transform> {
    let half_chord = f64::from(spacing) / 2.0 / f64::from(radius);
    let least = if half_chord <= 1.0 { 2.0 * libm::asin(half_chord) } else { f64::INFINITY };
    let width = f64::from(degrees).to_radians();
    // An arc whose ends would be nearer than the spacing closes into a ring.
    let (count, step, start) = if degrees >= 360.0 {
        let count = steps(TAU, least).max(1.0);
        (count, 360.0 / count, 0.0)
    } else if least > PI {
        (1.0, 0.0, 0.0)
    } else {
        let gaps = steps(width.min(TAU - least), least);
        (gaps + 1.0, least.to_degrees(), -gaps * least.to_degrees() / 2.0)
    };
    (0..count as u64).map(move |nth| {
        let (sin, cos) = libm::sincos((start + step * nth as f64).to_radians());
        let forward = origin.forward.rotate(Vec2::new(cos as f32, sin as f32));
        Transform { forward, ..origin }.moved(Vec3::X * radius)
    })
}

/// Checks the spacing, and announces the points if they can be counted.
fn check_spacing(checks: &mut Checks<'_>, spacing: f32, count: f64) {
    checks.positive("spacing", spacing);
    if spacing > 0.0 && count.is_finite() && count > 0.0 {
        checks.points(count);
    }
}

impl Generator for Grid {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let line = |length: f32| {
            let gaps = steps(length, self.spacing);
            (0..=gaps as u64).map(move |nth| (nth as f64 - gaps / 2.0) as f32 * self.spacing)
        };
        let row = |y| line(self.size.x).map(move |x| Vec3::new(x, y, 0.0));
        points.extend(line(self.size.y).flat_map(row).map(|offset| site.origin.moved(offset)))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        let along = |length| steps(length, self.spacing) + 1.0;
        checks.non_negative("size", self.size);
        check_spacing(checks, self.spacing, along(self.size.x) * along(self.size.y));
    }
}

impl Generator for Circle {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        points.extend(arc(site.origin, self.radius, 360.0, self.spacing))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.non_negative("radius", self.radius);
        check_spacing(checks, self.spacing, TAU * f64::from(self.radius) / f64::from(self.spacing));
    }
}

impl Generator for Donut {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let rings = 0..=steps(self.outer - self.inner, self.spacing) as u64;
        let radii = rings.map(|nth| self.inner + nth as f32 * self.spacing);
        points.extend(radii.flat_map(|radius| arc(site.origin, radius, 360.0, self.spacing)))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.non_negative("inner", self.inner).non_negative("outer", self.outer);
        checks.that(
            self.outer < 0.0 || self.inner <= self.outer,
            "inner",
            "must not be past `outer`",
        );
        let rings = steps(self.outer - self.inner, self.spacing) + 1.0;
        let each = PI * (f64::from(self.inner) + f64::from(self.outer)) / f64::from(self.spacing);
        check_spacing(checks, self.spacing, rings * each);
    }
}

impl Generator for Cone {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let radii = (1..=steps(self.range, self.spacing) as u64).map(|n| n as f32 * self.spacing);
        points.extend(radii.flat_map(|radius| arc(site.origin, radius, self.angle, self.spacing)))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.non_negative("range", self.range).non_negative("angle", self.angle);
        checks.that(self.angle <= 360.0, "angle", "must be at most 360 degrees");
        let arcs = steps(self.range, self.spacing);
        let each = 1.0 + f64::from(self.angle.min(360.0)).to_radians() * arcs / 2.0;
        check_spacing(checks, self.spacing, arcs * each);
    }
}
