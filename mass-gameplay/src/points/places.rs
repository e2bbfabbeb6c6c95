//! Generators that take their points from somewhere else.

use glam::Vec3;
use mass::{Tag, TypeInfo};
use serde::Deserialize;

use super::{Generator, PointQuery, Points, Site};
use crate::{Checks, Error, Transform};

/// The origin alone.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct CurrentLocation;

impl Generator for CurrentLocation {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        points.extend([site.origin])
    }
}

/// The places of the entities that have the tag of this name.
#[derive(Clone, Debug, Deserialize)]
pub struct AtTag(String);

impl AtTag {
    /// At the entities with `T`.
    pub fn of<T: Tag>() -> Self {
        Self(TypeInfo::of::<T>().name())
    }
}

impl Generator for AtTag {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        points.extend(site.tagged_places(&self.0)?.places().iter().copied())
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.tag("", &self.0);
    }
}

/// Given places, in the world's coordinates. Like all points, they are used in a shuffled order.
///
/// In a file each is `[x, y]`, `[x, y, z]`, or `[x, y, z, heading]` with the heading in degrees.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<Listed>")]
pub struct Places(pub Vec<Transform>);

#[derive(Deserialize)]
#[serde(try_from = "Vec<f32>")]
struct Listed(Transform);

impl TryFrom<Vec<f32>> for Listed {
    type Error = &'static str;

    fn try_from(numbers: Vec<f32>) -> Result<Self, Self::Error> {
        let (position, heading) = match numbers[..] {
            [x, y] => (Vec3::new(x, y, 0.0), 0.0),
            [x, y, z] => (Vec3::new(x, y, z), 0.0),
            [x, y, z, heading] => (Vec3::new(x, y, z), heading),
            _ => return Err("expected [x, y], [x, y, z] or [x, y, z, heading]"),
        };
        Ok(Self(Transform::at(position).turned(heading)))
    }
}

impl From<Vec<Listed>> for Places {
    fn from(list: Vec<Listed>) -> Self {
        Self(list.into_iter().map(|it| it.0).collect())
    }
}

impl Generator for Places {
    fn generate(&self, _: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        points.extend(self.0.iter().copied())
    }

    fn check(&self, checks: &mut Checks<'_>) {
        if let Some(nth) = self.0.iter().position(|it| !it.position.is_finite()) {
            checks.finite(&nth.to_string(), self.0[nth].position);
        }
        checks.points(self.0.len() as f64);
    }
}

/// The points of several queries together, each after its own filters.
#[derive(Clone, Debug)]
pub struct Composite(pub Vec<PointQuery>);

impl Generator for Composite {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        self.0.iter().try_for_each(|query| points.extend(query.points(site)?))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        for (nth, query) in self.0.iter().enumerate() {
            checks.within(nth, |checks| query.check(checks));
        }
    }
}
