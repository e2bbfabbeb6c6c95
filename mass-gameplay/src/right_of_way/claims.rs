//! What is held and what is wanted of each zone.

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use crate::zone_graph::Conflict;
use crate::{Error, ZoneGraph};

/// A vehicle's hold on a zone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub car: u32,
    /// The zone by which it enters. Those who enter by one gate follow each other.
    pub gate: u32,
    /// Its odometer at the start of the zone's lane.
    pub origin: f64,
}

/// A wish for a zone, which lapses unless it is renewed. Whoever has waited longest past their
/// patience goes first, so nobody waits for ever.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bid {
    pub until: f64,
    pub waited: f32,
    /// The seconds until the bidder arrives.
    pub arrival: f32,
    pub gate: u32,
}

impl Bid {
    /// The seconds for which a driver lets people cross before they have to let the driver pass.
    pub const PATIENCE_WITH_WALKERS: f32 = 6.0;

    /// Someone who has stood this many seconds has likely missed a green light.
    pub const OVERDUE: f32 = 100.0;

    /// What counts as waiting: the seconds in which only others were in the way, and all past a limit.
    pub fn rank(waited: f32, stood: f32) -> f32 {
        if stood > Self::OVERDUE { waited + stood } else { waited }
    }

    /// Of someone whose last tick was `dt` seconds long.
    pub fn new(now: f64, dt: f32, waited: f32, gate: u32) -> Self {
        Self { until: now + f64::from(0.5 + 1.5 * dt), waited, arrival: 0.0, gate }
    }

    #[inline]
    pub fn live(&self, now: f64) -> Option<&Self> {
        (now < self.until).then_some(self)
    }

    #[inline]
    pub fn raise(&mut self, now: f64, bid: Self) {
        if self.live(now).is_none_or(|old| old.gate == bid.gate || old.waited <= bid.waited) {
            *self = bid;
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ZoneState {
    /// In the order of granting.
    pub claims: Vec<Claim>,
    /// How many conflicts with it people on foot have claimed and not yet passed.
    pub walkers: u32,
    pub bid: Bid,
    pub walker_bid: Bid,
    /// For that many metres of the stretch after it.
    pub room_bid: (Bid, f32),
}

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(saved)]
pub(crate) struct RightOfWay {
    graph: u64,
    pub zones: Vec<ZoneState>,
    /// For each vehicle, the odometer of the centre of its last body.
    pub tails: Vec<f64>,
}

impl RightOfWay {
    #[inline]
    pub fn fit(&mut self, graph: &ZoneGraph) -> Result<(), Error> {
        if graph.is_new_to(&mut self.graph)? {
            self.zones = vec![ZoneState::default(); graph.zones.len()];
        }
        Ok(())
    }

    /// The claims on the other side of the conflict whose vehicles have yet to pass it.
    #[inline]
    pub fn holders(&self, conflict: &Conflict) -> impl Iterator<Item = &Claim> {
        let ahead = f64::from(conflict.other_to);
        let claims = self.zones[conflict.zone as usize].claims.iter();
        claims.filter(move |claim| self.tails[claim.car as usize] - claim.origin <= ahead)
    }
}
