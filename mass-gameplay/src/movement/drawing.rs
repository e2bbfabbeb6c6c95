//! An agent's body, its velocity and its move target.

use mass::{DebugDraw, World};

use crate::debug_draw::for_each_wanted;
use crate::{MoveTarget, Radius, Velocity};

/// More than these could not be told apart on a screen.
const MOST: usize = 10_000;

pub(super) fn paint(world: &World, draw: DebugDraw<'_>) {
    for_each_wanted(world, draw, ("bodies", MOST), |pen, at, &Radius(radius), _| {
        pen.circle(at, radius);
    });
    for_each_wanted(world, draw, ("velocities", MOST), |pen, at, &Velocity(velocity), _| {
        pen.arrow(at, at + velocity);
    });
    for_each_wanted(world, draw, ("move targets", MOST), |pen, at, target: &MoveTarget, _| {
        pen.line(at, target.goal).circle(target.goal, 0.1);
        pen.note(format_args!("{:?}", target.action));
    });
}
