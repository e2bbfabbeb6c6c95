//! A copy of everything that agents avoid, sorted by place and split into columns, so that an
//! agent's neighbours are a few contiguous ranges that load straight into vector registers.

use glam::{IVec2, Vec2};
use mass::prelude::*;

use super::AvoidanceTrait;
use super::batch::{COPY_WIDTH, Columns, NeighbourBatch};
use super::pair::{AvoidanceTerms, Avoider, Body, SIGHT};
use crate::floors::FLOOR_HEIGHT;
use crate::spatial::Buckets;

/// Bodies above this radius are kept apart, so that one of them does not widen every search.
const LARGE_RADIUS: f32 = 0.5;

/// The most bodies that are taken from one row of cells. More cannot fit side by side, and it
/// bounds the work for a heap of agents on one spot.
const MOST_IN_A_ROW: usize = 256;

/// How many agents are taken through each stage together. One agent's work is a long chain of cache
/// misses and square roots, so only that of several can overlap.
pub(super) const BLOCK: usize = 32;

/// Every agent and obstacle, sorted by place. It is filled anew in each frame before it is read, so
/// snapshots need not hold it.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct Bodies {
    /// In the order of their kinds. Each is searched on its own, so the search needs no test for each body.
    groups: Vec<Group>,
    /// The height of the first body. A flat world has no other, and so stores none.
    level: Option<f32>,
    is_uneven: bool,
}

/// The layer and the weight of an agent. `None` for what every agent avoids as its equal.
pub(super) type Kind = Option<(u8, f32)>;

#[derive(Default)]
struct Group {
    kind: Kind,
    small: Sorted,
    large: Sorted,
}

/// The bodies of one kind and class of size.
#[derive(Default)]
struct Sorted {
    given: Vec<Body>,
    /// The heights of the given bodies, up to the last that is not at the common level.
    given_heights: Vec<f32>,
    /// The heights in the order of the columns; empty if all bodies are on one floor.
    heights: Vec<f32>,
    order: Vec<u32>,
    buckets: Buckets,
    widest: f32,
    /// Position, velocity and radius, each with `COPY_WIDTH` spare values at the end.
    columns: [Vec<f32>; 5],
}

impl Bodies {
    pub fn clear(&mut self) {
        self.groups.retain(|it| it.small.given.len() + it.large.given.len() > 0);
        for sorted in self.groups.iter_mut().flat_map(|it| [&mut it.small, &mut it.large]) {
            sorted.given.clear();
            sorted.given_heights.clear();
        }
        (self.level, self.is_uneven) = (None, false);
    }

    /// Adds bodies of one kind, each with its height.
    #[inline(always)]
    pub fn extend(&mut self, kind: Kind, bodies: impl Iterator<Item = (Body, f32)>) {
        let key = |kind: Kind| kind.map(|(layer, weight)| (layer, weight.to_bits()));
        let position = self.groups.binary_search_by_key(&key(kind), |it| key(it.kind));
        let position = position.unwrap_or_else(|at| {
            self.groups.insert(at, Group { kind, ..Group::default() });
            at
        });
        let Group { small, large, .. } = &mut self.groups[position];
        for (body, height) in bodies {
            if (body.position + body.velocity + (body.radius + height)).is_finite() {
                let level = *self.level.get_or_insert(height);
                let sorted = if body.radius > LARGE_RADIUS { &mut *large } else { &mut *small };
                if height != level {
                    sorted.given_heights.resize(sorted.given.len(), level);
                    sorted.given_heights.push(height);
                    self.is_uneven |= (height - level).abs() >= 0.5 * FLOOR_HEIGHT;
                }
                sorted.given.push(body);
            }
        }
    }

    pub fn sort(&mut self) {
        for sorted in self.groups.iter_mut().flat_map(|it| [&mut it.small, &mut it.large]) {
            sorted.sort();
            sorted.heights.clear();
            if let Some(level) = self.level.filter(|_| self.is_uneven) {
                let height =
                    |&index: &u32| *sorted.given_heights.get(index as usize).unwrap_or(&level);
                sorted.heights.extend(sorted.order.iter().map(height).chain([level; COPY_WIDTH]));
            }
        }
    }

    pub fn has_large(&self) -> bool {
        self.groups.iter().any(|it| !it.large.buckets.is_empty())
    }

    /// For each agent of a block, sums the avoidance terms of the bodies in sight, or only of the large ones.
    #[inline(always)]
    pub fn sum_terms(
        &self,
        (agents, settings): (&[Avoider], &AvoidanceTrait),
        only_large: bool,
        terms: &mut [AvoidanceTerms],
        batch: &mut NeighbourBatch,
    ) {
        terms.fill(AvoidanceTerms::default());
        for Group { kind, small, large } in &self.groups {
            let share = match *kind {
                Some((layer, _)) if settings.ignores.contains(layer) => continue,
                Some((_, weight)) => settings.share(weight),
                None => 1.0,
            };
            for sorted in &[small, large][usize::from(only_large)..] {
                sorted.add(agents, share, terms, batch);
            }
        }
    }
}

