//! The state of one vehicle: its path, its claims and its plans. A **mark** is a place on its path,
//! given as the reading in metres that its odometer has there.

use mass::{Entity, Random};
use serde::{Deserialize, Serialize};

use super::queues::LaneQueues;
use super::waiting::Refusal;
use crate::right_of_way::RightOfWay;
use crate::zone_graph::LanePiece;
use crate::{LaneId, LanePoint, Transform, ZoneGraph};

/// A mark or a time that never comes. JSON has no infinity.
pub(super) const NEVER: f64 = 1e18;

/// One lane of a vehicle's path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PathLane {
    pub lane: LaneId,
    /// The mark of the lane's start.
    pub origin: f64,
}

/// The start of the first conflict area that the vehicle has not claimed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct StopLine {
    #[serde(rename = "zone")]
    pub area: u32,
    /// [`NEVER`] if the vehicle has claimed its whole path up to an exit.
    pub mark: f64,
}

/// The vehicle's own record of one of its claims.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct OwnClaim {
    #[serde(rename = "zone")]
    pub area: u32,
    /// The first conflict area of the chain that this one was claimed with.
    #[serde(rename = "gate")]
    pub first_area: u32,
    /// The mark at which the area's lane starts, and the one at which the chain ends.
    pub origin: f64,
    pub until: f64,
}

/// A change of lanes under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LaneChange {
    pub from: PathLane,
    /// The mark at which the stretch of the old lane ends.
    pub limit: f64,
    /// How far the change has come, from 0 to 1.
    pub progress: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Car {
    pub odometer: f64,
    /// The lanes from that of its tail to that of its stop line; empty while it is off the network.
    pub path: Vec<PathLane>,
    /// The position in `path` of the lane of its centre.
    #[serde(rename = "step")]
    pub lane_index: usize,
    #[serde(rename = "gate")]
    pub stop_line: StopLine,
    /// The previous stop line, for as long as the vehicle could still stop there and give up its
    /// claims.
    pub passing: Option<StopLine>,
    /// Its claims, in the order of its path.
    #[serde(rename = "holds")]
    pub own_claims: Vec<OwnClaim>,
    pub change: Option<LaneChange>,
    /// On a lane that ends, the mark at which it stops unless it has changed lanes by then.
    pub halt: f64,
    /// When it next asks to pass its stop line or to enter the network, and when it next considers
    /// its route and its lane.
    pub ask_at: f64,
    #[serde(rename = "ponder_at")]
    pub replan_at: f64,
    /// The seconds that it has stood first at its stop line, and those of them in which only other
    /// road users held it up.
    pub stood: f32,
    pub waited: f32,
    pub destination: Option<LaneId>,
    /// It counts as arrived once this many seconds of its route are left. A negative value means
    /// that the game gave the destination.
    pub near_enough: f32,
    pub passed_destination: bool,
    pub random: Random,
    pub trip: u64,
    /// `None` for a slot that is free.
    pub entity: Option<Entity>,
    pub has_trailer: bool,
    /// Why its last request to pass its stop line failed. Nothing but an onlooker reads it.
    #[serde(skip)]
    pub refusal: Option<Refusal>,
    #[serde(skip)]
    pub piece: Option<LanePiece>,
}

impl Car {
    pub fn new(entity: Entity, random: Random) -> Self {
        Self {
            odometer: 0.0,
            path: Vec::new(),
            lane_index: 0,
            stop_line: StopLine::default(),
            passing: None,
            own_claims: Vec::new(),
            change: None,
            halt: NEVER,
            ask_at: 0.0,
            replan_at: 0.0,
            stood: 0.0,
            waited: 0.0,
            destination: None,
            near_enough: 0.0,
            passed_destination: false,
            random,
            trip: 0,
            entity: Some(entity),
            has_trailer: false,
            refusal: None,
            piece: None,
        }
    }

    /// The metres from its centre to that mark.
    #[inline]
    pub fn to(&self, mark: f64) -> f32 {
        (mark - self.odometer) as f32
    }

    #[inline]
    pub fn on(&self, path_lane: PathLane) -> LanePoint {
        LanePoint { lane: path_lane.lane, along: -self.to(path_lane.origin) }
    }

    /// The piece of lane at that place, which is kept for the next time.
    #[inline]
    pub fn piece_at(&mut self, graph: &ZoneGraph, place: LanePoint) -> &LanePiece {
        self.piece.take_if(|it| !it.has(place));
        self.piece.get_or_insert_with(|| LanePiece::of(&graph[place.lane], place))
    }

    /// The place and the pose of its centre.
    #[inline]
    pub fn centre(&mut self, graph: &ZoneGraph) -> Option<(LanePoint, Transform)> {
        let place = self.on(*self.path.get(self.lane_index)?);
        if self.change.is_some() {
            return self.pose(graph, 0.0);
        }
        Some((place, self.piece_at(graph, place).at(place.along)))
    }

    /// The place and the pose of the point that many metres behind its centre.
    #[inline]
    pub fn pose(&self, graph: &ZoneGraph, behind: f32) -> Option<(LanePoint, Transform)> {
        let mut nth = self.lane_index;
        while nth > 0 && self.to(self.path.get(nth)?.origin) > -behind {
            nth -= 1;
        }
        let back = |path_lane: PathLane| LanePoint {
            along: self.on(path_lane).along - behind,
            lane: path_lane.lane,
        };
        let place = back(*self.path.get(nth)?);
        let pose = graph[place.lane].at(place.along);
        let Some(LaneChange { from, progress, .. }) = self.change else {
            return Some((place, pose));
        };
        let (old, share) = (back(from), progress * progress * (3.0 - 2.0 * progress));
        let start = graph[old.lane].at(old.along).position;
        let position = start + (pose.position - start) * share;
        Some((if share < 0.5 { old } else { place }, Transform { position, ..pose }))
    }

    /// Takes the vehicle off the network, and releases its claims.
    pub fn leave_network(
        &mut self,
        slot: u32,
        queues: &mut LaneQueues,
        right_of_way: &mut RightOfWay,
    ) {
        for own_claim in self.own_claims.drain(..) {
            right_of_way.areas[own_claim.area as usize].claims.retain(|claim| claim.car != slot);
        }
        if let Some(change) = self.change.take() {
            queues.remove(change.from.lane, 2 * slot + 1);
        }
        if let Some(here) = self.path.get(self.lane_index) {
            queues.remove(here.lane, 2 * slot);
        }
        self.path.clear();
        (self.lane_index, self.passing) = (0, None);
    }
}
