//! What avoidance adds to the forces, which only its own processor can know.

use glam::Vec2;
use mass::{DebugDraw, Entity};

use crate::Force;

const CATEGORY: &str = "avoidance forces";

/// An arrow shows the change of velocity over this many seconds.
const SECONDS: f32 = 0.5;

/// The forces as they were before avoidance, if anyone wants the difference.
pub(super) struct ForceSketch<'a> {
    draw: DebugDraw<'a>,
    before: Vec<(Entity, Force)>,
}

impl<'a> ForceSketch<'a> {
    pub fn new(draw: DebugDraw<'a>) -> Self {
        Self { draw, before: Vec::new() }
    }

    pub fn note(&mut self, entities: &[Entity], forces: &[Force]) {
        if self.draw.is_for_all(CATEGORY)
            || self.draw.followed().iter().any(|it| entities.contains(it))
        {
            self.before.extend(entities.iter().copied().zip(forces.iter().copied()));
        }
    }

    /// `now` gives an agent's position and its force.
    pub fn finish(self, now: impl Fn(Entity) -> Option<(Vec2, Force)>) {
        for (entity, Force(before)) in self.before {
            if let Some((at, Force(force))) = now(entity).filter(|it| it.1.0 != before)
                && let Some(pen) = self.draw.pen_for(CATEGORY, entity)
            {
                pen.arrow(at, at + (force - before) * SECONDS);
            }
        }
    }
}
