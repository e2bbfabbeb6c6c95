//! Finding the ground at a point, or near it.

use glam::{Vec2, Vec3};

use super::NavVolume;
use super::baked::{PatchSide, WALL};
use super::cut::is_entered;
use super::layer::{MeshView, Piece};
use crate::WallEdge;
use crate::floors::{is_another_floor, ranking_distance_squared};
use crate::navigation::pages::Node;
use crate::navigation::regions::Tiled;

/// A goal may be this many metres further from the mesh than the walls are.
const GOAL_SLACK: f32 = 0.5;

/// An agent that is off the mesh is put on it if it is within this many metres.
const RESCUE: f32 = 32.0;

/// How far inside the border a point is put, in metres, so that rounding never takes it out.
#[inline]
pub(super) fn skin(point: Vec2) -> f32 {
    0.003 + 5e-7 * point.abs().max_element()
}

impl Piece {
    #[inline]
    fn holds(&self, point: Vec2) -> bool {
        self.with_ends().all(|(side, end)| (end - side.start).perp_dot(point - side.start) >= 0.0)
    }

    /// The point itself, or else the nearest one that is just inside.
    #[inline]
    fn nearest(&self, point: Vec2) -> Vec2 {
        if self.holds(point) {
            return point;
        }
        let rim = self.with_ends().map(|(side, end)| WallEdge::new(side.start, end).nearest(point));
        self.inwards(rim.min_by_key(|it| it.distance_squared(point).to_bits()).unwrap_or(point))
    }

    pub fn inwards(&self, point: Vec2) -> Vec2 {
        point + (self.centre() - point).clamp_length_max(3.0 * skin(point))
    }
}

