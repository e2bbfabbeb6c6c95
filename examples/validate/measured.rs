//! Experiments of the Forschungszentrum Jülich. Each flow is that of the middle 80% of the people, worked out
//! from the published trajectories. docs/background/validation.md names the sources.

use crate::rooms::Doorway;

/// The people of the experiments of 2009 walked at 1.55 m/s when they were free; the default is 1.34.
pub const BRISK: f32 = 1.55 / 1.34;

/// A crowd that goes through one opening.
pub struct Experiment {
    pub name: &'static str,
    pub people: usize,
    /// The width of the ground before the opening, and the people to its square metre at the start.
    pub room: f32,
    pub density: f32,
    pub door: Doorway,
    pub pace: f32,
    /// People a second.
    pub flow: f32,
}

const fn corridor(
    name: &'static str,
    people: usize,
    room: f32,
    exit: f32,
    flow: f32,
) -> Experiment {
    Experiment {
        name,
        people,
        room,
        density: 2.0,
        door: Doorway::new(exit, 0.1),
        pace: BRISK,
        flow,
    }
}

/// The model was tuned on these.
pub const OPENINGS: [Experiment; 4] = [
    Experiment {
        name: "040_c_56_h-",
        people: 75,
        room: 5.6,
        density: 2.0,
        door: Doorway { width: 0.5, depth: 1.1, bevel: 0.15 },
        pace: 1.0,
        flow: 1.15,
    },
    corridor("uo-180-180-070", 148, 1.8, 0.7, 1.62),
    corridor("uo-180-180-120", 170, 1.8, 1.2, 2.32),
    Experiment {
        name: "AO_300",
        people: 348,
        room: 14.0,
        density: 3.0,
        door: Doorway::new(3.0, 1.06),
        pace: BRISK,
        flow: 7.14,
    },
];

/// These were kept out of all tuning. Keep it so.
pub const HELD_OUT: [Experiment; 5] = [
    corridor("uo-180-180-095", 159, 1.8, 0.95, 1.76),
    corridor("uo-240-240-130", 247, 2.4, 1.3, 2.73),
    corridor("uo-240-240-160", 276, 2.4, 1.6, 3.10),
    corridor("uo-300-300-160", 288, 3.0, 1.6, 3.19),
    corridor("uo-300-300-200", 351, 3.0, 2.0, 3.82),
];

/// In bot-360-200-200, 308 people passed each other in a corridor 3.6 m wide, at this many a second in all.
pub const COUNTERFLOW: f32 = 4.53;
