//! The baseline: dodgy_2d's ORCA, fed the neighbours within 2 m from a grid.

use std::borrow::Cow;

use anyhow::Result;
use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use rayon::prelude::*;

use crate::scene::{self, RADIUS};
use crate::{DT, THREADS};

/// How far an agent looks, and the side of a cell, in metres.
const RANGE: f32 = 2.0;

const MAX_SPEED: f32 = 3.0;

const OPTIONS: AvoidanceOptions =
    AvoidanceOptions { obstacle_margin: 0.1, time_horizon: 3.0, obstacle_time_horizon: 1.0 };

#[derive(Clone)]
struct Walker {
    agent: Agent,
    goal: Vec2,
    speed: f32,
}

/// The walkers are kept in the order of their cells, so that neighbours are near in memory too.
pub(crate) struct Orca {
    walkers: Vec<Walker>,
    sorted: Vec<Walker>,
    columns: usize,
    /// Where each cell starts in `sorted`, and where the last one ends.
    starts: Vec<u32>,
    pool: rayon::ThreadPool,
}

impl Orca {
    pub fn new(count: usize) -> Result<Self> {
        let walker = |person: scene::Person| {
            let position = Vec2::from(person.start.to_array());
            let agent = Agent {
                position,
                velocity: Vec2::ZERO,
                radius: RADIUS,
                avoidance_responsibility: 1.0,
            };
            Walker { agent, goal: Vec2::from(person.goal.to_array()), speed: person.speed }
        };
        let walkers: Vec<Walker> = scene::people(count).into_iter().map(walker).collect();
        let columns = (scene::side(count) / RANGE) as usize + 1;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()?;
        Ok(Self { sorted: walkers.clone(), walkers, columns, starts: Vec::new(), pool })
    }

    pub fn positions(&self) -> Vec<mass_gameplay::glam::Vec2> {
        self.walkers.iter().map(|walker| walker.agent.position.to_array().into()).collect()
    }

    pub fn tick(&mut self) {
        let Self { walkers, sorted, columns, starts, pool } = self;
        let columns = *columns;
        let cell = |at: Vec2| (at / RANGE).to_array().map(|it| (it as usize).min(columns - 1));
        let key = |walker: &Walker| {
            let [x, y] = cell(walker.agent.position);
            y * columns + x
        };
        starts.clear();
        starts.resize(columns * columns + 2, 0);
        walkers.iter().for_each(|walker| starts[key(walker) + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        for walker in &*walkers {
            let next = &mut starts[key(walker) + 1];
            sorted[*next as usize].clone_from(walker);
            *next += 1;
        }

        let (sorted, starts) = (&sorted[..], &starts[..]);
        pool.install(|| {
            walkers.par_iter_mut().zip(sorted).for_each_init(Vec::new, |near, (next, own)| {
                let (at, [x, y]) = (own.agent.position, cell(own.agent.position));
                near.clear();
                for row in (y.saturating_sub(1)..columns.min(y + 2)).map(|y| y * columns) {
                    let (first, end) = (row + x.saturating_sub(1), row + columns.min(x + 2));
                    for other in &sorted[starts[first] as usize..starts[end] as usize] {
                        let within = other.agent.position.distance_squared(at) <= RANGE * RANGE;
                        if within && !std::ptr::eq(other, own) {
                            near.push(Cow::Borrowed(&other.agent));
                        }
                    }
                }
                let wanted = (own.goal - at).clamp_length_max(own.speed);
                let velocity =
                    own.agent.compute_avoiding_velocity(near, &[], wanted, MAX_SPEED, DT, &OPTIONS);
                let agent = Agent { position: at + velocity * DT, velocity, ..own.agent };
                *next = Walker { agent, ..*own };
            });
        });
    }
}
