//! When two places count as being on different floors. Every system uses this one rule.

use glam::Vec2;

/// Places that are at least this many metres above each other are on different floors.
pub(crate) const FLOOR_HEIGHT: f32 = 1.8;

/// A metre of height between two floors counts as this many on the ground, since the way there
/// leads over stairs that may be anywhere.
const CLIMB: f32 = 10.0;

#[inline]
pub(crate) fn is_another_floor(rise: f32) -> bool {
    rise.abs() >= FLOOR_HEIGHT
}

/// The square of a distance by which to rank places, with those on other floors far behind.
#[inline]
pub(crate) fn ranking_distance_squared(offset: Vec2, rise: f32) -> f32 {
    let climb = if is_another_floor(rise) { CLIMB * rise } else { 0.0 };
    offset.length_squared() + climb * climb
}
