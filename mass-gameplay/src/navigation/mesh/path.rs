//! The polygons that a path leads through, by A*.
//!
//! A polygon is entered where the way to the goal would cross its side, and not at that side's middle.
//! So a path over open ground is straight, whatever the shapes of its polygons.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec2, Vec3};

use super::funnel::{Hop, Waypoint, crossing_point};
use super::layer::MeshView;
use crate::navigation::pages::{Node, Pages};
use crate::navigation::regions::Tiled;

#[derive(Clone, Copy)]
struct Visit {
    node: Node,
    /// Where it is entered, the cost up to there, and the estimate of the whole path.
    entry: Vec2,
    cost: f32,
    whole: f32,
    /// The position of the visit before it.
    parent: u32,
    /// The position of the side of that one by which it is entered, or after those, of the link.
    through: u32,
    is_closed: bool,
}

/// The buffers of a search. They are kept, so that a search allocates only its result.
#[derive(Default)]
struct Search {
    /// Each node's position in `visits`.
    positions: Pages<1>,
    visits: Vec<Visit>,
    /// The open list: the bits of the estimate, which are ordered as it is, and the visit.
    front: BinaryHeap<Reverse<u64>>,
    hops: Vec<Hop>,
}

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

impl MeshView<'_> {
    /// The points of a path after its start, which keep `margin` metres from corners, and the steps that
    /// finding it took.
    pub(super) fn search(
        self,
        start: (Node, Vec2),
        goal: (Node, Vec3),
        margin: f32,
    ) -> (Option<Vec<Waypoint>>, u64) {
        SEARCH.with_borrow_mut(|search| {
            let last = search.run(self, start, (goal.0, goal.1.truncate()));
            let found = last.and_then(|last| search.list_hops(self, last, margin));
            let points = found.map(|()| self.pull_straight(start.1, &search.hops, goal.1, margin));
            (points, search.visits.len() as u64 + 4)
        })
    }
}

impl Search {
    /// Returns the position of the goal's visit.
    fn run(
        &mut self,
        view: MeshView<'_>,
        start: (Node, Vec2),
        (goal, end): (Node, Vec2),
    ) -> Option<u32> {
        self.positions.clear();
        self.visits.clear();
        self.front.clear();
        let (weights, crossings, last_weight) =
            (view.weights(), view.crossings(), view.weight(goal));
        let visit = |node, entry: Vec2, cost: f32, parent, through| {
            let whole =
                cost + entry.distance(end) * if node == goal { last_weight } else { weights.least };
            Visit { node, entry, cost, whole, parent, through, is_closed: false }
        };
        self.offer(visit(start.0, start.1, 0.0, 0, 0));
        while let Some(Reverse(entry)) = self.front.pop() {
            let position = entry as u32;
            let Visit { node, entry, cost, is_closed, .. } = self.visits[position as usize];
            if node == goal {
                return Some(position);
            }
            let Some(piece) = view.piece(node).filter(|_| !is_closed) else { continue };
            self.visits[position as usize].is_closed = true;
            let weight = weights.of(piece.area);
            for (nth, (side, side_end)) in (0..).zip(piece.with_ends()) {
                let known = self.visits.get(self.positions.get(side.next)[0] as usize);
                let onward = if known.is_some_and(|it| it.is_closed) {
                    f32::INFINITY
                } else {
                    view.weight(side.next)
                };
                if onward.is_finite() {
                    let point =
                        crossing_point([side.start, side_end], [entry, end], [weight, onward]);
                    self.offer(visit(
                        side.next,
                        point,
                        cost + weight * entry.distance(point),
                        position,
                        nth,
                    ));
                }
            }
            for (nth, link) in (piece.sides.len() as u32..).zip(crossings.starting_at(node)) {
                let cost = cost + weight * entry.distance(link.from.truncate()) + link.cost;
                self.offer(visit(link.end, link.to.truncate(), cost, position, nth));
            }
        }
        None
    }

    #[inline]
    fn offer(&mut self, visit: Visit) {
        let [position] = self.positions.get_mut(visit.node);
        match self.visits.get_mut(*position as usize) {
            Some(known) if known.is_closed || known.whole <= visit.whole => return,
            Some(known) => *known = visit,
            None => {
                *position = self.visits.len() as u32;
                self.visits.push(visit);
            }
        }
        self.front.push(Reverse(u64::from(visit.whole.to_bits()) << 32 | u64::from(*position)));
    }

    fn list_hops(&mut self, view: MeshView<'_>, mut position: u32, margin: f32) -> Option<()> {
        self.hops.clear();
        while position != 0 {
            let Visit { node, entry, parent, through, .. } = self.visits[position as usize];
            let before = self.visits[parent as usize].node;
            let (sides, through) = (&view.piece(before)?.sides, through as usize);
            match sides
                .get(through)
                .map(|side| [sides[(through + 1) % sides.len()].start, side.start])
            {
                Some([left, right]) if view.weight(before) == view.weight(node) => {
                    self.hops.push(Hop::Portal { left, right, into: node })
                }
                Some(ends) => {
                    self.hops.extend(view.pin(ends, entry, margin, node).into_iter().rev())
                }
                None => self.hops.push(Hop::link(
                    view.crossings().starting_at(before).nth(through - sides.len())?,
                )),
            }
            position = parent;
        }
        self.hops.reverse();
        Some(())
    }
}
