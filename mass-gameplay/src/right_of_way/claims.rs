//! The claims on each conflict area, and the bids for it.

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use crate::zone_graph::Conflict;
use crate::{Error, ZoneGraph};

/// A vehicle's right to drive through a conflict area.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub car: u32,
    /// The first conflict area of the chain. Vehicles that enter by the same one follow each other,
    /// and so conflict only where the way of one loops back to that of another.
    #[serde(rename = "gate")]
    pub first_area: u32,
    /// The vehicle's odometer at the start of the area's lane.
    pub origin: f64,
}

/// A request for a conflict area, which lapses unless it is renewed. Whoever has waited longest
/// past their patience goes first, so nobody waits for ever.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bid {
    pub until: f64,
    pub waited: f32,
    /// The seconds until the bidder arrives.
    pub arrival: f32,
    #[serde(rename = "gate")]
    pub first_area: u32,
    /// The slot of the vehicle that bids, only to say who is waited for.
    #[serde(skip)]
    pub car: Option<u32>,
}

impl Bid {
    /// The seconds for which a driver lets people cross before they have to let the driver pass.
    pub const PATIENCE_WITH_WALKERS: f32 = 6.0;

    /// Someone who has stood this many seconds has likely missed a green light.
    pub const OVERDUE: f32 = 100.0;

    /// The waiting time by which bids are ranked: the seconds in which only other road users were
    /// in the way. For one who is overdue, the seconds at red count too.
    pub fn rank(waited: f32, stood: f32) -> f32 {
        if stood > Self::OVERDUE { waited + stood } else { waited }
    }

    /// A bid that lasts until the next tick of a bidder whose last tick was `dt` seconds long.
    pub fn new(now: f64, dt: f32, waited: f32, first_area: u32) -> Self {
        Self { until: now + f64::from(0.5 + 1.5 * dt), waited, arrival: 0.0, first_area, car: None }
    }

    #[inline]
    pub fn live(&self, now: f64) -> Option<&Self> {
        (now < self.until).then_some(self)
    }

    #[inline]
    pub fn raise(&mut self, now: f64, bid: Self) {
        if self
            .live(now)
            .is_none_or(|old| old.first_area == bid.first_area || old.waited <= bid.waited)
        {
            *self = bid;
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ConflictAreaState {
    /// The claims of vehicles, in the order of granting.
    pub claims: Vec<Claim>,
    /// How many conflicts with it people on foot have claimed and not yet passed.
    pub walkers: u32,
    pub bid: Bid,
    pub walker_bid: Bid,
    /// A bid for that many metres of room on the stretch after the area.
    pub room_bid: (Bid, f32),
    /// Until when vehicles want the light of its lane to stay open.
    #[serde(default)]
    pub called: f64,
}

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub(crate) struct RightOfWay {
    graph: u64,
    #[serde(rename = "zones")]
    pub areas: Vec<ConflictAreaState>,
    /// For each vehicle, the odometer of the centre of its last body.
    pub tails: Vec<f64>,
}

impl RightOfWay {
    pub fn is_on(&self, graph: &ZoneGraph) -> bool {
        self.graph == graph.fingerprint
    }

    #[inline]
    pub fn bind_to(&mut self, graph: &ZoneGraph) -> Result<(), Error> {
        if graph.bind_state(&mut self.graph)? {
            self.areas = vec![ConflictAreaState::default(); graph.conflict_areas.len()];
        }
        Ok(())
    }

    /// The claims on the other side of the conflict whose vehicles have yet to pass it.
    #[inline]
    pub fn holders(&self, conflict: &Conflict) -> impl Iterator<Item = &Claim> {
        let ahead = f64::from(conflict.other_to);
        let claims = self.areas[conflict.area as usize].claims.iter();
        claims.filter(move |claim| self.tails[claim.car as usize] - claim.origin <= ahead)
    }
}
