//! What simulation LOD tells the processors that follow it.

use mass::{ChunkFragment, Fragment};
use serde::{Deserialize, Serialize};

/// Whether a chunk is simulated in this frame. Take it as an `Option`: entities without simulation
/// LOD lack it, and are simulated in every frame.
#[derive(ChunkFragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TickGate {
    due: bool,
    avoids: bool,
}

impl TickGate {
    /// Whether the chunk is to be simulated in this frame, each entity by its [`TickTime`].
    #[inline]
    pub fn is_due(&self) -> bool {
        self.due
    }

    /// Whether the chunk's level has avoidance.
    #[inline]
    pub fn avoids(&self) -> bool {
        self.avoids
    }
}

/// An entity's own time step, for the frames in which its [`TickGate`] is due.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TickTime {
    dt: f32,
}

impl TickTime {
    /// The seconds since the entity was last simulated, or spawned.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.dt
    }
}
