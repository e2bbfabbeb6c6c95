//! Flow fields on the mesh: each polygon knows the next one on the way to the goal.
//!
//! An agent reads a short corridor from the field and pulls it straight, so it walks at any angle, and
//! follows that as it would a path of its own.

use glam::{Vec2, Vec3};

use super::funnel::{Hop, Waypoint, crossing_point};
use super::layer::MeshView;
use crate::WallEdge;
use crate::navigation::field::{Congestion, Field, FlowGraph, FlowWords, MOST_STEP, UNREACHED};
use crate::navigation::pages::Node;
use crate::navigation::regions::Tiled;

/// The cost of a metre of plain ground.
const METRE: f32 = 256.0;

/// How many polygons an agent reads ahead.
const CORRIDOR: usize = 16;

// A flow's first word is the next node, or `BY_LINK` and a link's number. The second has the point at
// which the way leaves, as two bytes across the patch's box, and then the quarters of a metre from there.
const BY_LINK: u32 = 1 << 31;

pub(in crate::navigation) struct MeshFlow<'a> {
    pub view: MeshView<'a>,
    pub goal: Node,
    /// By patch, so that it outlasts a change.
    pub congestion: &'a Congestion,
}

fn metres([_, word]: FlowWords) -> f32 {
    f32::from(word as u16) / 4.0
}

impl MeshView<'_> {
    /// The lowest corner of a node's patch, and a 255th of its size.
    fn lattice(self, node: Node) -> (Vec2, Vec2) {
        let patch = self.mesh.baked.patches.get(self.patch_of(node) as usize);
        patch.map_or((Vec2::ZERO, Vec2::ONE), |it| {
            (it.low.truncate(), (it.high - it.low).truncate() / 255.0)
        })
    }

    /// Where the way leaves a node with this flow.
    fn exit(self, node: Node, [_, word]: FlowWords) -> Vec2 {
        let (low, step) = self.lattice(node);
        low + step * Vec2::new(f32::from((word >> 24) as u8), f32::from((word >> 16) as u8))
    }

    fn flow_words(self, node: Node, next: u32, exit: Vec2, metres: f32) -> FlowWords {
        let (low, step) = self.lattice(node);
        let [x, y] = ((exit - low) / step + 0.5).to_array().map(|it| u32::from(it as u8));
        [next, x << 24 | y << 16 | u32::from((4.0 * metres + 0.5) as u16)]
    }

    /// The heading of a field at a point of a patch, and the square metres of that patch.
    pub fn heading_at(self, field: &Field, patch: u32, point: Vec2) -> Option<(Vec2, f32)> {
        let (exit, patches) = (self.exit(patch, field.flow(patch)?), &self.mesh.baked.patches);
        let before = patches.get((patch as usize).wrapping_sub(1)).map_or(0.0, |it| it.total_area);
        Some((
            (exit - point).normalize_or_zero(),
            (patches.get(patch as usize)?.total_area - before) as f32,
        ))
    }

    /// The next points of the way that the field gives; `None` if it has none from here.
    pub(super) fn read_field(
        self,
        field: &Field,
        (start, from): (Node, Vec2),
        (goal, end): (Node, Vec3),
        margin: f32,
    ) -> Option<Vec<Waypoint>> {
        let (mut hops, mut node, mut last_bend) = (Vec::with_capacity(CORRIDOR), start, from);
        while node != goal && hops.len() < CORRIDOR {
            // While the field is being repaired, it can name a node or a link that is gone.
            let Some((hop, next)) = field.flow(node).and_then(|flow| self.hop(node, flow[0]))
            else {
                break;
            };
            let weights = [node, next].map(|it| self.weight(it));
            match hop {
                Hop::Portal { left, right, .. } if weights[0] != weights[1] => {
                    let onward = field
                        .flow(next)
                        .filter(|_| next != goal)
                        .map_or(end.truncate(), |it| self.exit(next, it));
                    last_bend = crossing_point([left, right], [last_bend, onward], weights);
                    hops.extend(self.pin([left, right], last_bend, margin, next));
                }
                _ => hops.push(hop),
            }
            node = next;
        }
        if node == goal {
            return Some(self.pull_straight(from, &hops, end, margin));
        }
        let flow = field.flow(node).filter(|_| !hops.is_empty())?;
        let mut points =
            self.pull_straight(from, &hops, self.point_in(node, self.exit(node, flow)), margin);
        points.iter_mut().for_each(|point| point.beyond += metres(flow).max(1.0));
        Some(points)
    }

    fn hop(self, node: Node, next: u32) -> Option<(Hop, Node)> {
        if next & BY_LINK != 0 {
            let crossing =
                self.crossings().starting_at(node).find(|it| it.id.0 == next & !BY_LINK)?;
            return Some((Hop::link(crossing), crossing.end));
        }
        let (side, left) = self.piece(node)?.with_ends().find(|it| it.0.next == next)?;
        self.weight(next)
            .is_finite()
            .then_some((Hop::Portal { left, right: side.start, into: next }, next))
    }
}

impl MeshFlow<'_> {
    /// The cheapest way out of a node: its cost, the first word of its flow, its point, and the metres from there.
    #[inline]
    fn best_exit(&self, field: &Field, node: Node) -> Option<(u32, u32, Vec2, f32)> {
        let view = self.view;
        let piece = view.piece(node).filter(|_| view.weight(node).is_finite())?;
        if node == self.goal {
            return Some((0, node, piece.centre(), 0.0));
        }
        // The cost and the metres from a point of the next node, which is chosen from that node's exit.
        let onward = |next: Node, entry: &dyn Fn(Vec2) -> Vec2, extra: f32| {
            let (cost, weight) = (field.cost(next), view.weight(next));
            let flow = field.flow(next).filter(|_| cost != UNREACHED && weight.is_finite())?;
            let exit = view.exit(next, flow);
            let (entry, weight) = (entry(exit), weight + self.congestion.at(view.patch_of(next)));
            let step = ((extra + entry.distance(exit) * weight) * METRE) as u32;
            Some((
                cost.saturating_add(step.clamp(1, MOST_STEP)),
                entry,
                metres(flow) + entry.distance(exit),
            ))
        };
        let sides = piece.with_ends().filter_map(|(side, end)| {
            let (cost, entry, metres) =
                onward(side.next, &|exit| WallEdge::new(side.start, end).nearest(exit), 0.0)?;
            Some((cost, side.next, entry, metres))
        });
        let links = view.crossings().starting_at(node).filter_map(|link| {
            let (cost, _, metres) = onward(link.end, &|_| link.to.truncate(), link.cost)?;
            Some((cost, BY_LINK | link.id.0, link.from.truncate(), metres + link.length()))
        });
        sides.chain(links).min_by_key(|it| it.0)
    }
}

impl FlowGraph for MeshFlow<'_> {
    const STEPS: u64 = 6;

    fn cost(&self, field: &Field, node: Node) -> u32 {
        self.best_exit(field, node).map_or(UNREACHED, |it| it.0)
    }

    fn flow(&self, field: &Field, node: Node, _: u32) -> FlowWords {
        let (_, next, exit, metres) = self.best_exit(field, node).unwrap_or_default();
        self.view.flow_words(node, next, exit, metres)
    }

    fn dependents(&self, node: Node, found: &mut Vec<Node>) {
        let sides = self.view.piece(node).into_iter().flat_map(|piece| &piece.sides);
        found.extend(sides.map(|side| side.next).filter(|&next| self.view.piece(next).is_some()));
        found.extend(self.view.crossings().leading_to(node));
    }
}
