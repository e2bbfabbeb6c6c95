//! The shortest line through a corridor of polygons, by the funnel algorithm.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::layer::MeshView;
use crate::WallEdge;
use crate::navigation::link::Crossing;
use crate::navigation::pages::{NO_NODE, Node};

/// How a corridor goes from one polygon to the next.
#[derive(Clone, Copy)]
pub(super) enum Hop {
    /// Through a side, whose ends are named as one who passes sees them.
    Portal {
        left: Vec2,
        right: Vec2,
        into: Node,
    },
    Link {
        start: Node,
        from: Vec3,
        to: Vec3,
    },
}

impl Hop {
    pub fn link(crossing: &Crossing) -> Self {
        Self::Link { start: crossing.start, from: crossing.from, to: crossing.to }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Waypoint {
    pub at: Vec3,
    /// The metres of the way after it.
    pub beyond: f32,
    /// If a link leads from here to the next point, the node that it starts in; else `NO_NODE`.
    pub link: Node,
}

impl Waypoint {
    pub fn at(at: Vec3) -> Self {
        Self { at, beyond: 0.0, link: NO_NODE }
    }
}

/// The point of a side through which the way between two points is cheapest, given the weights before and
/// after it. Where they differ, the way bends as light does, and this is near enough.
#[inline]
pub(super) fn crossing_point(
    [start, end]: [Vec2; 2],
    [from, to]: [Vec2; 2],
    [before, after]: [f32; 2],
) -> Vec2 {
    let (along, from, to) = (end - start, from - start, to - start);
    let (near, far) = (along.perp_dot(from).abs() * after, along.perp_dot(to).abs() * before);
    let share =
        (from.dot(along) * far + to.dot(along) * near) / ((near + far) * along.length_squared());
    start + along * if share > 0.0 { share.min(1.0) } else { 0.0 }
}

/// A side less `margin` metres at each end, or its middle.
#[inline]
fn narrowed([left, right]: [Vec2; 2], margin: f32) -> [Vec2; 2] {
    let inset = (right - left) * (margin / left.distance(right)).min(0.5);
    [left + inset, right - inset]
}

impl MeshView<'_> {
    /// In place of a portal, its point nearest to this one, and a point just beyond. Pulling a way straight
    /// knows nothing of costs, so where those change, the way is pinned. The second point gets an agent onto
    /// a road, and not only beside it.
    pub(super) fn pin(self, ends: [Vec2; 2], point: Vec2, margin: f32, into: Node) -> [Hop; 2] {
        let [left, right] = narrowed(ends, margin);
        let (pin, inwards) = (
            WallEdge::new(left, right).nearest(point),
            (ends[1] - ends[0]).perp().normalize_or_zero(),
        );
        let beyond = self.point_in(into, pin + inwards * (4.0 * margin)).truncate();
        [pin, beyond].map(|it| Hop::Portal { left: it, right: it, into })
    }

    /// The corners of the way and its end. They keep `margin` metres from the ends of each side, if it is
    /// wide enough.
    pub(super) fn pull_straight(
        self,
        mut start: Vec2,
        hops: &[Hop],
        end: Vec3,
        margin: f32,
    ) -> Vec<Waypoint> {
        let (mut points, mut first) = (Vec::new(), 0);
        for (nth, hop) in hops.iter().enumerate() {
            if let Hop::Link { start: link, from, to } = *hop {
                self.add_corners(start, &hops[first..nth], from.truncate(), margin, &mut points);
                points.extend([Waypoint { link, ..Waypoint::at(from) }, Waypoint::at(to)]);
                (start, first) = (to.truncate(), nth + 1);
            }
        }
        self.add_corners(start, &hops[first..], end.truncate(), margin, &mut points);
        points.push(Waypoint::at(end));
        for nth in (1..points.len()).rev() {
            let way = points[nth].at - points[nth - 1].at;
            let length = if points[nth - 1].link == NO_NODE {
                way.truncate().length()
            } else {
                way.length()
            };
            points[nth - 1].beyond = points[nth].beyond + length;
        }
        points
    }

    fn add_corners(
        self,
        mut apex: Vec2,
        portals: &[Hop],
        end: Vec2,
        margin: f32,
        points: &mut Vec<Waypoint>,
    ) {
        let ends_of = |nth: usize| match portals.get(nth) {
            Some(&Hop::Portal { left, right, .. }) => narrowed([left, right], margin),
            _ => [end; 2],
        };
        // The left and the right rim of the funnel, each with the portal that it comes from.
        let (mut rims, mut nth) = ([(apex, 0); 2], 0);
        while nth <= portals.len() {
            let ends = ends_of(nth);
            for (side, inwards) in [(0, -1.0), (1, 1.0)] {
                let turn = |rim: Vec2| (rim - apex).perp_dot(ends[side] - apex) * inwards;
                let (other, portal) = rims[1 - side];
                if turn(rims[side].0) < 0.0 {
                    continue;
                } else if turn(other) <= 0.0 || portal >= nth {
                    rims[side] = (ends[side], nth);
                    continue;
                }
                // It has passed the other rim, so the way bends there.
                if let Hop::Portal { into, .. } = portals[portal] {
                    points.push(Waypoint::at(self.on_ground(into, other, &mut 0)));
                }
                (apex, rims, nth) = (other, [(other, portal); 2], portal);
                break;
            }
            nth += 1;
        }
    }
}
