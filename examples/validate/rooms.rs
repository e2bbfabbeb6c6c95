//! People who leave a room by its doors.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;

use crate::stage::{Setup, Stage, flow};

/// People walk on for this many metres outside, where they are still in the way of those behind.
const OUTSIDE: f32 = 3.0;

/// In metres.
#[derive(Clone, Copy)]
pub struct Doorway {
    pub width: f32,
    pub depth: f32,
    /// How much of each post's corner is cut off, on the side of the room.
    pub bevel: f32,
}

impl Doorway {
    pub const fn new(width: f32, depth: f32) -> Self {
        Self { width, depth, bevel: 0.0 }
    }
}

/// A room from the origin to `size`, with doors at these x in its south and north walls.
struct Room {
    size: Vec2,
    door: Doorway,
    south: Vec<f32>,
    north: Vec<f32>,
}

impl Room {
    /// Each long wall's y, the direction along y that leads out, and its doors.
    fn sides(&self) -> [(f32, f32, &[f32]); 2] {
        [(0.0, -1.0, &self.south), (self.size.y, 1.0, &self.north)]
    }

    fn walls(&self) -> Vec<Vec<Vec2>> {
        let mut walls =
            [0.0, self.size.x].map(|x| vec![vec2(x, 0.0), vec2(x, self.size.y)]).to_vec();
        for (y, out, doors) in self.sides() {
            let mut line = vec![vec2(0.0, y)];
            for door in doors {
                let Doorway { width, depth, bevel } = self.door;
                let post = |side: f32| {
                    let corners = [(bevel, 0.0), (0.0, bevel), (0.0, depth)];
                    corners.map(|(aside, deep)| {
                        vec2(door + side * (width / 2.0 + aside), y + out * deep)
                    })
                };
                line.extend(post(-1.0));
                walls.push(line);
                line = post(1.0).into_iter().rev().collect();
            }
            line.push(vec2(self.size.x, y));
            walls.push(line);
        }
        walls.iter_mut().for_each(Vec::dedup);
        walls
    }

    fn metres_outside(&self, at: Vec2) -> f32 {
        (-at.y).max(at.y - self.size.y)
    }

    /// To the nearest part of the nearest door that a body fits through, and then straight on.
    fn way(&self, at: Vec2) -> Option<Vec2> {
        let outside = self.metres_outside(at);
        if outside > -0.1 {
            return (outside < OUTSIDE).then(|| at + Vec2::Y * (at.y - self.size.y / 2.0).signum());
        }
        let play = (self.door.width / 2.0 - 0.3).max(0.0);
        let doors = self.sides().into_iter().flat_map(|(y, _, doors)| {
            doors.iter().map(move |door| vec2(at.x.clamp(door - play, door + play), y))
        });
        doors.min_by(|a, b| a.distance_squared(at).total_cmp(&b.distance_squared(at)))
    }

    /// When each person came out of a door, in order. Infinite for one who never did.
    fn leave(&self, setup: Setup, count: usize, pace: f32) -> Result<Vec<f32>> {
        let mut stage = Stage::new(setup, &self.walls())?;
        stage.scatter(count, Vec2::ZERO, self.size)?;
        stage.hurry(pace);
        let (mut out, mut times) = (BTreeSet::new(), Vec::new());
        while times.len() < count && stage.seconds() < times.last().unwrap_or(&0.0) + 60.0 {
            stage.lead(|person| self.way(person.at))?;
            let through =
                stage.people.iter().filter(|it| self.metres_outside(it.at) > self.door.depth);
            out.extend(through.map(|person| person.entity));
            times.resize(out.len(), stage.seconds());
        }
        ensure!(stage.wall_crossings == 0, "someone left the room through a wall");
        times.resize(count, f32::INFINITY);
        Ok(times)
    }
}

pub struct Door {
    /// People a second.
    pub flow: f32,
    /// The most seconds between two people.
    pub pause: f32,
}

/// People leave a room of that size by one door, so many times as fast as by default.
pub fn door(setup: Setup, count: usize, size: Vec2, door: Doorway, pace: f32) -> Result<Door> {
    let times =
        Room { size, door, south: vec![size.x / 2.0], north: vec![] }.leave(setup, count, pace)?;
    Ok(Door {
        flow: flow(&times),
        pause: times.windows(2).map(|it| it[1] - it[0]).fold(0.0, f32::max),
    })
}

/// The seconds in which a room empties by four doors of 1 m, and then by the two of one wall.
pub fn hall(setup: Setup, count: usize, size: Vec2) -> Result<[f32; 2]> {
    let doors = vec![size.x * 0.25, size.x * 0.75];
    let open = Room { size, door: Doorway::new(1.0, 0.4), south: doors.clone(), north: doors };
    let all = open.leave(setup, count, 1.0)?[count - 1];
    Ok([all, Room { north: vec![], ..open }.leave(setup, count, 1.0)?[count - 1]])
}
