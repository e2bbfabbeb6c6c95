//! What avoidance adds to the forces, which only its own processor can know.

use glam::Vec2;
use mass::{DebugDraw, Entity};

use crate::{Force, Transform};

const CATEGORY: &str = "avoidance forces";

/// An arrow shows the change of velocity over this many seconds.
const SECONDS: f32 = 0.5;

/// A chunk's forces as they were before avoidance, if anyone wants the difference.
pub(super) struct ForceSketch<'a> {
    draw: DebugDraw<'a>,
    entities: &'a [Entity],
    before: Vec<Force>,
}

impl<'a> ForceSketch<'a> {
    #[inline]
    pub fn begin(draw: DebugDraw<'a>, entities: &'a [Entity], forces: &[Force]) -> Self {
        let wanted =
            draw.is_for_all(CATEGORY) || draw.followed().iter().any(|it| entities.contains(it));
        Self { draw, entities, before: if wanted { forces.to_vec() } else { Vec::new() } }
    }

    #[inline]
    pub fn finish(self, transforms: &[Transform], forces: &[Force]) {
        for (row, before) in self.before.iter().enumerate() {
            let (at, added) = (transforms[row].position.truncate(), forces[row].0 - before.0);
            if added != Vec2::ZERO
                && let Some(pen) = self.draw.pen_for(CATEGORY, self.entities[row])
            {
                pen.arrow(at, at + added * SECONDS);
            }
        }
    }
}
