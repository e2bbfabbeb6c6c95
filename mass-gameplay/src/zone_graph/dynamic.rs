//! The tags that a game sets on lanes at run time.

use std::collections::BTreeMap;

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use super::{LaneId, LaneTags, ZoneGraph};

/// The tags that lanes have for now, on top of their static ones. Agents react to a change at their
/// next tick. The traits that use lanes bring this subsystem along.
#[derive(Subsystem, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct DynamicTags {
    tags: BTreeMap<u32, LaneTags>,
    /// Counts the changes, so that agents notice when their routes may be out of date.
    pub(crate) revision: u32,
}

impl DynamicTags {
    /// Replaces the dynamic tags of a lane, and of its opposite if it has one.
    pub fn set(&mut self, graph: &ZoneGraph, lane: LaneId, tags: LaneTags) {
        for LaneId(lane) in [Some(lane), graph[lane].opposite].into_iter().flatten() {
            let earlier = match tags {
                LaneTags::NONE => self.tags.remove(&lane),
                _ => self.tags.insert(lane, tags),
            };
            let changed = earlier.unwrap_or_default() != tags;
            self.revision = self.revision.wrapping_add(changed.into());
        }
    }

    /// The dynamic tags of a lane.
    #[inline]
    pub fn get(&self, lane: LaneId) -> LaneTags {
        self.tags.get(&lane.0).copied().unwrap_or_default()
    }

    /// The static and the dynamic tags of a lane.
    #[inline]
    pub fn all(&self, graph: &ZoneGraph, lane: LaneId) -> LaneTags {
        graph[lane].tags | self.get(lane)
    }

    pub(crate) fn sorted(&self) -> &BTreeMap<u32, LaneTags> {
        &self.tags
    }
}
