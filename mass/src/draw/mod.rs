//! Debug shapes: what processors and painters draw on the ground, for whoever is watching.
//!
//! Nothing here is part of the simulation's state. A world without a canvas hands out no pen, so
//! drawing code costs one branch.

mod canvas;
mod pen;
mod shape;

pub use canvas::{DebugCanvas, DebugCategory, DebugFilter};
pub use pen::{DebugDraw, DebugPen};
pub use shape::{DebugFigure, DebugShape};

use crate::World;
use crate::change::WorldCell;

/// When a painter is asked to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugLayer {
    /// What rarely changes, such as walls: drawn now and then, under the entities.
    Scenery,
    /// What moves: drawn for every picture, over the entities.
    Overlay,
}

type Painter = fn(&World, DebugDraw<'_>);

#[derive(Default)]
struct Drawing {
    canvas: Option<DebugCanvas>,
    painters: Vec<(DebugLayer, Painter)>,
}

fn canvas_of(world: WorldCell<'_>) -> Option<&DebugCanvas> {
    world.extension::<Drawing>()?.canvas.as_ref()
}

impl World {
    /// Draws from code outside the processors, on the same canvas as they do.
    pub fn debug_draw(&self) -> DebugDraw<'_> {
        DebugDraw::on(canvas_of(self.cell()))
    }

    /// Sets where processors draw from now on. With `None`, the default, they get no pen.
    pub fn set_debug_canvas(&mut self, canvas: Option<DebugCanvas>) {
        self.extension_or(|_| Drawing::default()).canvas = canvas;
    }

    /// Adds a function that draws from the state of the world. Unlike a processor it runs only when
    /// someone looks, and also while the simulation is paused.
    pub fn add_debug_painter(&mut self, layer: DebugLayer, painter: fn(&World, DebugDraw<'_>)) {
        self.extension_or(|_| Drawing::default()).painters.push((layer, painter));
    }

    /// Has the painters of one layer draw on `canvas`.
    pub fn debug_paint(&self, layer: DebugLayer, canvas: &DebugCanvas) {
        let all = self.extension::<Drawing>().into_iter().flat_map(|it| &it.painters);
        all.filter(|it| it.0 == layer).for_each(|it| it.1(self, DebugDraw::on(Some(canvas))));
    }
}
