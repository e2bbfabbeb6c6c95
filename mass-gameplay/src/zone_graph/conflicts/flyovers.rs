//! Roads that cross far from any junction that they share. Most networks from OpenStreetMap have
//! no heights, so that is all that tells of a bridge.

use super::sweep::{Contact, Span};
use crate::union_find::root;
use crate::zone_graph::{Lane, LaneId, LaneTags};

/// Junctions that a lane of fewer metres joins count as one, and a lane is at a junction for that
/// many metres from its end.
const NEAR: f32 = 20.0;

/// The cosine of the angle under which two roads run along each other, and do not cross.
const ALONG: f32 = 0.866;

/// For each lane, the junctions at its start and its end. It is empty for a network in which roads
/// meet wherever they touch.
#[derive(Default)]
pub(in crate::zone_graph) struct LaneEnds(Vec<Option<[u32; 2]>>);

impl LaneEnds {
    /// `ends` has the numbers of the junctions, for the lanes that are known to lead between two.
    pub fn new(mut ends: Vec<Option<[u32; 2]>>, lanes: &[Lane]) -> Self {
        let count = ends.iter().flatten().flatten().max().map_or(0, |it| it + 1);
        let mut parents: Vec<u32> = (0..count).collect();
        for (ends, lane) in ends.iter().zip(lanes) {
            if let Some(ends) = ends.filter(|_| lane.is_driven() && lane.length() < NEAR) {
                let [from, to] = ends.map(|it| root(&mut parents, it));
                parents[from as usize] = to;
            }
        }
        ends.iter_mut().flatten().flatten().for_each(|it| *it = root(&mut parents, *it));
        // A lane across a junction has that of the lane before it at both ends.
        let mut open: Vec<_> = (0..lanes.len()).filter(|&nth| ends[nth].is_some()).collect();
        while let Some(nth) = open.pop() {
            for next in lanes[nth].next.iter().map(|it| it.index()) {
                if ends[next].is_none() {
                    ends[next] = ends[nth].map(|[_, to]| [to; 2]);
                    open.push(next);
                }
            }
        }
        Self(ends)
    }

    /// Whether one of the two lanes passes over the other there.
    pub(super) fn is_a_flyover(&self, contact: &Contact, lanes: &[Lane]) -> bool {
        let side = |id: LaneId, (from, to): Span| {
            let (lane, [start, end]) = (&lanes[id.index()], (*self.0.get(id.index())?)?);
            let is_across = lane.tags.contains(LaneTags::JUNCTION);
            let near = [
                Some(start).filter(|_| is_across || from < NEAR),
                Some(end).filter(|_| lane.length() - to < NEAR),
            ];
            // A road that begins or ends on another is no bridge over it.
            let ends_there = (from < NEAR && lane.previous.is_empty())
                || (lane.length() - to < NEAR && lane.next.is_empty());
            (lane.is_driven() && !ends_there).then(|| (near, lane.at(from.midpoint(to)).forward))
        };
        let sides = side(contact.lane, contact.own).zip(side(contact.other, contact.others));
        sides.is_some_and(|(a, b)| {
            a.1.dot(b.1).abs() < ALONG && !a.0.iter().any(|it| it.is_some() && b.0.contains(it))
        })
    }
}
