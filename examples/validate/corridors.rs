//! People who all walk the same way.

use anyhow::Result;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{PreferredSpeed, Radius, Velocity};

use crate::stage::{DT, Setup, Stage};

/// The two walls of a corridor along x.
pub fn corridor(from: f32, to: f32, width: f32) -> [Vec<Vec2>; 2] {
    [0.0, width].map(|y| vec![vec2(from, y), vec2(to, y)])
}

/// The seconds that one person at 1.33 m/s takes for 40 m.
pub fn alone(setup: Setup) -> Result<f32> {
    let mut stage = Stage::new(setup, &corridor(0.0, 40.0, 2.0))?;
    stage.scatter(1, vec2(-0.2, 0.0), vec2(0.2, 2.0))?;
    stage.set(stage.people[0].entity, PreferredSpeed(1.33));
    while stage.people[0].at.x < 40.0 && stage.seconds() < 100.0 {
        stage.lead(|_| Some(vec2(41.0, 1.0)))?;
    }
    Ok(stage.seconds())
}

pub struct Corner {
    pub arrived: usize,
    pub wall_crossings: usize,
}

/// 20 people go round a left corner.
pub fn corner(setup: Setup) -> Result<Corner> {
    let inner = vec![vec2(0.0, 2.0), vec2(10.0, 2.0), vec2(10.0, 12.0)];
    let outer = vec![vec2(0.0, 2.0), vec2(0.0, 0.0), vec2(12.0, 0.0), vec2(12.0, 12.0)];
    let mut stage = Stage::new(setup, &[inner, outer])?;
    stage.scatter(20, Vec2::ZERO, vec2(6.0, 2.0))?;
    while !stage.people.is_empty() && stage.seconds() < 100.0 {
        stage.lead(|person| match person.at {
            Vec2 { y: 12.0.., .. } => None,
            Vec2 { x: ..10.2, .. } => Some(vec2(11.0, 1.5)),
            Vec2 { x, .. } => Some(vec2(x.clamp(10.5, 11.5), 13.0)),
        })?;
    }
    Ok(Corner { arrived: 20 - stage.people.len(), wall_crossings: stage.wall_crossings })
}

/// The mean forward speed in a corridor 4 m wide whose ends are joined, after 10 s to settle.
pub fn periodic(setup: Setup, density: f32, length: f32, seconds: f32) -> Result<f32> {
    let mut stage = Stage::new(setup, &corridor(-length, 2.0 * length, 4.0))?;
    let count = (density * 4.0 * length).round() as usize;
    stage.scatter(count, Vec2::ZERO, vec2(length, 4.0))?;
    // Each person has a copy beyond the further end, which those near that end avoid.
    let ghosts = Spawn::of("ghost").many(stage.sim.world_mut(), count)?;
    let (settling, measured) = ((10.0 / DT).round() as usize, (seconds / DT).round() as usize);
    let mut metres = 0.0;
    for frame in 0..settling + measured {
        for (index, &ghost) in ghosts.iter().enumerate() {
            let person = &mut stage.people[index];
            person.at.x = person.at.x.rem_euclid(length);
            let (entity, at) = (person.entity, person.at.extend(0.0));
            let shift = if at.x < length / 2.0 { length } else { -length };
            stage.set(entity, Transform { position: at, ..stage.get(entity) });
            stage.set(ghost, Transform::at(at + Vec3::X * shift));
            stage.set(ghost, stage.get::<Velocity>(entity));
            stage.set(ghost, stage.get::<Radius>(entity));
        }
        let sum = |stage: &Stage| stage.people.iter().map(|it| f64::from(it.at.x)).sum::<f64>();
        let before = sum(&stage);
        stage.lead(|person| Some(person.at + 10.0 * Vec2::X))?;
        if frame >= settling {
            metres += sum(&stage) - before;
        }
    }
    Ok(metres as f32 / count as f32 / seconds)
}
