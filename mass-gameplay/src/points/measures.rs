//! Numbers for points, by which a query filters and scores them.

use glam::Vec3;
use mass::{Tag, TypeInfo};
use serde::Deserialize;

use super::Site;
use crate::{Checks, Error, Transform};

/// Gives each point a number. A closure `Fn(&Transform) -> f32` is one.
pub trait Measure: Send + Sync + 'static {
    /// One number for each point, in order. A point whose number is NaN is dropped.
    ///
    /// # Errors
    /// If the world lacks what the measure needs.
    fn measure(&self, site: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error>;

    /// Reports faults in its fields. One with faults is never run.
    fn check(&self, _checks: &mut Checks<'_>) {}
}

impl<F: Fn(&Transform) -> f32 + Send + Sync + 'static> Measure for F {
    fn measure(&self, _: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error> {
        Ok(points.iter().map(self).collect())
    }
}

/// The metres from the origin.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Distance;

impl Measure for Distance {
    fn measure(&self, site: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error> {
        DistanceTo(site.origin.position).measure(site, points)
    }
}

/// The metres from a place in the world.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct DistanceTo(pub Vec3);

impl Measure for DistanceTo {
    fn measure(&self, _: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error> {
        Ok(points.iter().map(|point| point.position.distance(self.0)).collect())
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.finite("", self.0);
    }
}

/// The degrees, from 0 to 180, between the origin's heading and the way to the point.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Angle;

impl Measure for Angle {
    fn measure(&self, site: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error> {
        let Transform { position, forward } = site.origin;
        let angle = |point: &Transform| {
            let way = (point.position - position).truncate();
            // Adding zero turns -0 into 0, or the origin itself could lie at 180 degrees.
            libm::atan2f(forward.perp_dot(way), forward.dot(way) + 0.0).abs().to_degrees()
        };
        Ok(points.iter().map(angle).collect())
    }
}

/// The metres from the nearest entity that has the tag of this name; infinite if there is none.
#[derive(Clone, Debug, Deserialize)]
pub struct DistanceToTag(String);

impl DistanceToTag {
    /// From the nearest entity with `T`.
    pub fn of<T: Tag>() -> Self {
        Self(TypeInfo::of::<T>().name())
    }
}

impl Measure for DistanceToTag {
    fn measure(&self, site: &Site<'_>, points: &[Transform]) -> Result<Vec<f32>, Error> {
        let tagged_places = site.tagged_places(&self.0)?;
        Ok(points.iter().map(|point| tagged_places.distance(point.position)).collect())
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.tag("", &self.0);
    }
}
