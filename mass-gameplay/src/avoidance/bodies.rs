//! A copy of everything that agents avoid, sorted by place and split into columns, so that an
//! agent's neighbours are a few runs that load straight into vector registers.

use glam::{IVec2, Vec2};
use mass::prelude::*;

use super::pair::{Body, Felt, SIGHT, Senses};
use crate::spatial::Buckets;

/// The same at every level of vector instructions, since it decides the order of the sums.
const LANES: usize = 8;

/// As floats, so that the mask of the lanes in use has the width of the values.
const ORDINALS: [f32; LANES] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// Bodies above this radius are kept apart, so that one of them does not widen every search.
const LARGE: f32 = 0.5;

/// More than fit side by side. It bounds the work for a heap of agents on one spot.
const LONGEST_RUN: usize = 256;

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
    /// Position, velocity and radius, each with `LANES` spare values at the end.
    columns: [Vec<f32>; 5],
}

/// Sums for each lane, which are added up only once for an agent.
#[derive(Default)]
struct Sums([[f32; LANES]; Felt::PARTS]);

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

    /// The sum of what an agent feels of each body in sight.
    #[inline(always)]
    pub fn felt_by(&self, senses: &Senses) -> Felt {
        let mut sums = Sums::default();
        for layer in [&self.small, &self.large] {
            if !layer.buckets.is_empty() {
                layer.add(senses, &mut sums);
            }
        }
        sums.total()
    }

    /// As [`felt_by`](Self::felt_by), of the large bodies alone; `None` if there are none.
    #[inline(always)]
    pub fn large_felt_by(&self, senses: &Senses) -> Option<Felt> {
        if self.large.buckets.is_empty() {
            return None;
        }
        let mut sums = Sums::default();
        self.large.add(senses, &mut sums);
        Some(sums.total())
    }
}

impl Sums {
    #[inline(always)]
    fn total(self) -> Felt {
        let mut parts = [0.0; Felt::PARTS];
        for (part, [a, b, c, d, e, f, g, h]) in parts.iter_mut().zip(self.0) {
            *part = ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
        Felt::from_parts(parts)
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
        columns.iter_mut().for_each(|column| column.resize(given.len() + LANES, 0.0));
        let [x, y, vx, vy, radius] = columns.each_mut().map(|column| &mut column[..order.len()]);
        for (slot, &index) in order.iter().enumerate() {
            let body = given[index as usize];
            (x[slot], y[slot], radius[slot]) = (body.position.x, body.position.y, body.radius);
            (vx[slot], vy[slot]) = (body.velocity.x, body.velocity.y);
        }
    }

    #[inline(always)]
    fn add(&self, senses: &Senses, sums: &mut Sums) {
        let (own, buckets) = (senses.body, &self.buckets);
        let range = SIGHT + own.radius + self.widest;
        let (low, high) = (buckets.cell(own.position - range), buckets.cell(own.position + range));
        for y in low.y..high.y + 1 {
            for run in buckets.row(IVec2::new(low.x, y), high.x) {
                let (mut start, end) = (run.start, run.end.min(run.start + LONGEST_RUN));
                while start < end {
                    self.add_lanes(start, (end - start) as f32, senses, sums);
                    start += LANES;
                }
            }
        }
    }

    #[inline(always)]
    fn add_lanes(&self, start: usize, count: f32, senses: &Senses, sums: &mut Sums) {
        let lanes = |column: usize| &self.columns[column][start..][..LANES];
        let (x, y, vx, vy, radius) = (lanes(0), lanes(1), lanes(2), lanes(3), lanes(4));
        for lane in 0..LANES {
            let other = Body {
                position: Vec2::new(x[lane], y[lane]),
                velocity: Vec2::new(vx[lane], vy[lane]),
                radius: radius[lane],
            };
            let felt = senses.feel(other, ORDINALS[lane] < count);
            let [a, b, c, d, e, f] = &mut sums.0;
            a[lane] += felt.pressure.x;
            b[lane] += felt.pressure.y;
            c[lane] += felt.threat.x;
            d[lane] += felt.threat.y;
            e[lane] += felt.crowding;
            f[lane] += felt.oncoming;
        }
    }
}
