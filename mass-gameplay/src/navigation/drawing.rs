//! The way that an agent has yet to go, as debug shapes.

use glam::Vec2;
use mass::{DebugDraw, DebugPen, World};

use super::NavGrid;
use super::flows::{FlowFields, FlowFollower, leg};
use super::route::NavRoute;
use super::trip::Trip;
use crate::debug_draw::for_each_wanted;
use crate::{NavGoal, NavStatus};

const MOST_AGENTS: usize = 200;
const MOST_POINTS: usize = 2000;

pub(super) fn paint_routes(world: &World, draw: DebugDraw<'_>) {
    let Some(grid) = world.subsystem::<NavGrid>() else { return };
    for_each_wanted(world, draw, ("routes", MOST_AGENTS), |pen, at, goal: &NavGoal, agent| {
        let Some(end) = goal.point() else { return };
        pen.circle(end, 0.5).note(format_args!("{:?} ({:.1}, {:.1})", goal.status, end.x, end.y));
        if goal.status != NavStatus::Walking {
            return;
        }
        if let Some(route) = agent.get::<NavRoute>() {
            join(pen, at, route.cells_ahead().map(|cell| grid.centre(cell)));
        } else if let (Some(follower), Some(fields)) =
            (agent.get::<FlowFollower>(), world.subsystem::<FlowFields>())
        {
            let goal_cell = grid.cell_at(end);
            let flows = fields.flows(grid, goal_cell, follower.avoid_jams);
            let onward = |&position: &Vec2| {
                let cell = grid.cell_at(position);
                let (slot, _) = grid.ends(cell, goal_cell).ok().filter(|_| position != end)?;
                let trip = Trip { position, cell, slot, goal: end, goal_cell, radius: 0.0 };
                Some(leg(flows, grid, &trip)?.point)
            };
            join(pen, at, std::iter::successors(onward(&at), onward));
        }
    });
}

/// Draws a line through the points, with one stroke for those that lie nearly straight.
fn join(pen: DebugPen<'_>, start: Vec2, points: impl Iterator<Item = Vec2>) {
    let (mut from, mut to) = (start, start);
    for point in points.take(MOST_POINTS) {
        if to != from && (to - from).normalize().dot((point - to).normalize_or_zero()) < 0.995 {
            pen.line(from, to);
            from = to;
        }
        to = point;
    }
    pen.arrow(from, to);
}
