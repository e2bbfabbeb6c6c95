//! What a game can ask a mesh, for an agent of the bake's size with no costs of its own.

use glam::{Vec2, Vec3};
use mass::Random;

use super::NavMesh;
use super::layer::MeshView;
use super::locate::skin;
use super::ray::RayEnd;
use crate::navigation::area::Filter;
use crate::navigation::pages::{NO_NODE, Node};
use crate::navigation::regions::Tiled;
use crate::navigation::{AreaId, NavError};

/// How often a random point is drawn before the search is given up.
const TRIES: usize = 256;

/// A way across a [`NavMesh`].
#[derive(Clone, Debug, PartialEq)]
pub struct MeshPath(Vec<Vec3>);

impl MeshPath {
    /// The start, each corner, both ends of each link, and the goal. Between two of them the ground can
    /// rise and fall.
    pub fn points(&self) -> &[Vec3] {
        &self.0
    }

    /// In metres, seen from above.
    pub fn length(&self) -> f32 {
        self.0.array_windows().map(|[a, b]| a.truncate().distance(b.truncate())).sum()
    }
}

/// Where a ray along the ground ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshRay {
    /// On the ground: at the point that it was aimed at, or just before the border.
    pub end: Vec3,
    /// If it has met the border, the direction that points from there into the mesh.
    pub normal: Option<Vec2>,
}

