//! Spawn points along lanes.

use serde::Deserialize;

use super::{LaneTags, TagFilter, ZoneGraph};
use crate::setters::setters;
use crate::{Checks, Error, Generator, Points, Site};

/// The generator `along_lanes`: points on the centre lines of lanes, facing along them, in the
/// world's coordinates. It leaves out junctions, crossings, and wherever else two lanes overlap.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct AlongLanes {
    /// Which lanes, by their static tags.
    #[serde(default)]
    pub lanes: TagFilter,
    /// The least metres between two points of one lane.
    pub spacing: f32,
}

setters!(AlongLanes { lanes: TagFilter });

impl AlongLanes {
    /// On all lanes, with points at least that many metres apart.
    pub fn new(spacing: f32) -> Self {
        Self { lanes: TagFilter::default(), spacing }
    }
}

impl Generator for AlongLanes {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let graph = site.world()?.subsystem::<ZoneGraph>().ok_or(Error::NoZoneGraph)?;
        for (id, lane) in graph.lanes() {
            // The two directions of a footway share one row of points, which face each way in turn.
            let is_second_direction = lane.opposite.filter(|&back| back < id).is_some();
            let joins = lane.tags.intersects(LaneTags::JUNCTION | LaneTags::CROSSING);
            if is_second_direction
                || joins
                || lane.metres_on_road > 0.0
                || !self.lanes.passes(lane.tags)
            {
                continue;
            }
            let conflict_areas = graph.conflict_areas_of(lane);
            let starts = [0.0].into_iter().chain(conflict_areas.iter().map(|area| area.to));
            let ends = conflict_areas.iter().map(|area| area.from).chain([lane.length()]);
            for (start, end) in starts.zip(ends) {
                // Points are counted from the far end, since a vehicle needs its room behind it.
                let count = ((end - start) / self.spacing) as usize;
                points.extend((0..count).map(|nth| {
                    let mut point = lane.at(end - self.spacing * (nth as f32 + 0.25));
                    if lane.opposite.is_some() && nth % 2 == 1 {
                        point.forward = -point.forward;
                    }
                    point
                }))?;
            }
        }
        Ok(())
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.positive("spacing", self.spacing);
    }
}
