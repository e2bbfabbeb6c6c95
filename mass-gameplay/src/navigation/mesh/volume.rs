//! Doors, buildings and areas that are put on a mesh while the game runs.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::floors::is_another_floor;
use crate::limits::{MAP_METRES, VOLUME_POINTS};
use crate::navigation::revision::{Change, Edit, hash_floats};
use crate::navigation::{AreaId, NavError};

/// One of the [`NavVolume`]s of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VolumeId(pub(super) u32);

/// An upright prism that blocks the ground within it, or gives that ground an area.
///
/// Its outline is the convex hull of its points, so their order does not matter. Make any other shape
/// from several volumes. It applies to the floors whose z is among its heights, or at most a step below.
///
/// Agents stay their radius away from a blocked volume. An agent inside one is moved out, without
/// crossing any other wall.
///
/// Volumes can cut one baked polygon, which is at most 128 voxels across, into 1,000 pieces.
/// Further pieces cannot be walked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct NavVolume {
    points: Arc<[Vec2]>,
    pub(super) heights: [f32; 2],
    /// `None` blocks.
    pub(super) area: Option<AreaId>,
}

impl NavVolume {
    /// Something that agents keep their radius away from, such as a building. Two points make a closed
    /// door.
    pub fn blocked(points: impl IntoIterator<Item = Vec2>, heights: RangeInclusive<f32>) -> Self {
        let heights = [heights.start(), heights.end()].map(|it| it.clamp(f32::MIN, f32::MAX));
        Self { points: points.into_iter().take(VOLUME_POINTS + 1).collect(), heights, area: None }
    }

    /// Ground of that area. An agent is in it when its centre is.
    pub fn area(
        points: impl IntoIterator<Item = Vec2>,
        heights: RangeInclusive<f32>,
        area: AreaId,
    ) -> Self {
        Self { area: Some(area), ..Self::blocked(points, heights) }
    }

    /// Its points, as they were given.
    pub fn points(&self) -> &[Vec2] {
        &self.points
    }

    /// Whether it blocks some ground at the height of a place, within so many metres.
    pub(super) fn blocks_near(&self, place: Vec3, metres: f32) -> bool {
        let rise = place.z - place.z.clamp(self.heights[0], self.heights[1]);
        self.area.is_none()
            && !is_another_floor(rise)
            && self.change(true).distance(place.truncate()) <= metres
    }

    /// What adding it changes, or else removing it.
    pub(super) fn change(&self, is_added: bool) -> Change {
        let corner = |pick: fn(Vec2, Vec2) -> Vec2| {
            self.points.iter().copied().reduce(pick).unwrap_or_default()
        };
        Change {
            low: corner(Vec2::min),
            high: corner(Vec2::max),
            opens: !is_added || self.area.is_some(),
        }
    }
}

impl Edit for NavVolume {
    const PLURAL: &str = "volumes";

    fn hash(&self) -> u64 {
        let area = self.area.map_or(-1.0, |it| it.0.into());
        hash_floats(self.points.iter().flat_map(Vec2::to_array).chain(self.heights).chain([area]))
    }

    fn check(&self) -> Result<(), NavError> {
        if self.points.len() > VOLUME_POINTS {
            return Err(NavError::TooMany { what: "points in a volume", limit: VOLUME_POINTS });
        }
        let least = if self.area.is_some() { 3 } else { 1 };
        NavError::unless(
            self.points.len() >= least,
            "a volume needs a point, and one with an area needs three",
        )?;
        let is_placed = self.points.iter().all(|it| it.abs().cmple(Vec2::splat(MAP_METRES)).all());
        NavError::unless(is_placed, "a volume's points must be within 32,768 m of the origin")?;
        NavError::unless(
            self.heights[0] <= self.heights[1],
            "a volume's heights need the lower one first",
        )
    }
}
