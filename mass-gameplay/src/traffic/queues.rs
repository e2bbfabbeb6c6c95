//! The vehicles of each lane, in order, as their neighbours see them.

use serde::{Deserialize, Serialize};

use crate::LaneId;

pub(super) const NOBODY: u32 = u32::MAX;

/// One vehicle on one lane. The vehicle in slot `n` has the node `2n`, and while it changes lanes
/// also `2n + 1` on the lane that it leaves.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Node {
    pub ahead: u32,
    pub behind: u32,
    /// Of its centre.
    pub along: f32,
    pub speed: f32,
    /// The metres from its centre to its front, and to the end of what it tows.
    pub nose: f32,
    pub tail: f32,
    /// The metres of a queue that it takes up.
    pub room: f32,
    /// Its gate, in metres from the start of this lane.
    pub authority: f32,
    /// The moment of the simulated clock that this describes.
    pub clock: f64,
    pub odometer: f64,
    /// Another counts on it to leave, so it keeps its claims whatever the lights do.
    pub pinned: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Queue {
    /// The one nearest to the start of the lane.
    pub last: u32,
    /// The `room` of all together.
    pub taken: f32,
    /// The node of one that must leave an adjacent lane that ends, and until when it asks to be let in.
    pub merging: (u32, f64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Queues {
    pub nodes: Vec<Node>,
    pub lanes: Vec<Queue>,
}

impl Queues {
    pub fn new(lanes: usize) -> Self {
        let empty = Queue { last: NOBODY, taken: 0.0, merging: (NOBODY, 0.0) };
        Self { nodes: Vec::new(), lanes: vec![empty; lanes] }
    }

    /// `None` for [`NOBODY`].
    #[inline]
    pub fn get(&self, node: u32) -> Option<&Node> {
        self.nodes.get(node as usize)
    }

    #[inline]
    pub fn last(&self, lane: LaneId) -> Option<&Node> {
        self.get(self.lanes[lane.index()].last)
    }

    /// From the start of the lane to its end.
    pub fn on(&self, lane: LaneId) -> impl Iterator<Item = (u32, &Node)> {
        let numbered = |number: u32| Some((number, self.get(number)?));
        std::iter::successors(numbered(self.lanes[lane.index()].last), move |it| {
            numbered(it.1.ahead)
        })
    }

    /// The nodes behind that place and ahead of it.
    pub fn around(&self, lane: LaneId, along: f32) -> (u32, u32) {
        let behind = self.on(lane).take_while(|it| it.1.along < along).last();
        behind.map_or((NOBODY, self.lanes[lane.index()].last), |(number, it)| (number, it.ahead))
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
        let Node { behind, ahead, room, .. } = self.nodes[number as usize];
        self.join(lane, behind, ahead);
        let queue = &mut self.lanes[lane.index()];
        queue.taken = if queue.last == NOBODY { 0.0 } else { queue.taken - room };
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
