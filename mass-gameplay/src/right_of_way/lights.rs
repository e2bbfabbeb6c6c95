//! What each light shows now, and for how long.

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use crate::{Lane, Light, LightProgram};

/// Later than any run ends. JSON has no infinity.
const NEVER: f64 = 1e18;

/// The state of one light. The times are on the simulated clock.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Lamp {
    pub light: Light,
    /// When it last opened.
    pub opened: f64,
    /// When it is next yellow or red, or since when it has been.
    pub closes: f64,
    /// When it is next red; in the past if it is.
    pub reddens: f64,
    /// The start and the end of the time for which it is open now, or will be next.
    pub window: (f64, f64),
}

/// The lights of the [`Intersection`](crate::Intersection)s. A controller without one is off.
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct TrafficLights {
    /// The state of each light, by program. The list of a program without a controller is empty.
    pub(super) lamps: Vec<Vec<Lamp>>,
}

impl TrafficLights {
    /// What the light at the start of the lane shows; [`Light::Off`] if it has none.
    pub fn at(&self, lane: &Lane) -> Light {
        self.lamp(lane).map_or(Light::Off, |lamp| lamp.light)
    }

    #[inline]
    pub(crate) fn lamp(&self, lane: &Lane) -> Option<&Lamp> {
        let link = lane.light()?;
        self.lamps.get(link.program as usize)?.get(link.light as usize)
    }

    /// Shows that phase, which ends at `end`.
    pub(super) fn show(&mut self, number: usize, program: &LightProgram, phase: usize, end: f64) {
        let phases = &program.phases;
        let start = end - f64::from(phases[phase].seconds);
        let lamps = &mut self.lamps[number];
        let dark = Lamp {
            light: Light::Red,
            opened: start,
            closes: start,
            reddens: start,
            window: (start, start),
        };
        lamps.resize(phases[phase].lights.len(), dark);
        for (nth, lamp) in lamps.iter_mut().enumerate() {
            let after = |from: f64, wanted: fn(Light) -> bool| {
                let mut time = start;
                for phase in phases[phase..].iter().chain(&phases[..=phase]) {
                    if time >= from && wanted(phase.lights[nth]) {
                        return time;
                    }
                    time += f64::from(phase.seconds);
                }
                NEVER
            };
            let next = |wanted| after(start, wanted);
            let opens = next(Light::is_open);
            let stays_closed = !lamp.light.is_open() && !phases[phase].lights[nth].is_open();
            *lamp = Lamp {
                light: phases[phase].lights[nth],
                opened: if lamp.light.is_open() { lamp.opened } else { start },
                closes: if stays_closed { lamp.closes } else { next(|light| !light.is_open()) },
                window: (opens, after(opens, |light| !light.is_open())),
                reddens: next(|light| light == Light::Red),
            };
        }
    }
}
