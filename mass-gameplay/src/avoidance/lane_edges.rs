//! The borders of a lane, which lane following hands to avoidance.

use mass::Fragment;
use serde::{Deserialize, Serialize};

use crate::WallEdge;

/// The borders of an agent's lane where it walks, which avoidance keeps it from as from walls.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaneEdges(pub(crate) Option<[WallEdge; 2]>);

impl LaneEdges {
    /// The right and the left one, or none while the agent is on no lane.
    #[inline]
    pub fn as_slice(&self) -> &[WallEdge] {
        self.0.as_ref().map_or(&[], |edges| edges)
    }
}
