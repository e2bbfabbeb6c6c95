//! A vehicle's body, its lane and the lane that it drives to, and what anyone waits for, as debug shapes.

use glam::Vec2;
use mass::{DebugDraw, DebugPen, Entity, EntityRef, World};

use super::waiting::STANDING;
use super::{Trailer, Vehicle, VehicleBody};
use crate::debug_draw::for_each_wanted;
use crate::zone_graph::paint_lane;
use crate::{LaneFollower, Transform, WaitReason, ZoneGraph};

const MOST_BODIES: usize = 2000;
const MOST_ROUTES: usize = 200;

pub(super) fn paint_bodies(world: &World, draw: DebugDraw<'_>) {
    let outline = |pen: DebugPen<'_>, it: EntityRef<'_>| {
        let Some((at, body)) = it.get::<Transform>().zip(it.get::<VehicleBody>()) else { return };
        let (ahead, left) = (at.forward * body.length / 2.0, at.forward.perp() * body.width / 2.0);
        let corners = [ahead + left, left - ahead, -ahead - left, ahead - left, ahead + left];
        let corners = corners.map(|it| at.position.truncate() + it);
        corners.array_windows().for_each(|&[from, to]| _ = pen.line(from, to));
    };
    let wanted = ("bodies", MOST_BODIES);
    for_each_wanted::<Vehicle>(world, draw, wanted, |pen, _, _, it| outline(pen, it));
    for_each_wanted::<Trailer>(world, draw, wanted, |pen, _, _, it| outline(pen, it));
}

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
