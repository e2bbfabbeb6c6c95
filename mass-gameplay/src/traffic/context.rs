//! What one vehicle has at hand while it drives: beside the others, or alone.

use super::blocks::Blocks;
use super::car::Car;
use super::edits::{self, Edit};
use super::queues::{LaneQueues, QueueNode};
use super::routing::RoutingTable;
use super::vehicle::{Driver, Handling};
use crate::right_of_way::RightOfWay;
use crate::{LaneId, LanePoint, TrafficLights, ZoneGraph};

/// What stays the same during one vehicle's step.
#[derive(Clone, Copy)]
pub(super) struct StepInputs<'a> {
    pub graph: &'a ZoneGraph,
    pub lights: &'a TrafficLights,
    pub blocks: &'a Blocks,
    pub table: &'a RoutingTable,
    pub handling: &'a Handling,
    pub driver: Driver,
    pub slot: u32,
    /// Where the game wants it to stand.
    pub stop: Option<LanePoint>,
    /// How many vehicles there are.
    pub fleet_size: usize,
    /// The end of this tick, and its length.
    pub now: f64,
    pub tick: f32,
}

/// One vehicle that sees the others and changes only itself, so that all can drive at once.
pub(super) struct DriveContext<'a> {
    pub graph: &'a ZoneGraph,
    pub lights: &'a TrafficLights,
    pub blocks: &'a Blocks,
    pub table: &'a RoutingTable,
    pub handling: &'a Handling,
    pub driver: Driver,
    pub slot: u32,
    pub stop: Option<LanePoint>,
    pub fleet_size: usize,
    pub now: f64,
    pub tick: f32,
    pub right_of_way: &'a RightOfWay,
    pub queues: &'a LaneQueues,
    pub car: &'a mut Car,
    /// A copy of its node, which is ahead of the shared one once it has moved.
    pub own: QueueNode,
    pub edits: &'a mut Vec<Edit>,
}

impl<'a> DriveContext<'a> {
    #[inline]
    pub fn new(
        inputs: StepInputs<'a>,
        (queues, right_of_way): (&'a LaneQueues, &'a RightOfWay),
        car: &'a mut Car,
        edits: &'a mut Vec<Edit>,
    ) -> Self {
        let StepInputs {
            graph,
            lights,
            blocks,
            table,
            handling,
            driver,
            slot,
            stop,
            fleet_size,
            now,
            tick,
        } = inputs;
        let own = queues.nodes[2 * slot as usize];
        Self {
            graph,
            lights,
            blocks,
            table,
            handling,
            driver,
            slot,
            stop,
            fleet_size,
            now,
            tick,
            right_of_way,
            queues,
            car,
            own,
            edits,
        }
    }

    #[inline]
    pub fn desired(&self, speed_limit: f32) -> f32 {
        // This is not written with `min`, so that a desired speed of NaN stops the vehicle.
        let allowed = speed_limit * self.driver.speed_factor;
        if self.driver.desired_speed >= allowed { allowed } else { self.driver.desired_speed }
            .max(0.0)
    }

    #[inline]
    pub fn trailing_length(&self) -> f32 {
        self.own.trailing_length(self.graph.largest_vehicle().length)
    }

    /// Within this many metres of its stop line it takes a claim.
    #[inline]
    pub fn reach(&self) -> f32 {
        let speed = self.own.speed;
        self.handling.stopping_distance(speed) + speed * (self.tick + 1.0) + 6.0
    }

    /// The node of the vehicle that asks to be let into that lane.
    #[inline]
    pub fn merging_into(&self, lane: LaneId) -> Option<u32> {
        let (node, until) = self.queues.lanes[lane.index()].merging;
        (self.now < until).then_some(node)
    }
}

/// One vehicle that has the shared state to itself, to take what only one can have: a claim, or a
/// place on a lane.
pub(super) struct Exclusive<'a> {
    pub inputs: StepInputs<'a>,
    pub right_of_way: &'a mut RightOfWay,
    pub queues: &'a mut LaneQueues,
    /// How many trips have begun.
    pub trips: &'a mut u64,
    pub car: &'a mut Car,
    pub edits: &'a mut Vec<Edit>,
}

impl Exclusive<'_> {
    pub fn node(&mut self) -> &mut QueueNode {
        &mut self.queues.nodes[2 * self.inputs.slot as usize]
    }

    /// Lets the vehicle look around. Its edits wait for [`apply_edits`](Self::apply_edits).
    pub fn look(&mut self) -> DriveContext<'_> {
        DriveContext::new(self.inputs, (self.queues, self.right_of_way), self.car, self.edits)
    }

    pub fn apply_edits(&mut self) {
        edits::apply(self.edits.iter(), self.queues, self.right_of_way, self.inputs.now);
        self.edits.clear();
    }
}