impl NavMesh {
    pub(in crate::navigation) fn plain_view(&self) -> MeshView<'_> {
        self.view(&Filter::default(), 0)
    }

    /// The nearest point of the ground within `range` metres, which may be infinite.
    pub fn nearest(&self, point: Vec3, range: f32) -> Option<Vec3> {
        let rank = |_, at: Vec3| Some(at.distance_squared(point)).filter(|&it| it <= range * range);
        Some(self.plain_view().nearest_by(point.truncate(), range, rank)?.1)
    }

    /// The area at a place on the mesh, or just beside it.
    pub fn area_at(&self, place: Vec3) -> Option<AreaId> {
        let view = self.plain_view();
        Some(view.piece(view.beside(place)?.0)?.area)
    }

    /// Whether the place is on the mesh or just beside it, as a goal must be.
    pub(crate) fn has_ground_at(&self, place: Vec3) -> bool {
        self.plain_view().beside(place).is_some()
    }

    fn ends(&self, start: Vec3, goal: Vec3) -> Result<[(Node, Vec3); 2], NavError> {
        let view = self.plain_view();
        let locate = |point| view.beside(point).ok_or(NavError::OffMesh { point });
        let (from, to) = (locate(start)?, locate(goal)?);
        if view.reaches(from.0, to.0) {
            Ok([from, to])
        } else {
            Err(NavError::UnreachableOnMesh { start, goal })
        }
    }

    /// Whether some way leads from one place to the other. It takes no search.
    pub fn connects(&self, start: Vec3, goal: Vec3) -> bool {
        self.ends(start, goal).is_ok()
    }

    /// A path between two places, which is the cheapest or near it.
    ///
    /// # Errors
    /// If one is neither on the mesh nor just beside it, or no way leads there.
    pub fn path(&self, start: Vec3, goal: Vec3) -> Result<MeshPath, NavError> {
        let [(node, from), to] = self.ends(start, goal)?;
        let points = self.plain_view().search((node, from.truncate()), to, skin(from.truncate())).0;
        let points =
            points.ok_or(NavError::UnreachableOnMesh { start, goal })?.into_iter().map(|it| it.at);
        Ok(MeshPath([from].into_iter().chain(points).collect()))
    }

    /// Follows the ground in a straight line, up and down stairs, to a point or to the border. `None` if
    /// the start is neither on the mesh nor just beside it.
    pub fn ray(&self, from: Vec3, to: Vec2) -> Option<MeshRay> {
        let view = self.plain_view();
        let (node, from) = view.beside(from).filter(|_| to.is_finite())?;
        let (from, way) = (from.truncate(), to - from.truncate());
        Some(match view.cast(node, from, to, |_| true) {
            RayEnd::Reached(node) => {
                MeshRay { end: view.on_ground(node, to, &mut 0), normal: None }
            }
            RayEnd::Stopped(node, wall) => {
                let normal = (wall.end - wall.start).perp().normalize_or_zero();
                let share = ((wall.start - from).dot(normal) + skin(from)) / way.dot(normal);
                let end = view
                    .point_in(node, from + way * if share > 0.0 { share.min(1.0) } else { 0.0 });
                MeshRay { end, normal: Some(normal) }
            }
            RayEnd::Missed(node) => {
                MeshRay { end: view.point_in(node, from), normal: Some(-way.normalize_or_zero()) }
            }
        })
    }

    /// Whether an agent could walk straight from one place to the other. A gap in the ground is in the way
    /// as much as a wall is.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3) -> bool {
        let view = self.plain_view();
        let ends = view.beside(from).zip(view.beside(to));
        ends.is_some_and(|((node, from), (_, to))| view.sees(node, from.truncate(), to, |_| true))
    }

    /// A point anywhere on the mesh, with the same chance for each square metre. It may be on a roof that
    /// nobody can reach. `None` if volumes block nearly all of it.
    pub fn random_point(&self, random: &mut Random) -> Option<Vec3> {
        let (view, patches) = (self.plain_view(), &self.baked.patches);
        (0..TRIES).find_map(|_| {
            let drawn = random.f64() * patches.last()?.total_area;
            let patch =
                patches.partition_point(|it| it.total_area < drawn).min(patches.len() - 1) as u32;
            let sides = self.baked.sides_of(patch);
            let (first, mut sum) = (sides[0].start, 0.0);
            // One triangle of a fan, each by its area.
            let mut chosen = [Vec2::ZERO; 2];
            for [a, b] in sides.iter().map(|side| [side.start - first, side.end - first]) {
                sum += a.perp_dot(b);
                chosen = if random.f32() * sum < a.perp_dot(b) { [a, b] } else { chosen };
            }
            let (u, v) = (random.f32(), random.f32());
            let point = first + chosen[0] * u.min(v) + chosen[1] * (u - v).abs();
            let mut found = view.nodes_of(patch).map(|(node, _)| view.point_in(node, point));
            found.find(|it| it.truncate() == point)
        })
    }

    /// A point within `radius` metres of a place, seen from above, that can be reached from there. `None`
    /// if the place is off the mesh, or hardly any of that circle can be reached.
    pub fn random_point_near(&self, place: Vec3, radius: f32, random: &mut Random) -> Option<Vec3> {
        let (view, centre) = (self.plain_view(), place.truncate());
        let (start, _) = view.beside(place)?;
        let all = self.baked.bounds;
        let (low, high) = ((centre - radius).max(all[0]), (centre + radius).min(all[1]));
        (0..TRIES).find_map(|_| {
            let point = low + (high - low) * Vec2::new(random.f32(), random.f32());
            let floors = view.floors_at(point, start);
            (point.distance(centre) <= radius && !floors.is_empty())
                .then(|| floors[random.below(floors.len())])
        })
    }

    /// The corners of each polygon, anticlockwise, with its area. Draw them to see what was baked.
    pub fn polygons(&self) -> impl Iterator<Item = (Vec<Vec3>, AreaId)> {
        let view = self.plain_view();
        (0..self.baked.patches.len() as u32).flat_map(move |patch| view.nodes_of(patch)).map(
            move |(node, piece)| {
                (
                    piece
                        .sides
                        .iter()
                        .map(|side| view.on_ground(node, side.start, &mut 0))
                        .collect(),
                    piece.area,
                )
            },
        )
    }

    /// Calls `visit` with each side of the polygons whose box `is_wanted`: its ends, the z of its
    /// middle, whether it is on the border, and its polygon's area. A side between two polygons comes once.
    pub(in crate::navigation) fn visit_sides(
        &self,
        is_wanted: impl Fn(Vec2, Vec2) -> bool,
        mut visit: impl FnMut([Vec2; 2], f32, bool, AreaId),
    ) {
        let view = self.plain_view();
        let wanted = (0..)
            .zip(&self.baked.patches)
            .filter(|(_, it)| is_wanted(it.low.truncate(), it.high.truncate()));
        for (patch, (node, piece)) in
            wanted.flat_map(|(patch, _)| view.nodes_of(patch).map(move |it| (patch, it)))
        {
            for (side, end) in piece.with_ends() {
                let beyond = view.piece(side.next).map(|it| it.area);
                if beyond.is_none_or(|area| (area, side.next) < (piece.area, node)) {
                    let height = self.baked.height(patch, side.start.midpoint(end), &mut 0);
                    visit([side.start, end], height, side.next == NO_NODE, piece.area);
                }
            }
        }
    }
}

impl MeshView<'_> {
    /// The ground above and below a point that can be reached from the node, lowest first.
    pub fn floors_at(self, point: Vec2, start: Node) -> Vec<Vec3> {
        let mut floors = Vec::new();
        self.visit_near(point, 0.0, |node, at| {
            floors.extend(self.reaches(start, node).then_some(at))
        });
        floors.sort_by(|a, b| a.z.total_cmp(&b.z));
        floors.dedup_by(|a, b| a.z - b.z < 0.5 * self.mesh.baked.agent.height);
        floors
    }
}
