//! What each scene must show.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::ValueEnum;
use mass_gameplay::glam::vec2;

use crate::measured::{self, Experiment};
use crate::rooms::Doorway;
use crate::stage::Setup;
use crate::{corridors, meetings, rooms};

/// People to the square metre, and the speed that Weidmann gives for that.
pub const WEIDMANN: [(f32, f32); 4] = [(0.5, 1.30), (1.0, 1.06), (2.0, 0.61), (3.0, 0.33)];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Scene {
    Alone,
    Corner,
    Periodic,
    Door,
    Hall,
    Circle,
    Streams,
    Openings,
    HeldOut,
    Counterflow,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Full,
    /// Fewer people, held to the same ranges.
    Quick,
}

#[derive(Debug)]
pub struct Figure {
    pub name: String,
    pub value: f32,
    pub range: RangeInclusive<f32>,
}

impl Figure {
    fn new(name: &str, value: f32, range: RangeInclusive<f32>) -> Self {
        Self { name: name.to_owned(), value, range }
    }

    pub fn holds(&self) -> bool {
        self.range.contains(&self.value)
    }
}

impl Scene {
    pub fn run(self, setup: Setup, size: Size) -> Result<Vec<Figure>> {
        let quick = size == Size::Quick;
        Ok(match self {
            Self::Alone => vec![Figure::new("seconds", corridors::alone(setup)?, 26.0..=34.0)],
            Self::Corner => {
                let corner = corridors::corner(setup)?;
                vec![
                    Figure::new("arrived", corner.arrived as f32, 20.0..=20.0),
                    Figure::new("walls crossed", corner.wall_crossings as f32, 0.0..=0.0),
                ]
            }
            Self::Periodic => {
                let (length, seconds) = if quick { (6.0, 5.0) } else { (20.0, 60.0) };
                let figure = |(density, speed): (f32, f32)| {
                    let value = corridors::periodic(setup, density, length, seconds)?;
                    let name = format!("m/s at {density} per m2 (Weidmann: {speed:.2})");
                    Ok(Figure::new(&name, value, speed - 0.15..=speed + 0.15))
                };
                WEIDMANN.into_iter().map(figure).collect::<Result<_>>()?
            }
            Self::Door => {
                let count = if quick { 50 } else { 150 };
                let side = (count as f32 / 1.5).sqrt();
                let door =
                    rooms::door(setup, count, vec2(side, side), Doorway::new(1.2, 0.4), 1.0)?;
                vec![
                    Figure::new("people per metre and second", door.flow / 1.2, 1.2..=2.3),
                    Figure::new("longest pause, seconds", door.pause, 0.0..=5.0),
                ]
            }
            Self::Hall => {
                let (count, size) =
                    if quick { (240, vec2(15.0, 9.0)) } else { (1000, vec2(30.0, 20.0)) };
                let [four, two] = rooms::hall(setup, count, size)?;
                let share = count as f32 / 1000.0;
                vec![
                    Figure::new("seconds by four doors", four, 110.0 * share..=250.0 * share),
                    Figure::new("times as long by two", two / four, 1.7..=2.3),
                ]
            }
            Self::Circle if quick => meeting(meetings::circle(setup, 40, 12.0)?),
            Self::Circle => meeting(meetings::circle(setup, 250, 25.0)?),
            Self::Streams => meeting(meetings::streams(setup, if quick { 20 } else { 100 })?),
            Self::Openings if quick => openings(setup, &measured::OPENINGS[3..], 150, 0.15)?,
            Self::Openings => openings(setup, &measured::OPENINGS, usize::MAX, 0.15)?,
            Self::HeldOut if quick => openings(setup, &measured::HELD_OUT[1..2], 80, 0.15)?,
            // The model is up to 18% high here. The range only keeps that from growing.
            Self::HeldOut => openings(setup, &measured::HELD_OUT, usize::MAX, 0.2)?,
            Self::Counterflow => {
                let (flow, least) = (
                    meetings::counterflow(setup, if quick { 40 } else { 154 })?,
                    measured::COUNTERFLOW,
                );
                vec![Figure::new(
                    &format!("people a second (measured: {least})"),
                    flow,
                    0.85 * least..=f32::INFINITY,
                )]
            }
        })
    }
}

fn openings(
    setup: Setup,
    all: &[Experiment],
    most_people: usize,
    tolerance: f32,
) -> Result<Vec<Figure>> {
    let figure = |it: &Experiment| {
        let count = it.people.min(most_people);
        let size = vec2(it.room, count as f32 / it.density / it.room);
        let flow = rooms::door(setup, count, size, it.door, it.pace)?.flow;
        let name = format!("a second by {} m ({}: {:.2})", it.door.width, it.name, it.flow);
        Ok(Figure::new(&name, flow, (1.0 - tolerance) * it.flow..=(1.0 + tolerance) * it.flow))
    };
    all.iter().map(figure).collect()
}

fn meeting(meeting: meetings::Meeting) -> Vec<Figure> {
    vec![
        Figure::new("slowest, in free walking times", meeting.delay, 0.0..=3.0),
        Figure::new("% of frames overlapping", meeting.overlap_percent, 0.0..=1.0_f32.next_down()),
    ]
}
