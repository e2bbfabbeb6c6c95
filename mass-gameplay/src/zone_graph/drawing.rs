//! The lanes of the zone graph as debug shapes.

use mass::{DebugDraw, DebugPen, World};

use crate::{Lane, LaneTags, ZoneGraph};

const FOOTWAY: u32 = 0x3f6b55;

/// Draws the centre line of a lane.
pub(crate) fn paint_lane(pen: DebugPen<'_>, lane: &Lane) {
    for (from, to) in lane.shape().zip(lane.shape().skip(1)) {
        pen.height(from.z.midpoint(to.z)).line(from.truncate(), to.truncate());
    }
}

pub(super) fn paint_lanes(world: &World, draw: DebugDraw<'_>) {
    let Some(graph) = world.subsystem::<ZoneGraph>() else { return };
    let Some(pen) = draw.pen("lanes") else { return };
    // Should there be too many shapes, it is the detail of the junctions that goes.
    for in_junction in [false, true] {
        for (_, lane) in graph.lanes() {
            if lane.tags().contains(LaneTags::JUNCTION) == in_junction {
                let is_footway = lane.tags().contains(LaneTags::PEDESTRIAN);
                paint_lane(if is_footway { pen.colour(FOOTWAY) } else { pen }, lane);
            }
        }
    }
}
