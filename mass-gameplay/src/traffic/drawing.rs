//! A vehicle's lane and the lane that it drives to, and what anyone waits for, as debug shapes.

use glam::Vec2;
use mass::{DebugDraw, DebugPen, Entity, World};

use super::Vehicle;
use super::waiting::STANDING;
use crate::debug_draw::for_each_wanted;
use crate::zone_graph::paint_lane;
use crate::{LaneFollower, Transform, WaitReason, ZoneGraph};

const MOST_ROUTES: usize = 200;

pub(super) fn paint_routes(world: &World, draw: DebugDraw<'_>) {
    let Some(graph) = world.subsystem::<ZoneGraph>() else { return };
    for_each_wanted(world, draw, ("routes", MOST_ROUTES), |pen, _, it: &Vehicle, _| {
        let Some(place) = it.place() else { return };
        [place.lane].into_iter().chain(it.goal()).for_each(|lane| paint_lane(pen, &graph[lane]));
        let verb = if it.speed() < STANDING { "stands" } else { "drives" };
        pen.note(format_args!("{verb} on lane {}", place.lane.index()));
    });
}

pub(super) fn paint_waits(world: &World, draw: DebugDraw<'_>) {
    let Some(graph) = world.subsystem::<ZoneGraph>() else { return };
    let paint = |pen: DebugPen<'_>, at: Vec2, entity: Entity| {
        let Some(reason) = WaitReason::of(world, entity) else { return };
        let cause = match reason {
            WaitReason::Light(lane) | WaitReason::LaneFull(lane) => Some(graph[lane].start()),
            WaitReason::Behind(other)
            | WaitReason::GivesWay(Some(other))
            | WaitReason::Obstacle(other) => world.get::<Transform>(other).copied(),
            _ => None,
        };
        cause.map_or(pen, |it| pen.arrow(at, it.position.truncate())).note(reason);
    };
    let wanted = ("waits", MOST_ROUTES);
    for_each_wanted::<Vehicle>(world, draw, wanted, |pen, at, _, it| paint(pen, at, it.id()));
    for_each_wanted::<LaneFollower>(world, draw, wanted, |pen, at, _, it| paint(pen, at, it.id()));
}
