//! Straight lines along the ground, and sliding along its border.

use glam::{Vec2, Vec3};

use super::layer::MeshView;
use super::locate::skin;
use crate::WallEdge;
use crate::navigation::pages::Node;

/// A line crosses no more pieces than this, unless the mesh is damaged.
const MOST_CROSSED: usize = 1 << 16;

/// Where a line ends.
#[derive(Clone, Copy)]
pub(super) enum RayEnd {
    Reached(Node),
    /// At a side of that node, which has the ground on its left.
    Stopped(Node, WallEdge),
    /// Rounding has left the line just outside that node.
    Missed(Node),
}

impl MeshView<'_> {
    /// Follows a line from a point of a node, through the nodes whose weight is accepted.
    #[inline]
    pub(super) fn cast(
        self,
        mut node: Node,
        from: Vec2,
        to: Vec2,
        accept: impl Fn(f32) -> bool,
    ) -> RayEnd {
        let (way, Some(mut piece)) = (to - from, self.piece(node)) else {
            return RayEnd::Missed(node);
        };
        if way == Vec2::ZERO {
            return RayEnd::Reached(node);
        }
        'pieces: for _ in 0..MOST_CROSSED {
            // The line leaves by the side that starts on its right and ends on its left. Neighbours share
            // their corners, so they agree on that.
            let mut side = &piece.sides[piece.sides.len() - 1];
            let mut starts_left = way.perp_dot(side.start - from) > 0.0;
            for following in &piece.sides {
                let ends_left = way.perp_dot(following.start - from) > 0.0;
                if ends_left && !starts_left {
                    if (following.start - side.start).perp_dot(to - side.start) >= 0.0 {
                        return RayEnd::Reached(node);
                    }
                    let Some(next) =
                        self.piece(side.next).filter(|it| accept(self.weights().of(it.area)))
                    else {
                        return RayEnd::Stopped(node, WallEdge::new(side.start, following.start));
                    };
                    (node, piece) = (side.next, next);
                    continue 'pieces;
                }
                (side, starts_left) = (following, ends_left);
            }
            break;
        }
        RayEnd::Missed(node)
    }

    /// Whether a line from a point of a node ends at that place, on its floor.
    #[inline]
    pub(super) fn sees(
        self,
        node: Node,
        from: Vec2,
        to: Vec3,
        accept: impl Fn(f32) -> bool,
    ) -> bool {
        let RayEnd::Reached(end) = self.cast(node, from, to.truncate(), accept) else {
            return false;
        };
        let (baked, end) = (&*self.mesh.baked, self.patch_of(end));
        let (patch, slack) = (&baked.patches[end as usize], 0.5 * baked.agent.height);
        let is_near = |height: f32| (height - to.z).abs() <= slack;
        (is_near(patch.low.z) && is_near(patch.high.z))
            || is_near(baked.height(end, to.truncate(), &mut 0))
    }

    /// Where a straight walk from a place ends, unless it meets the border or ground that the class may not
    /// walk on. One that `is_even` also ends at ground of another cost.
    pub fn walk(self, from: Vec3, to: Vec2, is_even: bool) -> Option<Vec3> {
        let (node, from) = self.beside(from).filter(|_| to.is_finite())?;
        let accept =
            |weight: f32| if is_even { weight == self.weight(node) } else { weight.is_finite() };
        match self.cast(node, from.truncate(), to, accept) {
            RayEnd::Reached(end) => Some(self.on_ground(end, to, &mut 0)),
            _ => None,
        }
    }

    /// Where an agent ends up that tries to go straight from a point of a node to another point. It slides
    /// along the border, and does not enter ground that it may not walk on.
    #[inline]
    pub fn slide(self, node: Node, mut from: Vec2, mut to: Vec2) -> (Node, Vec2) {
        let accept = |weight: f32| weight.is_finite() || self.weight(node).is_infinite();
        for _ in 0..4 {
            match self.cast(node, from, to, accept) {
                RayEnd::Reached(end) => return (end, to),
                RayEnd::Stopped(_, WallEdge { start, end }) => {
                    let inwards = (end - start).perp().normalize_or_zero();
                    to += inwards * (skin(to) - (to - start).dot(inwards));
                }
                RayEnd::Missed(_) => {
                    from = self.piece(node).map_or(from, |piece| piece.inwards(from))
                }
            }
        }
        (node, from)
    }
}
