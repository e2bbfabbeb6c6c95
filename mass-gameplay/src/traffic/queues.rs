//! The vehicles of each lane, in order, as their neighbours see them.

use serde::{Deserialize, Serialize};

use crate::LaneId;

pub(super) const NO_NODE: u32 = u32::MAX;

/// One vehicle on one lane. The vehicle in slot `n` has the node `2n`, and while it changes lanes
/// also `2n + 1` on the lane that it leaves.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct QueueNode {
    pub ahead: u32,
    pub behind: u32,
    /// The metres from the start of the lane to its centre.
    pub along: f32,
    pub speed: f32,
    /// The metres from its centre to its front, and to the end of what it tows.
    pub nose: f32,
    pub tail: f32,
    /// The metres of a queue that it takes up.
    pub room: f32,
    /// The metres from the start of this lane to its stop line.
    #[serde(rename = "authority")]
    pub cleared_to: f32,
    /// The moment of the simulated clock that this describes.
    pub clock: f64,
    pub odometer: f64,
    /// Another vehicle depends on this one leaving, so it keeps its claims whatever the lights do.
    pub pinned: bool,
}

impl QueueNode {
    /// How far behind its centre the vehicle still occupies conflict areas, in metres. Those are
    /// laid out for the centre of the `largest` rigid body, so only a longer tail counts.
    #[inline]
    pub fn trailing_length(&self, largest: f32) -> f32 {
        (self.tail - largest / 2.0).max(0.0)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LaneQueue {
    /// The node that is nearest to the start of the lane.
    pub last: u32,
    /// The sum of the `room` of its nodes.
    pub taken: f32,
    /// The node of a vehicle that must leave an adjacent lane that ends, and until when it asks to
    /// be let in.
    pub merging: (u32, f64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LaneQueues {
    pub nodes: Vec<QueueNode>,
    pub lanes: Vec<LaneQueue>,
}

impl LaneQueues {
    pub fn new(lanes: usize) -> Self {
        let empty = LaneQueue { last: NO_NODE, taken: 0.0, merging: (NO_NODE, 0.0) };
        Self { nodes: Vec::new(), lanes: vec![empty; lanes] }
    }

    /// `None` for [`NO_NODE`].
    #[inline]
    pub fn get(&self, node: u32) -> Option<&QueueNode> {
        self.nodes.get(node as usize)
    }

    #[inline]
    pub fn last(&self, lane: LaneId) -> Option<&QueueNode> {
        self.get(self.lanes[lane.index()].last)
    }

    /// The nodes of a lane with their numbers, from its start to its end.
    pub fn on(&self, lane: LaneId) -> impl Iterator<Item = (u32, &QueueNode)> {
        let numbered = |number: u32| Some((number, self.get(number)?));
        std::iter::successors(numbered(self.lanes[lane.index()].last), move |it| {
            numbered(it.1.ahead)
        })
    }

    /// The nodes behind that place and ahead of it.
    pub fn around(&self, lane: LaneId, along: f32) -> (u32, u32) {
        let behind = self.on(lane).take_while(|it| it.1.along < along).last();
        behind.map_or((NO_NODE, self.lanes[lane.index()].last), |(number, it)| (number, it.ahead))
    }

    /// Puts the node in order, by its `along`.
    pub fn insert(&mut self, lane: LaneId, number: u32) {
        let (behind, ahead) = self.around(lane, self.nodes[number as usize].along);
        let node = &mut self.nodes[number as usize];
        (node.behind, node.ahead) = (behind, ahead);
        self.lanes[lane.index()].taken += node.room;
        self.join(lane, behind, number);
        self.join(lane, number, ahead);
    }

    pub fn remove(&mut self, lane: LaneId, number: u32) {
        let QueueNode { behind, ahead, room, .. } = self.nodes[number as usize];
        self.join(lane, behind, ahead);
        let queue = &mut self.lanes[lane.index()];
        queue.taken = if queue.last == NO_NODE { 0.0 } else { queue.taken - room };
    }

    fn join(&mut self, lane: LaneId, behind: u32, ahead: u32) {
        match self.nodes.get_mut(behind as usize) {
            Some(node) => node.ahead = ahead,
            None => self.lanes[lane.index()].last = ahead,
        }
        if let Some(node) = self.nodes.get_mut(ahead as usize) {
            node.behind = behind;
        }
    }
}
