//! How much time passes for the entities of a chunk in this frame.

use mass::prelude::*;

use crate::{TickGate, TickTime};

/// The time steps of a chunk's entities: the frame's, or with simulation LOD each entity's own. A
/// processor that uses it serves entities with and without that trait.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{LevelOfDetail, Pace, TickGate, TickTime};
///
/// #[derive(Fragment)]
/// struct Age(f32);
///
/// #[processor(parallel, after = LevelOfDetail)]
/// fn age(ages: &mut [Age], gate: Option<&TickGate>, ticks: Option<&[TickTime]>, time: &Time) {
///     let Some(pace) = Pace::of(gate, ticks, time) else { return };
///     for (row, age) in ages.iter_mut().enumerate() {
///         age.0 += pace.dt(row);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pace<'a> {
    frame: f32,
    own: &'a [TickTime],
}

impl<'a> Pace<'a> {
    /// From a chunk's gate and its column of tick times; `None` if the chunk is not due in this frame.
    #[inline(always)]
    pub fn of(gate: Option<&TickGate>, own: Option<&'a [TickTime]>, time: &Time) -> Option<Self> {
        let pace = Self { frame: time.dt(), own: own.unwrap_or_default() };
        gate.is_none_or(TickGate::is_due).then_some(pace)
    }

    /// The seconds to simulate for the entity in that row of the chunk.
    #[inline(always)]
    pub fn dt(self, row: usize) -> f32 {
        self.own.get(row).map_or(self.frame, TickTime::dt)
    }

    /// The most seconds of any row.
    pub(crate) fn longest(self) -> f32 {
        self.own.iter().map(TickTime::dt).fold(self.frame, f32::max)
    }
}
