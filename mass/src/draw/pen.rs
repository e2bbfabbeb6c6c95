//! The parameter that hands out pens, and the pen.

use std::fmt::Display;

use super::{DebugCanvas, DebugFigure, DebugShape};
use crate::Entity;
use crate::param::{ParamState, RunContext, state_param};

/// Hands out pens while someone is watching: a parameter, or the result of
/// [`World::debug_draw`](crate::World::debug_draw). It conflicts with nothing, and works in `parallel`.
///
/// ```
/// use mass::{DebugCanvas, DebugFilter, prelude::*};
///
/// #[derive(Fragment)]
/// struct Guard { post: [f32; 2], sight: f32 }
///
/// #[processor(parallel)]
/// fn watch(entity: Entity, guard: &Guard, draw: DebugDraw) {
///     if let Some(pen) = draw.pen_for("sight", entity) {
///         pen.circle(guard.post, guard.sight).note("all quiet");
///     }
/// }
///
/// let mut world = World::new();
/// let guards = world.spawn_batch((0..9).map(|_| Guard { post: [1.0, 2.0], sight: 5.0 }));
///
/// // A debugger does this for the entity that you select.
/// let mut filter = DebugFilter::default();
/// filter.followed.push(guards[3]);
/// let canvas = DebugCanvas::new(filter);
/// world.set_debug_canvas(Some(canvas.clone()));
///
/// world.run::<watch>(0.1)?;
/// assert_eq!(canvas.take().len(), 2);
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct DebugDraw<'a>(Option<&'a DebugCanvas>);

impl<'a> DebugDraw<'a> {
    pub(super) fn on(canvas: Option<&'a DebugCanvas>) -> Self {
        Self(canvas)
    }

    /// A pen for shapes that belong to no entity, if the category is wanted.
    #[inline]
    pub fn pen(self, category: &'static str) -> Option<DebugPen<'a>> {
        let canvas = self.0?;
        canvas.wish(category, false)?;
        Some(DebugPen {
            canvas,
            category,
            entity: None,
            followed: false,
            colour: None,
            height: None,
        })
    }

    /// A pen for the shapes of one entity, if it is followed or the category is wanted for all.
    #[inline]
    pub fn pen_for(self, category: &'static str, entity: Entity) -> Option<DebugPen<'a>> {
        let canvas = self.0?;
        let wish = canvas.wish(category, true)?;
        let followed = canvas.filter().followed.contains(&entity);
        let pen = DebugPen {
            canvas,
            category,
            entity: Some(entity),
            followed,
            colour: None,
            height: None,
        };
        (followed || wish.for_all).then_some(pen)
    }

    /// Whether [`pen_for`](Self::pen_for) gives a pen of this category for every entity. If not, a
    /// loop over those that are [`followed`](Self::followed) is enough.
    #[inline]
    pub fn is_for_all(self, category: &'static str) -> bool {
        self.0.and_then(|canvas| canvas.wish(category, true)).is_some_and(|wish| wish.for_all)
    }

    /// The few entities whose shapes are wanted in every category, such as the selected one.
    #[inline]
    pub fn followed(self) -> &'a [Entity] {
        self.0.map_or(&[], |canvas| &canvas.filter().followed)
    }
}

/// Draws shapes of one category. Points are x and y on the ground, as arrays or glam's `Vec2`.
///
/// A shape that is out of view, or not finite, is left out. Words end after 1,000 characters.
#[derive(Clone, Copy, Debug)]
pub struct DebugPen<'a> {
    canvas: &'a DebugCanvas,
    category: &'static str,
    entity: Option<Entity>,
    followed: bool,
    colour: Option<u32>,
    height: Option<f32>,
}

fn words(text: impl Display) -> String {
    text.to_string().chars().take(1000).collect()
}

impl DebugPen<'_> {
    /// The same pen in the colour `0xRRGGBB`, and not that of its category.
    #[must_use]
    pub fn colour(self, rgb: u32) -> Self {
        Self { colour: Some(rgb & 0xff_ffff), ..self }
    }

    /// The same pen for shapes at that z, so that a view of another floor leaves them out.
    #[must_use]
    pub fn height(self, z: f32) -> Self {
        Self { height: Some(z).filter(|it| it.is_finite()), ..self }
    }

    /// Whether any of the box between two corners is in view, to skip work for shapes that are not.
    #[inline]
    pub fn sees(self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> bool {
        let (a, b) = (corner.into(), opposite.into());
        let area = self.canvas.filter().area.filter(|_| !self.followed);
        (0..2).all(|axis| {
            let (a, b) = (a[axis], b[axis]);
            let meets = |[min, max]: [[f32; 2]; 2]| a.max(b) >= min[axis] && a.min(b) <= max[axis];
            a.is_finite() && b.is_finite() && area.is_none_or(meets)
        })
    }

    fn add(self, in_view: bool, figure: impl FnOnce() -> DebugFigure) -> Self {
        let Self { canvas, category, entity, followed, colour, height } = self;
        if in_view {
            canvas.add(followed, || DebugShape {
                category,
                entity,
                colour,
                height,
                figure: figure(),
            });
        }
        self
    }

    /// Draws a line.
    pub fn line(self, from: impl Into<[f32; 2]>, to: impl Into<[f32; 2]>) -> Self {
        let (from, to) = (from.into(), to.into());
        self.add(self.sees(from, to), || DebugFigure::Line { from, to })
    }

    /// Draws an arrow.
    pub fn arrow(self, from: impl Into<[f32; 2]>, to: impl Into<[f32; 2]>) -> Self {
        let (from, to) = (from.into(), to.into());
        self.add(self.sees(from, to), || DebugFigure::Arrow { from, to })
    }

    /// Draws the box between two corners.
    pub fn rect(self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        let (a, b) = (corner.into(), opposite.into());
        let (min, max) = ([a[0].min(b[0]), a[1].min(b[1])], [a[0].max(b[0]), a[1].max(b[1])]);
        self.add(self.sees(a, b), || DebugFigure::Rect { min, max })
    }

    /// Draws a circle.
    pub fn circle(self, centre: impl Into<[f32; 2]>, radius: f32) -> Self {
        let (centre, radius) = (centre.into(), radius.abs());
        let in_view = self.sees(centre.map(|it| it - radius), centre.map(|it| it + radius));
        self.add(in_view, || DebugFigure::Circle { centre, radius })
    }

    /// Writes words at a point.
    pub fn text(self, at: impl Into<[f32; 2]>, text: impl Display) -> Self {
        let at = at.into();
        self.add(self.sees(at, at), || DebugFigure::Text { at, text: words(text) })
    }

    /// Says something of the pen's entity. It is kept only if that entity is followed.
    pub fn note(self, text: impl Display) -> Self {
        self.add(self.followed, || DebugFigure::Note { text: words(text) })
    }
}

/// A clone of the world's canvas, which a processor with `&mut World` could otherwise drop.
/// Its view is the world's canvas, if it has one.
#[derive(Default)]
struct DrawState;

impl ParamState for DrawState {
    type View<'a> = Option<DebugCanvas>;

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Option<DebugCanvas> {
        run.peek(|world| super::canvas_of(world).cloned())
    }
}

state_param! {
    [] DebugDraw<'_> => DebugDraw<'a>, DrawState, |canvas| DebugDraw(canvas.as_ref()),
    name: "debug shapes", shareable: true
}
