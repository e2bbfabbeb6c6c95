//! The neighbours of a block of agents, copied side by side so that vector lanes are well filled.
//!
//! An agent's sums depend only on its own neighbours and their order: never on who else is in the
//! batch, or on the level of vector instructions.

use std::ops::Range;

use glam::Vec2;

use super::pair::{AvoidanceTerms, Avoider, Body};

/// The bodies of one vector. All of them are neighbours of the same agent.
const LANES: usize = 16;

/// How many bodies are copied at a time, whether or not all are wanted.
pub(super) const COPY_WIDTH: usize = 8;

/// The vectors of one batch. With this many, the batch stays in the first-level cache.
const VECTORS: usize = 28;

/// Once this many neighbours of one agent have been added, they are closed before more are.
const BATCH_LIMIT: usize = 4 * LANES;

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
    /// a whole width can always be copied.
    #[inline(always)]
    pub fn add(&mut self, columns: [&[f32]; 5], range: Range<usize>) {
        let at = self.closed * LANES + self.pending;
        for (own, column) in self.columns.iter_mut().zip(columns) {
            // As arrays, so that it is one vector move whether or not a call is inlined.
            *own[at..].first_chunk_mut().expect("it is padded") =
                *column[range.start..].first_chunk::<COPY_WIDTH>().expect("it is padded");
        }
        self.pending += (range.end - range.start).min(COPY_WIDTH);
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

    /// Adds the terms of each agent's neighbours to its sum, and empties the batch.
    #[inline(always)]
    pub fn evaluate(&mut self, agents: &[Avoider], sums: &mut [AvoidanceTerms]) {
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
        for (&(agent, _), parts) in vectors.iter().zip(all.as_chunks().0) {
            sums[agent as usize].add_parts(parts);
        }
    }
}

#[inline(always)]
fn add_pairs(values: &[f32], sums: &mut [f32]) {
    for (sum, [a, b]) in sums.iter_mut().zip(values.as_chunks().0) {
        *sum = a + b;
    }
}
