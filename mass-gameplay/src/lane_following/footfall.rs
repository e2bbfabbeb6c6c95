//! How many people are on each lane.

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use crate::{Error, LaneId, ZoneGraph};

/// A shorter lane is judged as if it had this many square metres, so that one person is no crowd.
const LEAST_AREA: f32 = 20.0;

/// The number of [`LaneFollower`](crate::LaneFollower)s on each lane, as of their last ticks.
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct Footfall {
    graph: u64,
    counts: Vec<u32>,
}

impl Footfall {
    /// Those who walk in the lane's own direction.
    #[inline]
    pub fn count(&self, lane: LaneId) -> u32 {
        self.counts.get(lane.index()).copied().unwrap_or(0)
    }

    /// The people of both directions on a square metre of it.
    #[inline]
    pub fn density(&self, graph: &ZoneGraph, id: LaneId) -> f32 {
        let lane = &graph[id];
        let people = self.count(id) + lane.opposite().map_or(0, |back| self.count(back));
        people as f32 / (lane.length() * lane.width()).max(LEAST_AREA)
    }

    /// Whether the followers are not on another graph's lanes, which is an error that `bind_to`
    /// reports.
    pub(crate) fn is_on(&self, graph: &ZoneGraph) -> bool {
        self.graph == 0 || self.graph == graph.fingerprint
    }

    pub(super) fn bind_to(&mut self, graph: &ZoneGraph) -> Result<(), Error> {
        if graph.bind_state(&mut self.graph)? {
            self.counts = vec![0; graph.lanes().len()];
        }
        Ok(())
    }

    /// Moves one person from the lane that it is `counted` on.
    #[inline]
    pub(super) fn recount(&mut self, counted: &mut Option<LaneId>, lane: Option<LaneId>) {
        if *counted != lane {
            for (lane, change) in [(std::mem::replace(counted, lane), -1), (lane, 1)] {
                if let Some(count) = lane.and_then(|lane| self.counts.get_mut(lane.index())) {
                    *count = count.saturating_add_signed(change);
                }
            }
        }
    }
}
