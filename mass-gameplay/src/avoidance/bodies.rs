//! A copy of everything that agents avoid, sorted by place and split into columns, so that an
//! agent's neighbours are a few runs that load straight into vector registers.

use glam::{IVec2, Vec2};
use mass::prelude::*;

use super::pair::{Body, Felt, SIGHT, Senses};
use super::tray::{SCOOP, Tray};
use crate::spatial::Buckets;

/// Bodies above this radius are kept apart, so that one of them does not widen every search.
const LARGE: f32 = 0.5;

/// More than fit side by side. It bounds the work for a heap of agents on one spot.
const LONGEST_RUN: usize = 256;

/// How many agents are taken through each stage together. One agent's work is a long chain of cache
/// misses and square roots, so only that of several can overlap.
pub(super) const BLOCK: usize = 32;

/// Filled anew in each frame before it is read, so snapshots need not hold it.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct Bodies {
    small: Layer,
    large: Layer,
}

#[derive(Default)]
struct Layer {
    given: Vec<Body>,
    order: Vec<u32>,
    buckets: Buckets,
    widest: f32,
    /// Position, velocity and radius, each with `SCOOP` spare values at the end.
    columns: [Vec<f32>; 5],
}

impl Bodies {
    pub fn clear(&mut self) {
        self.small.given.clear();
        self.large.given.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, body: Body) {
        if (body.position + body.velocity + body.radius).is_finite() {
            let layer = if body.radius > LARGE { &mut self.large } else { &mut self.small };
            layer.given.push(body);
        }
    }

    pub fn sort(&mut self) {
        self.small.sort();
        self.large.sort();
    }

    /// For each agent of a block, the sum of what it feels of each body in sight.
    #[inline(always)]
    pub fn felt_by(&self, agents: &[Senses], felt: &mut [Felt], tray: &mut Tray) {
        felt.fill(Felt::default());
        for layer in [&self.small, &self.large] {
            layer.add(agents, felt, tray);
        }
    }

    pub fn has_large(&self) -> bool {
        !self.large.buckets.is_empty()
    }

    /// As [`felt_by`](Self::felt_by), of the large bodies alone.
    #[inline(always)]
    pub fn large_felt_by(&self, agents: &[Senses], felt: &mut [Felt], tray: &mut Tray) {
        felt.fill(Felt::default());
        self.large.add(agents, felt, tray);
    }
}

impl Layer {
    fn sort(&mut self) {
        let Self { given, order, buckets, widest, columns } = self;
        *widest = given.iter().fold(0.0, |a, body| if body.radius > a { body.radius } else { a });
        // Three rows then hold all in sight, and narrow cells trim each row to what is needed.
        let height = SIGHT + 2.0 * *widest;
        order.resize(given.len(), 0);
        let mut next = 0;
        let place = |slot: usize, _: &Body| {
            order[slot] = next;
            next += 1;
        };
        buckets.sort(Vec2::new(height / 2.0, height), given, |body| body.position, place);
        columns.iter_mut().for_each(|column| column.resize(given.len() + SCOOP, 0.0));
        let [x, y, vx, vy, radius] = columns.each_mut().map(|column| &mut column[..order.len()]);
        for (slot, &index) in order.iter().enumerate() {
            let body = given[index as usize];
            (x[slot], y[slot], radius[slot]) = (body.position.x, body.position.y, body.radius);
            (vx[slot], vy[slot]) = (body.velocity.x, body.velocity.y);
        }
    }

