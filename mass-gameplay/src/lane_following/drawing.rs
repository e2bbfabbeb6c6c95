//! The lanes that a follower will take, as debug shapes.

use mass::{DebugDraw, World};

use super::LaneFollower;
use crate::ZoneGraph;
use crate::debug_draw::for_each_wanted;
use crate::zone_graph::paint_lane;

const MOST_ROUTES: usize = 200;

pub(super) fn paint_routes(world: &World, draw: DebugDraw<'_>) {
    let Some(graph) = world.subsystem::<ZoneGraph>() else { return };
    for_each_wanted(world, draw, ("routes", MOST_ROUTES), |pen, _, it: &LaneFollower, _| {
        let Some(place) = it.place() else { return };
        [place.lane].into_iter().chain(it.route()).for_each(|lane| paint_lane(pen, &graph[lane]));
        let verb = if it.is_waiting() { "waits" } else { "walks" };
        pen.note(format_args!("{verb} on lane {}", place.lane.index()));
    });
}
