//! People who leave a room by its doors.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;

use crate::stage::{Setup, Stage};

/// Of every door, in metres.
const DEPTH: f32 = 0.4;

/// People walk on for this many metres outside, where they are still in the way of those behind.
const OUTSIDE: f32 = 3.0;

/// A room from the origin to `size`, with doors at these x in its south and north walls.
struct Room {
    size: Vec2,
    door_width: f32,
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
                let (left, right) = (door - self.door_width / 2.0, door + self.door_width / 2.0);
                line.extend([vec2(left, y), vec2(left, y + out * DEPTH)]);
                walls.push(line);
                line = vec![vec2(right, y + out * DEPTH), vec2(right, y)];
            }
            line.push(vec2(self.size.x, y));
            walls.push(line);
        }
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
        let play = self.door_width / 2.0 - 0.3;
        let doors = self.sides().into_iter().flat_map(|(y, _, doors)| {
            doors.iter().map(move |door| vec2(at.x.clamp(door - play, door + play), y))
        });
        doors.min_by(|a, b| a.distance_squared(at).total_cmp(&b.distance_squared(at)))
    }

    /// When each person came out of a door, in order. Infinite for one who never did.
    fn leave(&self, setup: Setup, count: usize) -> Result<Vec<f32>> {
        let mut stage = Stage::new(setup, &self.walls())?;
        stage.scatter(count, Vec2::ZERO, self.size)?;
        let (mut out, mut times) = (BTreeSet::new(), Vec::new());
        while times.len() < count && stage.seconds() < times.last().unwrap_or(&0.0) + 60.0 {
            stage.lead(|person| self.way(person.at))?;
            let through = stage.people.iter().filter(|it| self.metres_outside(it.at) > DEPTH);
            out.extend(through.map(|person| person.entity));
            times.resize(out.len(), stage.seconds());
        }
        ensure!(stage.wall_crossings == 0, "someone left the room through a wall");
        times.resize(count, f32::INFINITY);
        Ok(times)
    }
}

pub struct Door {
    /// People for each metre and second, over the middle 80% of them.
    pub flow: f32,
    /// The most seconds between two people.
    pub pause: f32,
}

/// People at 1.5 to the square metre go through a door 1.2 m wide.
pub fn door(setup: Setup, count: usize) -> Result<Door> {
    let side = (count as f32 / 1.5).sqrt();
    let room =
        Room { size: Vec2::splat(side), door_width: 1.2, south: vec![side / 2.0], north: vec![] };
    let times = room.leave(setup, count)?;
    let (first, last) = (count / 10, count - count / 10);
    let flow = (last - first) as f32 / (times[last] - times[first]) / room.door_width;
    Ok(Door { flow, pause: times.windows(2).map(|it| it[1] - it[0]).fold(0.0, f32::max) })
}

/// The seconds in which a room empties by four doors of 1 m, and then by the two of one wall.
pub fn hall(setup: Setup, count: usize, size: Vec2) -> Result<[f32; 2]> {
    let doors = vec![size.x * 0.25, size.x * 0.75];
    let open = Room { size, door_width: 1.0, south: doors.clone(), north: doors };
    let all = open.leave(setup, count)?[count - 1];
    Ok([all, Room { north: vec![], ..open }.leave(setup, count)?[count - 1]])
}
