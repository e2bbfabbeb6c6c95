//! Simulation LOD: which chunks are simulated in a frame, and by how much time.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::clock::{Cadence, Timestamp};
use super::{Lod, LodAssignment, LodTicking, SimulationLod};
use crate::setters::setters;
use crate::{EntityTrait, TemplateBuilder};

/// The longest interval between ticks, in seconds. It is far within what a [`Timestamp`] can tell
/// apart.
const LONGEST_INTERVAL: f32 = 60.0;

/// The trait `tick_rates`, which changes what simulation LOD does at High, Medium, Low and Off.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct TickRatesTrait {
    /// The seconds between ticks, at most 60. At 0, every frame is one.
    pub intervals: [f32; 4],
    /// Whether agents avoid each other.
    pub avoidance: [bool; 4],
}

setters!(TickRatesTrait { intervals: [f32; 4], avoidance: [bool; 4] });

impl Default for TickRatesTrait {
    fn default() -> Self {
        Self { intervals: [0.0, 0.05, 0.2, 0.5], avoidance: [true, true, false, false] }
    }
}

impl EntityTrait for TickRatesTrait {
    const NAME: &str = "tick_rates";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let sound = self.intervals.iter().all(|it| (0.0..=LONGEST_INTERVAL).contains(it));
        let rule =
            format!("must be from 0 to {LONGEST_INTERVAL} seconds, not {:?}", self.intervals);
        template.check().that(sound, "intervals", rule);
        template.add(*self).require::<Lod<SimulationLod>>();
    }
}

/// Whether a chunk is simulated in this frame. Take it as an `Option`: entities without simulation
/// LOD lack it, and are simulated in every frame.
#[derive(ChunkFragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TickGate {
    cadence: Cadence,
    due: bool,
    avoids: bool,
}

impl TickGate {
    /// Whether the chunk is to be simulated in this frame, each entity by its [`TickTime`].
    #[inline]
    pub fn is_due(&self) -> bool {
        self.due
    }

    /// Whether the chunk's level has avoidance.
    #[inline]
    pub fn avoids(&self) -> bool {
        self.avoids
    }
}

/// An entity's own time step, for the frames in which its [`TickGate`] is due.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TickTime {
    last: Timestamp,
    dt: f32,
}

impl TickTime {
    /// The seconds since the entity was last simulated, or spawned.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.dt
    }
}

pub(super) fn build(template: &mut TemplateBuilder<'_>) {
    template.ensure::<TickRatesTrait>().ensure::<TickGate>().ensure::<TickTime>();
    template.processor::<start_tick_times>().processor::<open_tick_gates>();
    template.processor::<measure_tick_times>();
}

#[observer(manual, add = TickTime)]
fn start_tick_times(ticks: &mut [TickTime], time: &Time) {
    ticks.fill(TickTime { last: Timestamp::now(time), dt: 0.0 });
}

/// This runs after a flush, so that all entities of a chunk have one level, and stay there for the
/// frame.
#[processor(manual, group = LodTicking, after_flush = LodAssignment)]
fn open_tick_gates(
    mut chunks: Query<(&[Lod<SimulationLod>], &mut TickGate, &TickRatesTrait)>,
    time: &Time,
) {
    let mut ordinal = 0;
    chunks.for_each(|(lods, gate, rates)| {
        let level = lods.first().map_or(0, |lod| lod.level as usize);
        gate.due = gate.cadence.take_turn(time, rates.intervals[level], ordinal);
        gate.avoids = rates.avoidance[level];
        ordinal += 1;
    });
}

struct Due;

impl ChunkFilter for Due {
    type Of = TickGate;

    fn accepts(gate: &TickGate) -> bool {
        gate.due
    }
}

#[processor(manual, parallel, group = LodTicking, after = open_tick_gates)]
fn measure_tick_times(ticks: &mut [TickTime], time: &Time, _: Where<Due>) {
    let advance = Timestamp::advancer(time);
    ticks.iter_mut().for_each(|tick| tick.dt = advance(&mut tick.last));
}
