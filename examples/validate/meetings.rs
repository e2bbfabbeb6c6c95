//! People who are in each other's way.

use anyhow::{Result, ensure};
use mass_gameplay::MoveTarget;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;

use crate::corridors::corridor;
use crate::measured::BRISK;
use crate::stage::{Person, Setup, Stage, flow};

/// A scene is given up after this many seconds.
const PATIENCE: f32 = 400.0;

pub struct Meeting {
    /// The most that anyone took, in their own free walking times. Infinite unless all arrived.
    pub delay: f32,
    /// The share of the frames of those on their way with an overlap of over a fifth of a radius.
    pub overlap_percent: f32,
}

/// Runs frames until nobody has `metres` left to walk, which is `None` for one who has arrived.
fn meet(
    stage: &mut Stage,
    metres: impl Fn(&Stage, &Person) -> Option<f32>,
    frame: impl Fn(&mut Stage) -> Result<()>,
) -> Result<Meeting> {
    let (mut delay, mut frames, mut overlaps) = (0.0_f32, 0_u32, 0_u32);
    loop {
        let before = frames;
        for person in &stage.people {
            if let Some(metres) = metres(stage, person) {
                delay = delay.max(stage.seconds() * person.speed / metres);
                frames += 1;
                overlaps += u32::from(stage.is_overlapped(person));
            }
        }
        if frames == before || stage.seconds() > PATIENCE {
            ensure!(stage.wall_crossings == 0, "someone crossed a wall");
            let delay = if frames == before { delay } else { f32::INFINITY };
            return Ok(Meeting { delay, overlap_percent: 100.0 * overlaps as f32 / frames as f32 });
        }
        frame(stage)?;
    }
}

/// People stand on a circle, and walk to the opposite point.
pub fn circle(setup: Setup, count: usize, radius: f32) -> Result<Meeting> {
    let mut stage = Stage::new(setup, &[])?;
    for index in 0..count {
        let at = Transform::default().turned(360.0 * index as f32 / count as f32).forward * radius;
        let person = stage.add(at)?;
        stage.set(person, MoveTarget::to(-at));
    }
    let moving =
        |stage: &Stage, person: &Person| stage.get::<MoveTarget>(person.entity).is_moving();
    meet(&mut stage, |stage, person| moving(stage, person).then_some(2.0 * radius), Stage::tick)
}

/// Two groups at 1 to the square metre, 10 m apart, walk to the far ends of a corridor 4 m wide.
pub fn streams(setup: Setup, each: usize) -> Result<Meeting> {
    let end = 5.0 + each as f32 / 4.0;
    let mut stage = Stage::new(setup, &corridor(-2.0 * end, 2.0 * end, 4.0))?;
    stage.scatter(each, vec2(-end, 0.0), vec2(-5.0, 4.0))?;
    stage.scatter(each, vec2(5.0, 0.0), vec2(end, 4.0))?;
    let way = |person: &Person| {
        let ahead = -person.start.x.signum();
        (person.at.x * ahead < end).then(|| person.at + Vec2::X * ahead)
    };
    let metres = |_: &Stage, person: &Person| way(person).map(|_| end + person.start.x.abs());
    meet(&mut stage, metres, |stage| stage.lead(way))
}

/// Two packed groups meet in a corridor 3.6 m wide. It returns how many a second pass its middle, which is zero
/// if they jam.
pub fn counterflow(setup: Setup, each: usize) -> Result<f32> {
    let end = 5.0 + each as f32 / (3.6 * 1.8);
    let mut stage = Stage::new(setup, &corridor(-2.0 * end, 2.0 * end, 3.6))?;
    stage.scatter(each, vec2(-end, 0.0), vec2(-5.0, 3.6))?;
    stage.scatter(each, vec2(5.0, 0.0), vec2(end, 3.6))?;
    stage.hurry(BRISK);
    let (ahead, mut times) = (|person: &Person| -person.start.x.signum(), Vec::new());
    while !stage.people.is_empty() && stage.seconds() < PATIENCE {
        stage.lead(|it| (it.at.x * ahead(it) < end).then(|| it.at + Vec2::X * ahead(it)))?;
        let before = stage.people.iter().filter(|it| it.at.x * ahead(it) < 0.0).count();
        times.resize(times.len().max(2 * each - before), stage.seconds());
    }
    Ok(if stage.people.is_empty() { flow(&times) } else { 0.0 })
}