impl Sorted {
    fn sort(&mut self) {
        let Self { given, order, buckets, widest, columns, .. } = self;
        *widest = given.iter().fold(0.0, |a, body| if body.radius > a { body.radius } else { a });
        // With cells of this height, three rows hold every body in sight. Narrow cells trim each
        // row to what is needed.
        let height = SIGHT + 2.0 * *widest;
        order.resize(given.len(), 0);
        let mut next = 0;
        let place = |slot: usize, _: &Body| {
            order[slot] = next;
            next += 1;
        };
        buckets.sort(Vec2::new(height / 2.0, height), given, |body| body.position, place);
        columns.iter_mut().for_each(|column| column.resize(given.len() + COPY_WIDTH, 0.0));
        let [x, y, vx, vy, radius] = columns.each_mut().map(|column| &mut column[..order.len()]);
        for (slot, &index) in order.iter().enumerate() {
            let body = given[index as usize];
            (x[slot], y[slot], radius[slot]) = (body.position.x, body.position.y, body.radius);
            (vx[slot], vy[slot]) = (body.velocity.x, body.velocity.y);
        }
    }

    #[inline(always)]
    fn add(
        &self,
        agents: &[Avoider],
        share: f32,
        sums: &mut [AvoidanceTerms],
        batch: &mut NeighbourBatch,
    ) {
        let buckets = &self.buckets;
        if buckets.is_empty() {
            return;
        }
        let mut boxes = [[IVec2::ZERO; 2]; BLOCK];
        for (corners, Avoider { body, .. }) in boxes.iter_mut().zip(agents) {
            let range = SIGHT + body.radius + self.widest;
            *corners = [buckets.cell(body.position - range), buckets.cell(body.position + range)];
        }
        // No branch waits for these loads, so their cache misses overlap.
        let mut usual = [None; BLOCK];
        for (ranges, &[low, high]) in usual.iter_mut().zip(&boxes[..agents.len()]) {
            *ranges = buckets.three_rows(low, high);
        }

        let len = self.order.len() + COPY_WIDTH;
        let [x, y, vx, vy, radius] = &self.columns;
        let columns = [&x[..len], &y[..len], &vx[..len], &vy[..len], &radius[..len]];
        let columns = (columns, &self.heights[..]);
        let (mut agent, mut copies) = (0, 0);
        while agent < agents.len() {
            while agent < agents.len() && batch.has_room() {
                if let Some(ranges) = usual[agent]
                    && ranges.iter().fold(0, |most, [start, end]| most.max(end - start))
                        <= COPY_WIDTH as u32
                {
                    for [start, end] in ranges {
                        batch.add(columns, start as usize..end as usize, &agents[agent]);
                    }
                } else {
                    copies = self.add_cells(columns, &agents[agent], boxes[agent], copies, batch);
                }
                batch.close(agent);
                agent += usize::from(copies == 0);
            }
            batch.evaluate(agents, share, sums);
        }
    }

    /// Adds the bodies of a box of cells to the batch, skipping the first `done` copies. If the
    /// batch limit stops it, it returns the number of copies to skip in the next call, and else
    /// zero.
    #[inline(always)]
    fn add_cells(
        &self,
        columns: Columns<'_>,
        agent: &Avoider,
        [low, high]: [IVec2; 2],
        done: usize,
        batch: &mut NeighbourBatch,
    ) -> usize {
        let mut copies = 0;
        for row in low.y..high.y + 1 {
            for range in self.buckets.row(IVec2::new(low.x, row), high.x) {
                let (mut at, end) = (range.start, range.end.min(range.start + MOST_IN_A_ROW));
                while at < end {
                    if batch.is_at_limit() {
                        return copies;
                    } else if copies >= done {
                        batch.add(columns, at..end, agent);
                    }
                    (at, copies) = (at + COPY_WIDTH, copies + 1);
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
    fn an_agent_counts_each_body_in_sight_once_whoever_shares_its_block() {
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
            bodies.extend(None, all.iter().map(|&body| (body, 0.0)));
            let settings = &AvoidanceTrait::default();
            bodies.sort();

            let avoider = |&body| Avoider {
                body,
                height: 0.0,
                heading: Vec2::X,
                space: 0.5,
                per_space: 2.0,
                reaction: 0.25,
            };
            let (batch, mut together, mut alone) = (
                &mut NeighbourBatch::new(),
                [AvoidanceTerms::default(); BLOCK],
                [AvoidanceTerms::default()],
            );
            for block in all.iter().map(avoider).collect::<Vec<_>>().chunks(BLOCK) {
                bodies.sum_terms((block, settings), false, &mut together, batch);
                for (agent, together) in block.iter().zip(together) {
                    bodies.sum_terms((&[*agent], settings), false, &mut alone, batch);
                    assert_eq!(alone[0].parts(), together.parts());
                    let mut plain = AvoidanceTerms::default();
                    all.iter()
                        .for_each(|&other| plain.add_parts(&agent.terms_of(other, true).parts()));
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
