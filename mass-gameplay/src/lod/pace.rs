//! How much time passes for the entities of a chunk in this frame.

use mass::prelude::*;

use crate::{TickGate, TickTime};

/// The frame's time step, or with simulation LOD each entity's own.
#[derive(Clone, Copy)]
pub(crate) struct Pace<'a> {
    frame: f32,
    own: &'a [TickTime],
}

impl<'a> Pace<'a> {
    /// `None` for a chunk that is not due.
    #[inline(always)]
    pub fn of(gate: Option<&TickGate>, own: Option<&'a [TickTime]>, time: &Time) -> Option<Self> {
        let pace = Self { frame: time.dt(), own: own.unwrap_or_default() };
        gate.is_none_or(TickGate::is_due).then_some(pace)
    }

    #[inline(always)]
    pub fn dt(self, row: usize) -> f32 {
        self.own.get(row).map_or(self.frame, TickTime::dt)
    }
}
