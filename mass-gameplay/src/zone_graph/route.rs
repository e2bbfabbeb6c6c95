//! The shortest way from one lane to another.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::{DynamicTags, LaneId, LanePoint, LaneTags, LightLink, TagFilter, ZoneGraph};

/// A dangerous lane counts as this many times its length.
const DANGER_WEIGHT: f32 = 20.0;

/// What a change to an adjacent lane costs, or turning back, in metres.
const LANE_CHANGE_COST: f32 = 10.0;

/// What turning back at the end of a crossing costs, in metres.
const CROSSING_TURN_COST: f32 = 2000.0;

/// A way over lanes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaneRoute {
    /// Each is the next, the opposite or an adjacent lane of the one before. On a two-way lane the
    /// first and the last may be the opposites of those that were asked for.
    pub lanes: Vec<LaneId>,
    /// Where it starts, in metres along the first lane.
    pub start: f32,
    /// Where it ends, in metres along the last lane.
    pub end: f32,
    /// In metres.
    pub length: f32,
}

/// The lanes that are open to one filter, with the present dynamic tags.
#[derive(Clone, Copy)]
pub(crate) struct OpenLanes<'a> {
    pub graph: &'a ZoneGraph,
    pub dynamic: &'a DynamicTags,
    pub filter: TagFilter,
}

impl OpenLanes<'_> {
    /// The factor by which a lane's length counts in a route; `None` if it cannot be entered.
    #[inline]
    pub fn weight(&self, lane: LaneId) -> Option<f32> {
        let tags = self.dynamic.all(self.graph, lane);
        let weight = if tags.contains(LaneTags::DANGEROUS) { DANGER_WEIGHT } else { 1.0 };
        let lit = |link: LightLink| {
            self.graph.light_programs()[link.program as usize].open_share(link.light) > 0.0
        };
        let opens = self.graph[lane].light.is_none_or(lit);
        (opens && self.filter.passes(tags) && !tags.contains(LaneTags::CLOSED)).then_some(weight)
    }

    /// A* over the starts of lanes. `extra` is what a lane costs besides its length, in metres.
    pub fn search(
        &self,
        starts: &[LanePoint],
        to: LanePoint,
        sideways: bool,
        extra: impl Fn(LaneId) -> f32,
    ) -> Option<LaneRoute> {
        let graph = self.graph;
        let ends = graph.both_ways(to);
        let goal = graph[to.lane].at(to.along).position.truncate();
        // Each visit is a point, its cost and the visit before it. The heap's flag marks an end.
        let mut visits: Vec<(LanePoint, f32, Option<usize>)> = Vec::new();
        let (mut heap, mut best) = (BinaryHeap::new(), BTreeMap::new());
        let mut arrivals: Vec<_> = starts.iter().map(|&start| (start, 0.0, None)).collect();
        loop {
            for (point, cost, before) in arrivals.drain(..) {
                let known = best.entry((point.lane, point.along > 0.0)).or_insert(f32::INFINITY);
                if cost < *known {
                    *known = cost;
                    let left = graph[point.lane].at(point.along).position.truncate().distance(goal);
                    heap.push(Reverse(((cost + left).to_bits(), visits.len(), false)));
                    visits.push((point, cost, before));
                }
            }
            let Reverse((_, nth, done)) = heap.pop()?;
            let (LanePoint { lane: id, along }, cost, _) = visits[nth];
            let (lane, weight) = (&graph[id], self.weight(id).unwrap_or(1.0));
            let end = ends.iter().find(|end| end.lane == id && end.along >= along);
            if let Some(end) = end {
                if done {
                    return Some(retrace(graph, &visits, nth, end.along));
                }
                heap.push(Reverse(((cost + (end.along - along) * weight).to_bits(), nth, true)));
            }
            let through = cost + (lane.length() - along).max(0.0) * weight;
            let onward = lane.next.iter().map(|&next| (next, 0.0, through + extra(next)));
            let turning = if lane.tags.contains(LaneTags::CROSSING) {
                CROSSING_TURN_COST
            } else {
                LANE_CHANGE_COST
            };
            let back = lane.opposite.map(|back| (back, 0.0, through + turning + extra(back)));
            let beside = [lane.left, lane.right].into_iter().flatten().filter(|_| sideways);
            let abreast = |it: LaneId| along / lane.length() * graph[it].length();
            let beside = beside.map(|it| (it, abreast(it), cost + LANE_CHANGE_COST));
            for (lane, along, cost) in onward.chain(back).chain(beside) {
                if self.weight(lane).is_some() {
                    arrivals.push((LanePoint { lane, along }, cost, Some(nth)));
                }
            }
        }
    }
}

fn retrace(
    graph: &ZoneGraph,
    visits: &[(LanePoint, f32, Option<usize>)],
    last: usize,
    end: f32,
) -> LaneRoute {
    let trail = std::iter::successors(Some(last), |&nth| visits[nth].2);
    let mut points: Vec<_> = trail.map(|nth| visits[nth].0).collect();
    points.reverse();
    let mut length = end - visits[last].0.along;
    for [a, b] in points.array_windows() {
        let lane = &graph[a.lane];
        if ![lane.left, lane.right].contains(&Some(b.lane)) {
            length += lane.length() - a.along;
        }
    }
    let lanes = points.iter().map(|it| it.lane).collect();
    LaneRoute { lanes, start: points[0].along, end, length }
}

impl ZoneGraph {
    /// The shortest route over lanes whose tags pass, static and dynamic ones together. It enters
    /// no closed lane and none whose light is never green, and counts a dangerous one as 20 times its length.
    pub fn route(
        &self,
        from: LanePoint,
        to: LanePoint,
        filter: TagFilter,
        dynamic: &DynamicTags,
    ) -> Option<LaneRoute> {
        let open = OpenLanes { graph: self, dynamic, filter };
        open.search(&self.both_ways(from), to, true, |_| 0.0)
    }

    /// The point, put within its lane, and the same place on the opposite lane if there is one.
    pub(crate) fn both_ways(&self, point: LanePoint) -> [LanePoint; 2] {
        let lane = &self[point.lane];
        let point = LanePoint { along: point.along.min(lane.length()).max(0.0), ..point };
        let mirrored = |back| LanePoint { lane: back, along: lane.length() - point.along };
        [point, lane.opposite.map_or(point, mirrored)]
    }
}
