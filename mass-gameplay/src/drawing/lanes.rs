//! The lanes of the zone graph, and the lanes that an agent will take.

use mass::{DebugDraw, DebugPen, World};

use super::for_each_wanted;
use crate::{Lane, LaneFollower, LaneTags, Vehicle, ZoneGraph};

const FOOTWAY: u32 = 0x3f6b55;
const MOST_ROUTES: usize = 200;

fn trace(pen: DebugPen<'_>, lane: &Lane) {
    for (from, to) in lane.shape().zip(lane.shape().skip(1)) {
        pen.line(from.truncate(), to.truncate());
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
                trace(if is_footway { pen.colour(FOOTWAY) } else { pen }, lane);
            }
        }
    }
}

pub(super) fn paint_routes(world: &World, draw: DebugDraw<'_>) {
    let Some(graph) = world.subsystem::<ZoneGraph>() else { return };
    for_each_wanted(world, draw, ("routes", MOST_ROUTES), |pen, _, it: &LaneFollower, _| {
        let Some(place) = it.place() else { return };
        [place.lane].into_iter().chain(it.route()).for_each(|lane| trace(pen, &graph[lane]));
        let verb = if it.is_waiting() { "waits" } else { "walks" };
        pen.note(format_args!("{verb} on lane {}", place.lane.index()));
    });
    for_each_wanted(world, draw, ("routes", MOST_ROUTES), |pen, _, it: &Vehicle, _| {
        let Some(place) = it.place() else { return };
        [place.lane].into_iter().chain(it.goal()).for_each(|lane| trace(pen, &graph[lane]));
        pen.note(format_args!("drives on lane {}", place.lane.index()));
    });
}
