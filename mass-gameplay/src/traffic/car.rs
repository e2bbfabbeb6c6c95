//! What one vehicle knows of its own way. Every mark is a reading of its odometer, in metres.

use mass::{Entity, Random};
use serde::{Deserialize, Serialize};

use super::queues::Queues;
use crate::right_of_way::RightOfWay;
use crate::{LaneId, LanePoint, Transform, ZoneGraph};

/// A mark or a time that never comes. JSON has no infinity.
pub(super) const NEVER: f64 = 1e18;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub lane: LaneId,
    /// The mark of the lane's start.
    pub origin: f64,
}

/// The first zone that is not claimed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Gate {
    pub zone: u32,
    /// [`NEVER`] if the way is claimed up to an exit.
    pub mark: f64,
}

/// One claim.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Hold {
    pub zone: u32,
    /// The gate of its run of zones.
    pub gate: u32,
    /// The marks of the start of the zone's lane, and of the end of the run.
    pub origin: f64,
    pub until: f64,
}

/// A change of lanes under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Change {
    pub from: Step,
    /// The mark at which the stretch of the old lane ends.
    pub limit: f64,
    /// From 0 to 1.
    pub progress: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Car {
    pub odometer: f64,
    /// From the lane of its tail to that of its gate; empty while it is off the network.
    pub path: Vec<Step>,
    /// The position in `path` of the lane of its centre.
    pub step: usize,
    pub gate: Gate,
    /// The gate before this one, while it could still stop there and give up what it has claimed.
    pub passing: Option<Gate>,
    /// In the order of the way.
    pub holds: Vec<Hold>,
    pub change: Option<Change>,
    /// Where it stops, if it has not got off a lane that ends by then.
    pub halt: f64,
    /// When it next asks for its gate, or for an entry; and when it next thinks of changing lanes.
    pub ask_at: f64,
    pub ponder_at: f64,
    /// The seconds that it has stood first at its gate, and those in which only others held it up.
    pub stood: f32,
    pub waited: f32,
    pub destination: Option<LaneId>,
    /// It has arrived once this many seconds of the way are left. Below zero, the destination was given.
    pub near_enough: f32,
    pub passed_destination: bool,
    pub random: Random,
    pub trip: u64,
    /// `None` for a slot that is free.
    pub entity: Option<Entity>,
    pub has_trailer: bool,
}

impl Car {
    pub fn new(entity: Entity, random: Random) -> Self {
        Self {
            odometer: 0.0,
            path: Vec::new(),
            step: 0,
            gate: Gate::default(),
            passing: None,
            holds: Vec::new(),
            change: None,
            halt: NEVER,
            ask_at: 0.0,
            ponder_at: 0.0,
            stood: 0.0,
            waited: 0.0,
            destination: None,
            near_enough: 0.0,
            passed_destination: false,
            random,
            trip: 0,
            entity: Some(entity),
            has_trailer: false,
        }
    }

    /// The metres from its centre to that mark.
    #[inline]
    pub fn to(&self, mark: f64) -> f32 {
        (mark - self.odometer) as f32
    }

    #[inline]
    pub fn on(&self, step: Step) -> LanePoint {
        LanePoint { lane: step.lane, along: -self.to(step.origin) }
    }

    /// The place and the pose of the point that many metres behind its centre.
    #[inline]
    pub fn pose(&self, graph: &ZoneGraph, behind: f32) -> Option<(LanePoint, Transform)> {
        let mut nth = self.step;
        while nth > 0 && self.to(self.path.get(nth)?.origin) > -behind {
            nth -= 1;
        }
        let back = |step: Step| LanePoint { along: self.on(step).along - behind, lane: step.lane };
        let place = back(*self.path.get(nth)?);
        let pose = graph[place.lane].at(place.along);
        let Some(Change { from, progress, .. }) = self.change else { return Some((place, pose)) };
        let (old, share) = (back(from), progress * progress * (3.0 - 2.0 * progress));
        let start = graph[old.lane].at(old.along).position;
        let position = start + (pose.position - start) * share;
        Some((if share < 0.5 { old } else { place }, Transform { position, ..pose }))
    }

    /// Takes it off the network, with all that it has claimed.
    pub fn take_off(&mut self, slot: u32, queues: &mut Queues, way: &mut RightOfWay) {
        for hold in self.holds.drain(..) {
            way.zones[hold.zone as usize].claims.retain(|claim| claim.car != slot);
        }
        if let Some(change) = self.change.take() {
            queues.remove(change.from.lane, 2 * slot + 1);
        }
        if let Some(here) = self.path.get(self.step) {
            queues.remove(here.lane, 2 * slot);
        }
        self.path.clear();
        (self.step, self.passing) = (0, None);
    }
}