impl MeshView<'_> {
    /// A point of a node that exists, with the z of the ground there.
    #[inline]
    pub fn on_ground(self, node: Node, point: Vec2, hint: &mut u32) -> Vec3 {
        point.extend(self.mesh.baked.height(self.patch_of(node), point, hint))
    }

    /// The node's nearest point to this one.
    pub(super) fn point_in(self, node: Node, point: Vec2) -> Vec3 {
        self.piece(node)
            .map_or(point.extend(0.0), |piece| self.on_ground(node, piece.nearest(point), &mut 0))
    }

    /// Calls `visit` with each node within `reach` metres of a point seen from above, and with its nearest
    /// point. Some come several times.
    #[inline]
    pub fn visit_near(self, point: Vec2, reach: f32, mut visit: impl FnMut(Node, Vec3)) {
        for patch in self.mesh.baked.near(point - reach, point + reach) {
            for (node, piece) in self.nodes_of(patch).filter(|it| reach > 0.0 || it.1.holds(point))
            {
                let nearest = piece.nearest(point);
                if nearest.distance_squared(point) <= reach * reach {
                    visit(node, self.on_ground(node, nearest, &mut 0));
                }
            }
        }
    }

    /// The node within `reach` metres whose nearest point has the least rank. A rank is not negative,
    /// and `None` rules a node out.
    #[inline]
    fn best(
        self,
        point: Vec2,
        reach: f32,
        rank: impl Fn(Node, Vec3) -> Option<f32>,
    ) -> Option<(f32, Node, Vec3)> {
        let mut best: Option<(f32, Node, Vec3)> = None;
        self.visit_near(point, reach, |node, at| {
            let better = rank(node, at)
                .filter(|&rank| best.is_none_or(|best| (rank, node) < (best.0, best.1)));
            best = better.map(|rank| (rank, node, at)).or(best);
        });
        best
    }

    /// As `best`, for ranks that are at least the square of the distance. It looks no further than it must.
    pub(super) fn nearest_by(
        self,
        point: Vec2,
        range: f32,
        rank: impl Fn(Node, Vec3) -> Option<f32>,
    ) -> Option<(Node, Vec3)> {
        let mut reach = Some(range.min(1.0)).filter(|_| range >= 0.0 && point.is_finite())?;
        loop {
            let best = self.best(point, reach, &rank);
            if reach >= range || best.is_some_and(|it| it.0 <= reach * reach) {
                return best.map(|it| (it.1, it.2));
            }
            let is_whole = self.mesh.baked.is_within(point - reach, point + reach);
            reach = if is_whole { range } else { range.min(4.0 * reach) };
        }
    }

    /// The ground on the floor of a place, if it is no further off than a wall could be.
    #[inline]
    fn on_floor(self, place: Vec3, accept: impl Fn(Node) -> bool) -> Option<(Node, Vec3)> {
        let rank = |node, at: Vec3| {
            (!is_another_floor(at.z - place.z) && accept(node)).then(|| at.distance_squared(place))
        };
        // Nearly always it is right on the mesh, which is quicker to find.
        let under = self.best(place.truncate(), 0.0, rank).filter(|it| it.0 <= 0.1);
        under
            .or_else(|| self.best(place.truncate(), self.radius() + GOAL_SLACK, rank))
            .map(|it| (it.1, it.2))
    }

    /// Where a goal, or the end of a link, meets ground that the class may walk on.
    pub fn beside(self, place: Vec3) -> Option<(Node, Vec3)> {
        self.on_floor(place, |node| self.weight(node).is_finite())
    }

    /// As `beside`, for a goal on any floor: one that can be reached from `start`, near that height.
    pub fn on_any_floor(self, point: Vec2, height: f32, start: Node) -> Option<(Node, Vec3)> {
        let mut near: Vec<(f32, Node, Vec3)> = Vec::new();
        self.visit_near(point, self.radius() + GOAL_SLACK, |node, at| {
            near.extend(
                self.weight(node).is_finite().then(|| (at.truncate().distance(point), node, at)),
            );
        });
        // Other ground at the same height is only near the goal, and may be behind a door.
        let is_nearest = |it: &&(f32, Node, Vec3)| {
            !near.iter().any(|other| {
                other.0 + 0.01 < it.0 && (other.2.z - it.2.z).abs() <= self.mesh.baked.agent.step
            })
        };
        let rank = |&&(away, node, at): &&(f32, Node, Vec3)| {
            let is_beside = away > self.radius() + 0.3 * GOAL_SLACK;
            (
                !self.reaches(start, node),
                is_beside,
                is_another_floor(at.z - height).then(|| (at.z - height).abs().round().to_bits()),
                away.to_bits(),
                node,
            )
        };
        near.iter().filter(is_nearest).min_by_key(rank).map(|it| (it.1, it.2))
    }

    /// The nearest ground in sight that the class may walk on, for an agent that stands where it may not.
    pub fn way_out(self, start: Node, place: Vec3) -> Option<(Node, Vec3)> {
        self.nearest_by(place.truncate(), RESCUE, |node, at| {
            let is_usable =
                self.weight(node).is_finite() && self.sees(start, place.truncate(), at, |_| true);
            is_usable.then(|| at.distance_squared(place))
        })
    }

    /// The nearest ground for an agent that is off the mesh, and behind no wall if there is a choice.
    #[cold]
    fn rescue(self, place: Vec3) -> Option<(Node, Vec3)> {
        let (baked, from) = (&*self.mesh.baked, place.truncate());
        let volumes = self.mesh.volumes.iter().map(|it| it.1);
        let volumes: Vec<&NavVolume> = volumes.filter(|it| it.blocks_near(place, RESCUE)).collect();
        let is_walled_off = |to: Vec2| {
            let is_at_height = |&patch: &u32| {
                let patch = &baked.patches[patch as usize];
                !is_another_floor(place.z - place.z.max(patch.low.z).min(patch.high.z))
            };
            let patches = baked.near(from.min(to), from.max(to)).filter(is_at_height);
            let mut walls = patches.flat_map(|it| baked.sides_of(it)).filter(|it| it.next == WALL);
            let is_left =
                |side: &PatchSide| (side.end - side.start).perp_dot(from - side.start) > 0.0;
            walls.any(|it| is_left(it) && WallEdge::new(it.start, it.end).is_crossed(from, to))
                || volumes.iter().any(|it| is_entered(it.points(), from, to))
        };
        self.nearest_by(from, RESCUE, |_, at| {
            let rank = ranking_distance_squared((at - place).truncate(), at.z - place.z);
            Some(if is_walled_off(at.truncate()) { rank + RESCUE * RESCUE } else { rank })
        })
    }

    /// Where to put an agent that the game has placed: on its floor, or else on the nearest one above or
    /// below it, or else nearby.
    pub fn place(self, place: Vec3) -> Option<(Node, Vec3)> {
        let above_or_below =
            || self.best(place.truncate(), 0.0, |_, at| Some((at.z - place.z).abs()));
        let found =
            self.on_floor(place, |_| true).or_else(|| above_or_below().map(|it| (it.1, it.2)));
        found.or_else(|| self.rescue(place)).filter(|_| place.is_finite())
    }

    /// Where to put an agent that stood in that node before the mesh or its class changed. After a new
    /// bake, that number can be one of another floor.
    pub fn place_again(self, node: Node, place: Vec3) -> Option<(Node, Vec3)> {
        let same = self.nodes_of(self.patch_of(node)).find(|it| it.1.holds(place.truncate()));
        let same = same.map(|it| (it.0, self.on_ground(it.0, place.truncate(), &mut 0)));
        let is_level = |it: &(Node, Vec3)| (it.1.z - place.z).abs() < 0.01;
        same.filter(is_level)
            .map(|it| (it.0, place))
            .or_else(|| self.under(place))
            .or_else(|| self.rescue(place))
    }

    /// The ground right under a place, on its floor.
    fn under(self, place: Vec3) -> Option<(Node, Vec3)> {
        let rank = |_, at: Vec3| Some((at.z - place.z).abs()).filter(|&it| !is_another_floor(it));
        self.best(place.truncate(), 0.0, rank).map(|it| (it.1, it.2))
    }
}
