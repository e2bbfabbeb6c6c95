//! The neighbours of a block of agents, copied side by side so that vector lanes are well filled.
//!
//! An agent's sums depend only on its own neighbours and their order: never on who else is on the
//! tray, or on the level of vector instructions.

use std::ops::Range;

use glam::Vec2;

use super::pair::{Body, Felt, Senses};

/// How many bodies an agent looks at in one glance.
const LANES: usize = 16;

/// How many bodies are copied at a time, whether or not all are wanted.
pub(super) const SCOOP: usize = 8;

/// With these the tray stays in the nearest cache.
const GLANCES: usize = 28;

/// With this many neighbours of one agent on the tray, they are closed off before more are added.
const HELPING: usize = 4 * LANES;

#[repr(C, align(64))]
pub(super) struct Tray {
    /// Position, velocity and radius.
    columns: [[f32; (GLANCES + 1) * LANES]; 5],
    /// By glance, part and lane.
    felt: [[[f32; LANES]; Felt::PARTS]; GLANCES],
    halves: [f32; GLANCES * Felt::PARTS * LANES / 2],
    /// For each glance, whose it is and how many of its lanes count.
    glances: [(u32, i32); GLANCES],
    /// How many glances are complete.
    closed: usize,
    /// How many bodies lie after those.
    loose: usize,
}

impl Tray {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            columns: [[0.0; _]; _],
            glances: [(0, 0); _],
            closed: 0,
            loose: 0,
            felt: [[[0.0; _]; _]; _],
            halves: [0.0; _],
        }
    }

    /// Whether another helping fits.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.closed + HELPING / LANES < GLANCES
    }

    /// Whether to [`close`](Self::close) before adding more.
    #[inline(always)]
    pub fn has_a_helping(&self) -> bool {
        self.loose >= HELPING
    }

    /// Adds one scoop from the start of the run. The columns have a scoop to spare after it.
    #[inline(always)]
    pub fn add(&mut self, columns: [&[f32]; 5], run: Range<usize>) {
        let at = self.closed * LANES + self.loose;
        for (own, column) in self.columns.iter_mut().zip(columns) {
            own[at..at + SCOOP].copy_from_slice(&column[run.start..run.start + SCOOP]);
        }
        self.loose += (run.end - run.start).min(SCOOP);
    }

    /// Gives the loose bodies to that agent.
    #[inline(always)]
    pub fn close(&mut self, agent: usize) {
        let count = std::mem::take(&mut self.loose);
        // As many as there can be, since how many there are is hard to predict.
        for (nth, glance) in self.glances[self.closed..][..=HELPING / LANES].iter_mut().enumerate()
        {
            *glance = (agent as u32, count as i32 - (nth * LANES) as i32);
        }
        self.closed += count.div_ceil(LANES);
    }

    /// Adds what the agents feel of their bodies to their sums, and empties the tray.
    #[inline(always)]
    pub fn look(&mut self, agents: &[Senses], sums: &mut [Felt]) {
        let glances = &self.glances[..std::mem::take(&mut self.closed)];
        for (nth, (&(agent, count), out)) in glances.iter().zip(&mut self.felt).enumerate() {
            let senses = agents[agent as usize];
            let lanes = |column: usize| &self.columns[column][nth * LANES..][..LANES];
            let (x, y, vx, vy, radius) = (lanes(0), lanes(1), lanes(2), lanes(3), lanes(4));
            let [a, b, c, d, e, f] = out;
            for lane in 0..LANES {
                let other = Body {
                    position: Vec2::new(x[lane], y[lane]),
                    velocity: Vec2::new(vx[lane], vy[lane]),
                    radius: radius[lane],
                };
                let felt = senses.feel(other, (lane as i32) < count);
                [a[lane], b[lane], c[lane], d[lane], e[lane], f[lane]] = felt.parts();
            }
        }

        // Four halvings of one long list leave the sum of each sixteen, and need no sideways adding.
        let (all, halves) = (self.felt.as_flattened_mut().as_flattened_mut(), &mut self.halves);
        let len = glances.len() * Felt::PARTS;
        add_pairs(all, &mut halves[..8 * len]);
        add_pairs(halves, &mut all[..4 * len]);
        add_pairs(all, &mut halves[..2 * len]);
        add_pairs(halves, &mut all[..len]);
        for (&(agent, _), parts) in glances.iter().zip(all.as_chunks().0) {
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
