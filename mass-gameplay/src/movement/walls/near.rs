//! Each agent's own list of the walls around it, which spares most agents any search.

use glam::{Vec2, Vec3};
use mass::Fragment;
use serde::{Deserialize, Serialize};

use super::{WallEdge, Walls};

/// How far an agent walks before its list is made again, in metres.
const REFRESH_DISTANCE: f32 = 0.5;

/// The few edges of the [`Walls`] that are nearest to an agent. Movement keeps it up to date, as
/// long as there are any walls.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WallEdges {
    /// The `stamp` of the walls that the list was made from.
    stamp: u64,
    /// Where the agent was when the list was made.
    anchor: Vec2,
    /// The metres round the anchor that are free of walls.
    clear: f32,
    count: u32,
    edges: [WallEdge; 4],
}

impl WallEdges {
    /// An edge this near to an agent's rim is in its list, unless four are nearer. In metres.
    pub(crate) const SIGHT: f32 = 0.6;

    /// Nearest first, as seen from where the list was made.
    #[inline]
    pub fn as_slice(&self) -> &[WallEdge] {
        &self.edges[..self.edges.len().min(self.count as usize)]
    }

    /// The edges, or none if the walls have changed since the list was made.
    #[inline(always)]
    pub(crate) fn of(&self, walls: &Walls, radius: f32) -> &[WallEdge] {
        if self.is_current(walls, radius) { self.as_slice() } else { &[] }
    }

    #[inline(always)]
    fn is_current(&self, walls: &Walls, radius: f32) -> bool {
        self.stamp == walls.stamp
            || walls.last_change.is_some_and(|change| {
                let gap = (change.low - self.anchor).max(self.anchor - change.high).max_element();
                change.stamps == [self.stamp, walls.stamp] && gap > Self::range(radius)
            })
    }

    /// How far from the anchor the list looks.
    #[inline(always)]
    fn range(radius: f32) -> f32 {
        radius + Self::SIGHT + REFRESH_DISTANCE
    }

    /// As [`Walls::slide_from`], and makes the list again when it is out of date.
    #[inline(always)]
    pub(crate) fn walk(&mut self, walls: &Walls, place: Vec3, to: Vec2, radius: f32) -> Vec2 {
        let (from, current) = (place.truncate(), self.is_current(walls, radius));
        self.stamp = walls.stamp;
        let room = self.clear - radius.max(0.01);
        let is_clear = |point: Vec2| point.distance_squared(self.anchor) < room * room;
        let free = current && room > 0.0 && is_clear(from) && is_clear(to);
        let to = if free { to } else { walls.slide_from(place, to, radius) };
        // The comparison is written this way round so that an anchor that is not a number is
        // replaced.
        let near_anchor = to.distance_squared(self.anchor) <= REFRESH_DISTANCE * REFRESH_DISTANCE;
        if !(current && near_anchor) {
            *self = Self::around(walls, to, place.z, radius);
        }
        to
    }

    fn around(walls: &Walls, anchor: Vec2, height: f32, radius: f32) -> Self {
        let range = Self::range(radius);
        let (mut edges, mut distances) = ([WallEdge::default(); 4], [range; 4]);
        walls.at_height(height).visit(anchor - range, anchor + range, |edge| {
            let distance = edge.nearest(anchor).distance(anchor);
            let Some(place) = distances.iter().position(|&other| distance < other) else { return };
            if !edges[..place].contains(&edge) {
                edges.copy_within(place..3, place + 1);
                distances.copy_within(place..3, place + 1);
                (edges[place], distances[place]) = (edge, distance);
            }
        });
        let count = distances.iter().filter(|&&distance| distance < range).count() as u32;
        let mut clear = if walls.cells.covers(anchor) { 0.0 } else { distances[0] };
        // The agent may change floors before the list is made again, so the walls of all count here.
        if !walls.edges.is_empty() {
            walls.at_height(f32::NAN).visit(anchor - range, anchor + range, |edge| {
                clear = clear.min(edge.nearest(anchor).distance(anchor));
            });
        }
        Self { stamp: walls.stamp, anchor, clear, count, edges }
    }
}
