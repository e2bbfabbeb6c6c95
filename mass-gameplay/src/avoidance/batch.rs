//! The neighbours of a block of agents, copied side by side so that vector lanes are well filled.
//!
//! An agent's sums depend only on its own neighbours and their order: never on who else is in the
//! batch, or on the level of vector instructions.

use std::ops::Range;

use glam::Vec2;

use super::pair::{AvoidanceTerms, Avoider, Body, at_least};
use crate::floors::FLOOR_HEIGHT;

/// The bodies of one vector. All of them are neighbours of the same agent.
const LANES: usize = 16;

/// How many bodies are copied at a time, whether or not all are wanted.
pub(super) const COPY_WIDTH: usize = 8;

/// The vectors of one batch. With this many, the batch stays in the first-level cache.
const VECTORS: usize = 28;

/// Once this many neighbours of one agent have been added, they are closed before more are.
const BATCH_LIMIT: usize = 4 * LANES;

/// An x that is far from any agent, and whose square is still finite.
const OUT_OF_SIGHT: f32 = 1e12;

/// The bodies' position, velocity and radius, and their heights.
pub(super) type Columns<'a> = ([&'a [f32]; 5], &'a [f32]);

#[repr(C, align(64))]
pub(super) struct NeighbourBatch {
    /// Position, velocity and radius.
    columns: [[f32; (VECTORS + 1) * LANES]; 5],
    /// The terms, by vector, part and lane.
    terms: [[[f32; LANES]; AvoidanceTerms::PARTS]; VECTORS],
    halves: [f32; VECTORS * AvoidanceTerms::PARTS * LANES / 2],
    /// For each vector, its agent and how many of its lanes count.
    vectors: [(u32, i32); VECTORS],
    /// How many vectors are complete.
    closed: usize,
    /// How many bodies have been added after those, and have no agent yet.
    pending: usize,
}

impl NeighbourBatch {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            columns: [[0.0; _]; _],
            vectors: [(0, 0); _],
            closed: 0,
            pending: 0,
            terms: [[[0.0; _]; _]; _],
            halves: [0.0; _],
        }
    }

    /// Whether there is room for `BATCH_LIMIT` more neighbours.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.closed + BATCH_LIMIT / LANES < VECTORS
    }

    /// Whether to [`close`](Self::close) before adding more.
    #[inline(always)]
    pub fn is_at_limit(&self) -> bool {
        self.pending >= BATCH_LIMIT
    }

    /// Adds up to `COPY_WIDTH` bodies from the start of the range. The columns are padded, so that
    /// a whole width can always be copied. `heights` is empty if all bodies are on one floor.
    #[inline(always)]
    pub fn add(&mut self, (columns, heights): Columns<'_>, range: Range<usize>, agent: &Avoider) {
        let at = self.closed * LANES + self.pending;
        for (own, column) in self.columns.iter_mut().zip(columns) {
            // As arrays, so that it is one vector move whether or not a call is inlined.
            *own[at..].first_chunk_mut().expect("it is padded") =
                *column[range.start..].first_chunk::<COPY_WIDTH>().expect("it is padded");
        }
        if !heights.is_empty() {
            self.hide_other_floors(at, &heights[range.start..], agent);
        }
        self.pending += (range.end - range.start).min(COPY_WIDTH);
    }

    /// Moves the bodies of one copy out of sight, if they are above or below the agent.
    #[inline(always)]
    fn hide_other_floors(&mut self, at: usize, heights: &[f32], agent: &Avoider) {
        let [x, .., radii] = &mut self.columns;
        let (x, radii) = (&mut x[at..][..COPY_WIDTH], &radii[at..][..COPY_WIDTH]);
        for ((x, radius), height) in x.iter_mut().zip(radii).zip(&heights[..COPY_WIDTH]) {
            // On a slope, large bodies touch while their centres are at very different heights.
            let bulk = 0.5 * at_least(agent.body.radius + radius - 1.0, 0.0);
            *x =
                if (height - agent.height).abs() < FLOOR_HEIGHT + bulk { *x } else { OUT_OF_SIGHT };
        }
    }

    /// Assigns the pending bodies to that agent.
    #[inline(always)]
    pub fn close(&mut self, agent: usize) {
        let count = std::mem::take(&mut self.pending);
        // This writes as many vectors as there can be, since a branch on their real number would be
        // hard to predict.
        for (nth, vector) in
            self.vectors[self.closed..][..=BATCH_LIMIT / LANES].iter_mut().enumerate()
        {
            *vector = (agent as u32, count as i32 - (nth * LANES) as i32);
        }
        self.closed += count.div_ceil(LANES);
    }

    /// Adds the terms of each agent's neighbours to its sum, times `share`, and empties the batch.
    #[inline(always)]
    pub fn evaluate(&mut self, agents: &[Avoider], share: f32, sums: &mut [AvoidanceTerms]) {
        let vectors = &self.vectors[..std::mem::take(&mut self.closed)];
        for (nth, (&(agent, count), out)) in vectors.iter().zip(&mut self.terms).enumerate() {
            let avoider = agents[agent as usize];
            let lanes = |column: usize| &self.columns[column][nth * LANES..][..LANES];
            let (x, y, vx, vy, radius) = (lanes(0), lanes(1), lanes(2), lanes(3), lanes(4));
            let [a, b, c, d, e, f] = out;
            for lane in 0..LANES {
                let other = Body {
                    position: Vec2::new(x[lane], y[lane]),
                    velocity: Vec2::new(vx[lane], vy[lane]),
                    radius: radius[lane],
                };
                let terms = avoider.terms_of(other, (lane as i32) < count);
                [a[lane], b[lane], c[lane], d[lane], e[lane], f[lane]] = terms.parts();
            }
        }

        // Four halvings of one long list leave the sum of each sixteen, and need no horizontal
        // additions.
        let (all, halves) = (self.terms.as_flattened_mut().as_flattened_mut(), &mut self.halves);
        let len = vectors.len() * AvoidanceTerms::PARTS;
        add_pairs(all, &mut halves[..8 * len]);
        add_pairs(halves, &mut all[..4 * len]);
        add_pairs(all, &mut halves[..2 * len]);
        add_pairs(halves, &mut all[..len]);
        for (&(agent, _), parts) in
            vectors.iter().zip(all.as_chunks::<{ AvoidanceTerms::PARTS }>().0)
        {
            sums[agent as usize].add_parts(&parts.map(|it| it * share));
        }
    }
}

#[inline(always)]
fn add_pairs(values: &[f32], sums: &mut [f32]) {
    for (sum, [a, b]) in sums.iter_mut().zip(values.as_chunks().0) {
        *sum = a + b;
    }
}
