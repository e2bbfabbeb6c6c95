//! What a vehicle changes of the state that all share. It is written down while the vehicles drive
//! side by side, and applied afterwards in their order.

use super::queues::{LaneQueues, QueueNode};
use crate::LaneId;
use crate::right_of_way::{Bid, RightOfWay};

/// Where a step has taken a vehicle, as its [`QueueNode`]s will show it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub odometer: f64,
    pub clock: f64,
    pub along: f32,
    pub speed: f32,
    pub cleared_to: f32,
    /// During a change of lanes, its place on the lane that it leaves.
    pub along_old_lane: Option<f32>,
}

impl Motion {
    #[inline]
    pub fn write_to(&self, node: &mut QueueNode) {
        (node.along, node.speed, node.cleared_to) = (self.along, self.speed, self.cleared_to);
        (node.odometer, node.clock) = (self.odometer, self.clock);
    }

    /// Shows it to the other vehicles. `largest` is the length of the graph's largest vehicle.
    #[inline]
    pub fn publish(&self, [node, old]: &mut [QueueNode; 2], tail: &mut f64, largest: f32) {
        self.write_to(node);
        *tail = self.odometer - f64::from(node.trailing_length(largest));
        if let Some(along) = self.along_old_lane {
            (old.along, old.speed, old.clock) = (along, self.speed, self.clock);
        }
    }
}

/// A change that needs no second check, whatever other vehicles have done in the same step.
#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    Bid {
        area: u32,
        bid: Bid,
    },
    /// A bid for room on the stretch after the area.
    RoomBid {
        area: u32,
        bid: Bid,
        metres: f32,
    },
    /// Asks the light of the area's lane to stay open.
    Call {
        area: u32,
        until: f64,
    },
    /// Asks the vehicles on the lane to let this one in.
    Merge {
        lane: LaneId,
        node: u32,
        until: f64,
    },
    Release {
        area: u32,
        car: u32,
        origin: f64,
    },
    Unlink {
        lane: LaneId,
        node: u32,
    },
    Link {
        lane: LaneId,
        node: u32,
    },
}

/// Applies the edits of one step, after its [`Motion`]s.
pub(super) fn apply<'a>(
    edits: impl Iterator<Item = &'a Edit> + Clone,
    queues: &mut LaneQueues,
    right_of_way: &mut RightOfWay,
    now: f64,
) {
    let areas = &mut right_of_way.areas;
    for edit in edits.clone() {
        match *edit {
            Edit::Bid { area, bid } => areas[area as usize].bid.raise(now, bid),
            Edit::RoomBid { area, bid, metres } => {
                let old = &mut areas[area as usize].room_bid;
                if old.0.live(now).is_none_or(|old| old.waited <= bid.waited) {
                    *old = (bid, metres);
                }
            }
            Edit::Call { area, until } => {
                let called = &mut areas[area as usize].called;
                *called = called.max(until);
            }
            Edit::Merge { lane, node, until } => {
                // The first of a queue goes first. Requests that took turns would all be ignored.
                let (old, along) = (&mut queues.lanes[lane.index()].merging, |it: u32| {
                    queues.nodes[it as usize].along
                });
                if now >= old.1 || along(node) >= along(old.0) {
                    *old = (node, until);
                }
            }
            Edit::Release { area, car, origin } => {
                areas[area as usize].claims.retain(|it| it.car != car || it.origin != origin);
            }
            Edit::Unlink { lane, node } => queues.remove(lane, node),
            Edit::Link { .. } => {}
        }
    }
    // A queue is in order again only once all that have left it are out.
    for edit in edits {
        if let Edit::Link { lane, node } = *edit {
            queues.insert(lane, node);
        }
    }
}
