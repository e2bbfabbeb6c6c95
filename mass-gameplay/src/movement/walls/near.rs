//! Each agent's own list of the walls around it.

use glam::Vec2;
use mass::Fragment;
use serde::{Deserialize, Serialize};

use super::WallEdge;

/// The few edges of the [`Walls`](crate::Walls) that are nearest to an agent. Movement keeps it.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WallEdges {
    /// Where the agent was when the list was made.
    anchor: Vec2,
    count: u32,
    edges: [WallEdge; 4],
}

impl WallEdges {
    /// Nearest first, as seen from where the list was made.
    #[inline]
    pub fn as_slice(&self) -> &[WallEdge] {
        &self.edges[..self.edges.len().min(self.count as usize)]
    }
}
