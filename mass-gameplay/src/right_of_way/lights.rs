//! What each light shows now, and for how long.

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use crate::{Lane, Light, LightLink, LightProgram};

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
    /// Whether the game has set it, so that no driver could see it coming.
    #[serde(skip)]
    pub is_set: bool,
}

impl Lamp {
    /// One that shows that light until the game says otherwise.
    fn set_to(light: Light) -> &'static Self {
        const fn lamp(light: Light, closes: f64) -> Lamp {
            let window = (NEVER - closes, NEVER);
            Lamp { light, opened: -NEVER, closes, reddens: closes, window, is_set: true }
        }
        match light {
            Light::Off => &const { lamp(Light::Off, NEVER) },
            Light::Green => &const { lamp(Light::Green, NEVER) },
            Light::Yield => &const { lamp(Light::Yield, NEVER) },
            Light::Yellow => &const { lamp(Light::Yellow, 0.0) },
            Light::Red => &const { lamp(Light::Red, 0.0) },
        }
    }
}

/// The lights of the [`Intersection`](crate::Intersection)s. A controller without one is off.
///
/// An actuated [`LightPhase`](crate::LightPhase) responds to traffic. It lasts at least `seconds`
/// and at most `longest`. Within those limits, it ends 2 s after the approaching vehicles reach its
/// green lights. No phase is skipped.
///
/// `TrafficLights::set(link, Some(Light::Red))` holds a light at red until you set `None`. Each
/// turn has a light of its own, which `at(lane)` reads. `link` identifies it; get it from
/// `lane.light()` of a lane across the junction. A driver who cannot stop in comfort for that red
/// drives on.
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct TrafficLights {
    /// The state of each light, by program. The list of a program without a controller is empty.
    pub(super) lamps: Vec<Vec<Lamp>>,
    /// What the game has set, sorted by program and light.
    #[serde(default)]
    set: Vec<((u32, u32), Light)>,
}

impl TrafficLights {
    /// What the light at the start of the lane shows; [`Light::Off`] if it has none.
    pub fn at(&self, lane: &Lane) -> Light {
        self.lamp(lane).map_or(Light::Off, |lamp| lamp.light)
    }

    /// Makes a [lane's light](Lane::light) show that, whatever its program says, until it is set
    /// to `None`. A driver who is too near to stop for a sudden red drives on. Vehicles keep apart
    /// even if all lights are green.
    pub fn set(&mut self, link: LightLink, light: Option<Light>) {
        let key = (link.program, link.light);
        let first = self.set.partition_point(|it| it.0 < key);
        let end = self.set.partition_point(|it| it.0 <= key);
        self.set.splice(first..end, light.map(|light| (key, light)));
    }

    #[inline]
    pub(crate) fn lamp(&self, lane: &Lane) -> Option<&Lamp> {
        let link = lane.light()?;
        if let Ok(nth) = self.set.binary_search_by_key(&(link.program, link.light), |it| it.0) {
            return Some(Lamp::set_to(self.set[nth].1));
        }
        self.lamps.get(link.program as usize)?.get(link.light as usize)
    }

    /// Moves the end of the phase that is shown, and all that is foreseen after it.
    pub(super) fn prolong(&mut self, number: usize, from: f64, end: f64) {
        for lamp in &mut self.lamps[number] {
            let (window, closes, reddens) = (&mut lamp.window, &mut lamp.closes, &mut lamp.reddens);
            for time in [&mut window.0, &mut window.1, closes, reddens] {
                // The times are sums of seconds, and may be a rounding short of the phase's end.
                *time += if *time > from - 1e-4 { end - from } else { 0.0 };
            }
        }
    }

    /// Shows that phase, which ends at `end`. Those after it are foreseen with their least time.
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
            is_set: false,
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
                is_set: false,
            };
        }
    }
}
