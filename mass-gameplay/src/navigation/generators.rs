//! The generators that need a [`NavGrid`] or a [`NavMesh`].

use glam::Vec2;
use mass::{Tag, TypeInfo};
use serde::Deserialize;

use super::{NavGrid, NavMesh};
use crate::setters::setters;
use crate::{Checks, Error, Generator, Grid, PointQuery, Points, Site, Transform};

impl<'w> Site<'w> {
    /// The same site, for queries that look at the map, in any processor.
    #[must_use]
    pub fn on(mut self, grid: &'w NavGrid) -> Self {
        self.map = Some(grid);
        self
    }

    /// As [`on`](Self::on), for a mesh.
    #[must_use]
    pub fn on_mesh(mut self, mesh: &'w NavMesh) -> Self {
        self.map = Some(mesh);
        self
    }

    /// The mesh that the site has been given, or without any map, that of its world.
    ///
    /// # Errors
    /// If there is none.
    pub fn mesh(&self) -> Result<&'w NavMesh, Error> {
        let mesh =
            self.map.map_or_else(|| self.world().ok()?.subsystem(), |map| map.downcast_ref());
        mesh.ok_or(Error::NoNavMesh)
    }

    /// The grid.
    ///
    /// # Errors
    /// If neither the site nor its world has one.
    pub fn grid(&self) -> Result<&'w NavGrid, Error> {
        let lent = self.map.and_then(|map| map.downcast_ref());
        lent.or_else(|| self.world().ok()?.subsystem()).ok_or(Error::NoNavGrid)
    }
}

/// The points of a [`Grid`] that an agent can walk to from the origin, each at the height of the
/// ground. Where several floors can be reached, each has one.
///
/// On a grid, it has no points if its origin is in a wall or off the map. A spawner's `origin` is
/// `[0, 0]` by default, which is the map's corner.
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
        let level = PointQuery::new(self.shape()).points(site)?.into_iter();
        if let Ok(mesh) = site.mesh() {
            let view = mesh.plain_view();
            let Some((start, _)) = view.place(site.origin.position) else { return Ok(()) };
            let floors = |it: Transform| {
                view.floors_at(it.position.truncate(), start)
                    .into_iter()
                    .map(move |position| Transform { position, ..it })
            };
            return points.extend(level.flat_map(floors));
        }
        let grid = site.grid()?;
        let start = grid.cell_at(site.origin.position.truncate());
        // A point on the very face of a wall would be in that wall as much as out of it.
        let inset = (0.05 * grid.cell_size()).min(0.05);
        let corners = [Vec2::ONE, Vec2::NEG_ONE, Vec2::ONE.perp(), Vec2::NEG_ONE.perp()];
        let reachable = |point: &Transform| {
            let at = point.position.truncate();
            corners.iter().all(|&corner| grid.connects(start, grid.cell_at(at + corner * inset)))
        };
        let on_ground = |Transform { position, forward }| {
            let height = grid.height_at(position.truncate()).unwrap_or(position.z);
            Transform { position: position.with_z(height), forward }
        };
        points.extend(level.filter(reachable).map(on_ground))
    }

    fn check(&self, checks: &mut Checks<'_>) {
        self.shape().check(checks);
    }
}

/// The places of the entities with a tag that can be seen from the origin. One that stands exactly
/// on the origin is taken for the viewer, and left out.
///
/// Line of sight is traced over walkable ground, so water and gaps block it as walls do. With
/// `through_walls = true` nothing blocks it, and no grid or mesh is needed.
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
    /// Whether nothing hides them. The world then needs neither a [`NavGrid`] nor a [`NavMesh`].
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
        let mesh = site.mesh().ok().filter(|_| !self.through_walls);
        let walls = (!self.through_walls && mesh.is_none()).then(|| site.grid()).transpose()?;
        let Transform { position: eye, forward } = site.origin;
        let seen = |it: &Transform| {
            let offset = it.position - eye;
            let (ground, forward) = (offset.truncate().as_dvec2(), forward.as_dvec2());
            let bearing = || libm::atan2(forward.perp_dot(ground).abs(), forward.dot(ground));
            it.position != eye
                && offset.length() <= self.range
                && bearing().to_degrees() as f32 <= self.angle / 2.0
                && mesh.is_none_or(|mesh| mesh.line_of_sight(eye, it.position))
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