    #[inline(always)]
    fn add(&self, agents: &[Senses], sums: &mut [Felt], tray: &mut Tray) {
        let buckets = &self.buckets;
        if buckets.is_empty() {
            return;
        }
        let mut boxes = [[IVec2::ZERO; 2]; BLOCK];
        for (corners, Senses { body, .. }) in boxes.iter_mut().zip(agents) {
            let range = SIGHT + body.radius + self.widest;
            *corners = [buckets.cell(body.position - range), buckets.cell(body.position + range)];
        }
        // No branch waits for these loads, so their cache misses overlap.
        let mut usual = [None; BLOCK];
        for (runs, &[low, high]) in usual.iter_mut().zip(&boxes[..agents.len()]) {
            *runs = buckets.three_rows(low, high);
        }

        let len = self.order.len() + SCOOP;
        let [x, y, vx, vy, radius] = &self.columns;
        let columns = [&x[..len], &y[..len], &vx[..len], &vy[..len], &radius[..len]];
        let (mut agent, mut scoops) = (0, 0);
        while agent < agents.len() {
            while agent < agents.len() && tray.has_room() {
                if let Some(runs) = usual[agent]
                    && runs.iter().fold(0, |most, [start, end]| most.max(end - start))
                        <= SCOOP as u32
                {
                    for [start, end] in runs {
                        tray.add(columns, start as usize..end as usize);
                    }
                } else {
                    scoops = self.serve(columns, boxes[agent], scoops, tray);
                }
                tray.close(agent);
                agent += usize::from(scoops == 0);
            }
            tray.look(agents, sums);
        }
    }

    /// Puts the bodies of a box of cells on the tray, but for the first `served` scoops. Returns how
    /// many scoops have been served if more are left, and else zero.
    #[inline(always)]
    fn serve(
        &self,
        columns: [&[f32]; 5],
        [low, high]: [IVec2; 2],
        served: usize,
        tray: &mut Tray,
    ) -> usize {
        let mut scoops = 0;
        for row in low.y..high.y + 1 {
            for run in self.buckets.row(IVec2::new(low.x, row), high.x) {
                let (mut at, end) = (run.start, run.end.min(run.start + LONGEST_RUN));
                while at < end {
                    if tray.has_a_helping() {
                        return scoops;
                    } else if scoops >= served {
                        tray.add(columns, at..end);
                    }
                    (at, scoops) = (at + SCOOP, scoops + 1);
                }
            }
        }
        0
    }
}

#[cfg(test)]
mod tests {
    use mass::Random;

    use super::*;

    /// Sparse, usual and packed crowds, with large bodies, and with a stray that makes the rows wrap.
    #[test]
    fn an_agent_feels_each_body_in_sight_once_whoever_shares_its_block() {
        for (side, large, stray) in [
            (60.0, 0.2, 0.0),
            (25.0, 0.2, 0.0),
            (5.0, 0.2, 0.0),
            (12.0, 3.0, 0.0),
            (25.0, 0.4, 1e5),
        ] {
            let (mut random, mut bodies) = (Random::new(1), Bodies::default());
            let mut all: Vec<Body> = (0..300)
                .map(|nth| Body {
                    position: Vec2::new(random.range(0.0..side), random.range(0.0..side)),
                    velocity: Vec2::new(random.range(-1.0..1.0), random.range(-1.0..1.0)),
                    radius: if nth % 50 == 0 { large } else { 0.2 },
                })
                .collect();
            all[1].position += stray;
            all.iter().for_each(|&body| bodies.push(body));
            bodies.sort();

            let senses = |&body| Senses {
                body,
                heading: Vec2::X,
                space: 0.5,
                per_space: 2.0,
                reaction: 0.25,
            };
            let (tray, mut together, mut alone) =
                (&mut Tray::new(), [Felt::default(); BLOCK], [Felt::default()]);
            for block in all.iter().map(senses).collect::<Vec<_>>().chunks(BLOCK) {
                bodies.felt_by(block, &mut together, tray);
                for (agent, together) in block.iter().zip(together) {
                    bodies.felt_by(&[*agent], &mut alone, tray);
                    assert_eq!(alone[0].parts(), together.parts());
                    let mut plain = Felt::default();
                    all.iter().for_each(|&other| plain.add_parts(&agent.feel(other, true).parts()));
                    for (found, plain) in together.parts().into_iter().zip(plain.parts()) {
                        assert!(
                            (found - plain).abs() <= 1e-3 * plain.abs().max(1.0),
                            "{found} is not {plain}"
                        );
                    }
                }
            }
        }
    }
}
