//! The generators that need a [`NavGrid`].

use glam::Vec2;
use mass::{Tag, TypeInfo};
use serde::Deserialize;

use super::NavGrid;
use crate::setters::setters;
use crate::{Checks, Error, Generator, Grid, PointQuery, Points, Site, Transform};

impl<'w> Site<'w> {
    /// The same site, for queries that look at the map, in any processor.
    #[must_use]
    pub fn on(mut self, grid: &'w NavGrid) -> Self {
        self.map = Some(grid);
        self
    }

    /// The map.
    ///
    /// # Errors
    /// If neither the site nor its world has one.
    pub fn grid(&self) -> Result<&'w NavGrid, Error> {
        let lent = self.map.and_then(|map| map.downcast_ref());
        lent.or_else(|| self.world().ok()?.subsystem()).ok_or(Error::NoNavGrid)
    }
}

/// The points of a [`Grid`] that an agent can walk to from the origin.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct PathingGrid {
    /// The metres from edge to edge, ahead and across.
    pub size: Vec2,
    /// The metres between neighbours.
    pub spacing: f32,
}

impl PathingGrid {
    /// As [`Grid::new`].
    pub const fn new(size: Vec2, spacing: f32) -> Self {
        Self { size, spacing }
    }
}

impl PathingGrid {
    fn shape(&self) -> Grid {
        Grid { size: self.size, spacing: self.spacing }
    }
}

impl Generator for PathingGrid {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let grid = site.grid()?;
        let start = grid.cell_at(site.origin.position.truncate());
        // A point on the very face of a wall would be in that wall as much as out of it.
        let inset = (0.05 * grid.cell_size()).min(0.05);
        let corners = [Vec2::ONE, Vec2::NEG_ONE, Vec2::ONE.perp(), Vec2::NEG_ONE.perp()];
        let reachable = |point: &Transform| {
            let at = point.position.truncate();
            corners.iter().all(|&corner| grid.connects(start, grid.cell_at(at + corner * inset)))
        };
        points.extend(PointQuery::new(self.shape()).points(site)?.into_iter().filter(reachable))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        self.shape().check(checks);
    }
}

/// The places of the entities with a tag that can be seen from the origin. One that stands exactly
/// on the origin is taken for the viewer, and left out.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Perceived {
    /// The tag's name.
    pub tag: String,
    /// In metres.
    pub range: f32,
    /// The field of view from one side to the other, in degrees; 360 by default.
    #[serde(default = "all_round")]
    pub angle: f32,
    /// Whether the [`NavGrid`](super::NavGrid)'s blocked cells are no hindrance. The world then needs none.
    #[serde(default)]
    pub through_walls: bool,
}

setters!(Perceived { through_walls: bool });

fn all_round() -> f32 {
    360.0
}

impl Perceived {
    /// The entities with `T` within that many metres and degrees, unless walls hide them.
    pub fn of<T: Tag>(range: f32, angle: f32) -> Self {
        Self { tag: TypeInfo::of::<T>().name(), range, angle, through_walls: false }
    }
}

impl Generator for Perceived {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let walls = (!self.through_walls).then(|| site.grid()).transpose()?;
        let Transform { position: eye, forward } = site.origin;
        let seen = |it: &Transform| {
            let offset = it.position - eye;
            let (ground, forward) = (offset.truncate().as_dvec2(), forward.as_dvec2());
            let bearing = || libm::atan2(forward.perp_dot(ground).abs(), forward.dot(ground));
            it.position != eye
                && offset.length() <= self.range
                && bearing().to_degrees() as f32 <= self.angle / 2.0
                && walls
                    .is_none_or(|grid| grid.line_of_sight(eye.truncate(), it.position.truncate()))
        };
        points.extend(site.tagged(&self.tag, seen)?)
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.tag("tag", &self.tag).positive("range", self.range).positive("angle", self.angle);
        checks.that(self.angle <= 360.0, "angle", "must be at most 360");
    }
}
