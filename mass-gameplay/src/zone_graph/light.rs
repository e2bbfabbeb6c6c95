//! The programs of traffic lights, as a network describes them.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::LaneId;

/// What one light shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Light {
    /// Nothing: right of way alone decides.
    #[default]
    Off,
    /// Go.
    Green,
    /// Go, after those who have [`Green`](Self::Green).
    Yield,
    /// Stop if you can.
    Yellow,
    /// Stop.
    Red,
}

impl Light {
    /// Whether it lets anyone start across.
    #[inline]
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Yellow | Self::Red)
    }
}

/// The light that guards the start of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LightLink {
    /// A position in [`ZoneGraph::light_programs`](crate::ZoneGraph::light_programs).
    pub program: u32,
    /// A position in the [`lights`](LightPhase::lights) of each phase.
    pub light: u32,
}

/// One step of a [`LightProgram`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightPhase {
    /// How long it lasts, unless vehicles prolong it.
    pub seconds: f32,
    /// How long it lasts while vehicles keep coming to its open lights. In a fixed program that is
    /// the same.
    pub longest: f32,
    /// What each light shows.
    pub lights: Vec<Light>,
}

impl LightPhase {
    pub(super) fn fixed(seconds: f32, lights: Vec<Light>) -> Self {
        Self { seconds, longest: seconds, lights }
    }
}

/// The cycle of one controller.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightProgram {
    /// The controller's id, or its polygon's name.
    pub name: String,
    /// The middle of its stop lines.
    pub position: Vec2,
    /// The second of the simulated clock at which a cycle begins.
    pub offset: f32,
    /// At least one, each with the same number of lights.
    pub phases: Vec<LightPhase>,
    /// The lanes that its lights guard.
    pub(crate) lanes: Vec<LaneId>,
}

impl LightProgram {
    pub(super) fn new(name: String, offset: f32, phases: Vec<LightPhase>) -> Self {
        Self { name, position: Vec2::ZERO, offset, phases, lanes: Vec::new() }
    }

    /// Whether vehicles can prolong a phase. Then only its [`Intersection`](crate::Intersection)
    /// knows the present one.
    pub(crate) fn is_actuated(&self) -> bool {
        self.phases.iter().any(|phase| phase.longest > phase.seconds)
    }

    /// The seconds of all phases together, if none is prolonged.
    pub fn cycle(&self) -> f64 {
        self.phases.iter().map(|phase| f64::from(phase.seconds)).sum()
    }

    /// The phase at that second of the simulated clock, and the seconds that are left of it.
    pub fn phase_at(&self, seconds: f64) -> (usize, f64) {
        let mut left = -(seconds - f64::from(self.offset)).rem_euclid(self.cycle());
        for (nth, phase) in self.phases.iter().enumerate() {
            left += f64::from(phase.seconds);
            if left > 0.0 {
                return (nth, left);
            }
        }
        (self.phases.len() - 1, 0.0)
    }

    /// The share of the cycle in which that light is open.
    pub(crate) fn open_share(&self, light: u32) -> f32 {
        let open = self.phases.iter().filter(|phase| phase.lights[light as usize].is_open());
        open.map(|phase| phase.seconds).sum::<f32>() / self.cycle() as f32
    }
}
