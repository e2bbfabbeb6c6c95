//! What has been drawn, as data.

use crate::Entity;

/// One thing that was drawn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugShape {
    /// The category of its pen.
    pub category: &'static str,
    /// The entity that it was drawn for, if any.
    pub entity: Option<Entity>,
    /// As `0xRRGGBB`; `None` leaves the choice to whoever shows it.
    pub colour: Option<u32>,
    /// The z of its floor; `None` if it belongs to every floor, or to that of its entity.
    pub height: Option<f32>,
    /// What it is, and where.
    pub figure: DebugFigure,
}

/// The geometry of a [`DebugShape`]. Points are x and y on the ground.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum DebugFigure {
    /// A straight line.
    Line { from: [f32; 2], to: [f32; 2] },
    /// A line with a head at its end.
    Arrow { from: [f32; 2], to: [f32; 2] },
    /// A box along the axes.
    Rect { min: [f32; 2], max: [f32; 2] },
    /// A circle.
    Circle { centre: [f32; 2], radius: f32 },
    /// Words at a point.
    Text { at: [f32; 2], text: String },
    /// Words about an entity, which have no place.
    Note { text: String },
}
