//! Each viewer, and which way it looks.

use glam::Vec2;
use mass::{DebugDraw, World};

use crate::Viewers;

/// How far out the edges of a view are drawn, in metres.
const REACH: f32 = 40.0;
const DIRECTIONS: usize = 180;

pub(super) fn paint(world: &World, draw: DebugDraw<'_>) {
    for (id, viewer) in world.subsystem::<Viewers>().into_iter().flat_map(Viewers::iter) {
        let Some(pen) = draw.pen("viewers") else { return };
        let at = viewer.position.truncate();
        pen.circle(at, 1.0).text(at, format_args!("viewer {id}"));
        if viewer.frustum.is_none() {
            continue;
        }
        let rim = |nth: usize| {
            let (sin, cos) = libm::sincosf(nth as f32 / DIRECTIONS as f32 * std::f32::consts::TAU);
            let point = at + Vec2::new(cos, sin) * REACH;
            (point, viewer.sees(point.extend(0.0), 0.0))
        };
        for nth in 0..DIRECTIONS {
            match (rim(nth), rim(nth + 1)) {
                ((from, true), (to, true)) => pen.line(from, to),
                ((edge, true), _) | (_, (edge, true)) => pen.line(at, edge),
                _ => pen,
            };
        }
    }
}
