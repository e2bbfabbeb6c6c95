//! Leaning with the slope of the mesh, the lane or the grid that an entity stands on.

use glam::{Vec2, Vec3};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::Orienting;
use crate::floors::is_another_floor;
use crate::{
    LaneId, LinkCrossing, NavGrid, NavMesh, TagFilter, TickGate, Tilt, Transform, ZoneGraph,
};

/// An entity stands on a lane whose centre line is this near, in metres.
const ON_LANE: f32 = 2.5;

#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub(super) struct Leaning {
    /// The metres over which the slope is taken.
    pub span: f32,
}

#[derive(Params)]
pub(super) struct Grounds<'a> {
    lanes: Option<&'a ZoneGraph>,
    mesh: Option<&'a NavMesh>,
    grid: Option<&'a NavGrid>,
}

#[processor(manual, parallel, phase = FrameEnd, group = Orienting)]
pub(super) fn lean_with_ground(
    tilts: &mut [Tilt],
    transforms: &[Transform],
    leaning: &Leaning,
    grounds: Grounds,
    gate: Option<&TickGate>,
    _: Without<LinkCrossing>,
) {
    if gate.is_none_or(TickGate::is_due) {
        for (tilt, at) in tilts.iter_mut().zip(transforms) {
            let Vec2 { x: ahead, y: left } = grounds.slope(at, leaning.span / 2.0);
            *tilt = Tilt::on_slope(ahead, left);
        }
    }
}

/// The rise for each metre from one point to the other; none if they are too near to tell.
fn gradient(from: Vec3, to: Vec3) -> f32 {
    let run = from.truncate().distance(to.truncate());
    if run > 0.01 { (to.z - from.z) / run } else { 0.0 }
}

impl Grounds<'_> {
    /// The rise for each metre ahead and to the left, between points `reach` metres to either side.
    #[inline(never)]
    fn slope(&self, at: &Transform, reach: f32) -> Vec2 {
        let across = |ground: &dyn Fn(Vec2) -> Option<Vec3>| {
            let along = |axis: Vec2| Some(gradient(ground(axis * -reach)?, ground(axis * reach)?));
            Some(Vec2::new(along(at.forward)?, along(at.forward.perp())?))
        };
        let point = at.position.truncate();
        let on_mesh = || across(&|offset| Some(self.mesh?.ray(at.position, point + offset)?.end));
        let on_grid = || {
            // A point inside a wall has no ground, so the entity's own place stands for it.
            let ground = |point: Vec2| Some(point.extend(self.grid?.height_at(point)?));
            across(&|offset| ground(point + offset).or_else(|| ground(point)))
        };
        let on_lane = self.lanes.and_then(|graph| lane_slope(graph, at, reach));
        on_lane.or_else(on_mesh).or_else(on_grid).unwrap_or_default()
    }
}

fn lane_slope(graph: &ZoneGraph, at: &Transform, reach: f32) -> Option<Vec2> {
    let place = graph
        .has_slopes
        .then(|| graph.nearest_from(at.position, ON_LANE, TagFilter::default()))??;
    let lane = &graph[place.lane];
    let here = lane.at(place.along);
    // Past either end of its lane, a wheel is on the lane before or after it.
    let (back, front) = (place.along - reach, place.along + reach);
    let first = |lanes: &[LaneId]| lanes.first().map(|&id| &graph[id]);
    let back = match first(lane.previous()).filter(|_| back < 0.0) {
        Some(previous) => previous.at(previous.length() + back),
        None => lane.at(back),
    };
    let front = match first(lane.next()).filter(|_| front > lane.length()) {
        Some(next) => next.at(front - lane.length()),
        None => lane.at(front),
    };
    let rise = here.forward * gradient(back.position, front.position);
    let slope = Vec2::new(rise.dot(at.forward), rise.dot(at.forward.perp()));
    (!is_another_floor(here.position.z - at.position.z)).then_some(slope)
}
