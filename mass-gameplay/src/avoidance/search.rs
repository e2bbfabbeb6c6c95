//! Finding each agent's neighbours among the sorted bodies, and summing their terms.
//!
//! A cheap test of distance lists the neighbours of one agent after another. The terms, which cost far more, are
//! then summed for a block of agents at once, with each agent in a vector lane of its own. So an agent's sums
//! depend only on its own neighbours and their order: never on its block, or on the vector instructions.

use std::ops::Range;

use glam::{IVec2, Vec2};

use super::bodies::{Entry, Profile, Sensed, Sorted, WIDTH};
use super::layout::{Layout, SizeClass};
use super::pair::{
    Avoider, Body, SIGHT, Senses, Sums, at_least, at_most, intrusion, inverse_root, only_if,
};
use crate::floors::FLOOR_HEIGHT;

/// The agents of a block.
const LANES: usize = 8;

/// The most bodies that are taken from one row of cells. More cannot fit side by side, and it
/// bounds the work for a heap of agents on one spot.
const MOST_IN_A_ROW: usize = 256;

/// The most neighbours of one class that an agent has.
const MOST_NEIGHBOURS: usize = 4 * MOST_IN_A_ROW;

/// The gap at which an agent begins to walk along a large body, in metres.
const SKIRTING: f32 = 0.4;

/// An agent that wants no more metres a second than this is standing, and neither fans out nor gives way.
const DRIFTING: f32 = 0.5;

/// No agent looks further from its centre, in metres. That bounds the work for an absurd radius.
const MOST_REACH: f32 = 256.0;

/// For each byte, the positions of its set bits.
static SET_BITS: [[u32; WIDTH]; 256] = {
    let (mut all, mut nth) = ([[0; WIDTH]; 256], 0);
    while nth < 256 * WIDTH {
        let (byte, bit) = (nth / WIDTH, nth % WIDTH);
        all[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        nth += 1;
    }
    all
};

#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub layout: &'a Layout,
    pub profiles: &'a [Profile],
    pub sorted: &'a Sorted,
}

/// Some agents, field by field.
struct Block {
    slots: [u32; LANES],
    /// The x and y of position and of velocity, the radius, the heading's x and y, and the haste.
    values: [[f32; LANES]; 8],
    /// The fields of [`Senses`].
    senses: [[f32; LANES]; 3],
    /// The [`Sums`], and then the rim's x and y.
    sums: [[f32; LANES]; 12],
}

/// The slots of each lane's neighbours.
struct Neighbours {
    slots: [[u32; MOST_NEIGHBOURS + WIDTH]; LANES],
    counts: [u32; LANES],
}

#[inline(always)]
fn body(columns: &[[f32; LANES]], lane: usize) -> Body {
    let at = |column: usize| columns[column][lane];
    Body { position: Vec2::new(at(0), at(1)), velocity: Vec2::new(at(2), at(3)), radius: at(4) }
}

impl Block {
    #[inline(always)]
    fn set(&mut self, lane: usize, slot: usize, entry: &Entry, senses: Senses) {
        let Self {
            slots,
            values: [x, y, vx, vy, radius, hx, hy, _],
            senses: [sight, space, reaction],
            ..
        } = self;
        [x[lane], y[lane], vx[lane], vy[lane]] = entry.motion;
        (slots[lane], radius[lane], hx[lane], hy[lane]) =
            (slot as u32, entry.radius, entry.wanted.x, entry.wanted.y);
        (sight[lane], space[lane], reaction[lane]) = (senses.sight, senses.space, senses.reaction);
    }

    /// Call it once all agents are set.
    #[inline(always)]
    fn begin(&mut self) {
        let [.., x, y, haste] = &mut self.values;
        for lane in 0..LANES {
            let wanted = Vec2::new(x[lane], y[lane]);
            haste[lane] =
                at_most(at_least(4.0 * (wanted.length_squared() - DRIFTING * DRIFTING), 0.0), 1.0);
            [x[lane], y[lane]] =
                (wanted * inverse_root(wanted.length_squared() + 1e-12)).to_array();
        }
        self.sums = [[0.0; _]; _];
    }

    #[inline(always)]
    fn agent(&self, lane: usize) -> Avoider {
        let Self { values, senses: [sight, space, reaction], .. } = self;
        let senses = Senses { sight: sight[lane], space: space[lane], reaction: reaction[lane] };
        Avoider {
            body: body(values, lane),
            heading: Vec2::new(values[5][lane], values[6][lane]),
            haste: values[7][lane],
            senses,
        }
    }

    #[inline(always)]
    fn sensed(&self, lane: usize) -> Sensed {
        let at = |part: usize| self.sums[part][lane];
        let sums: Sums = [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9)];
        Sensed { terms: self.agent(lane).terms(sums), rim: Vec2::new(at(10), at(11)) }
    }
}

impl Scene<'_> {
    /// Finds the terms of a band's agents, which are the bodies from `first` on.
    #[inline(always)]
    pub fn sense(&self, first: usize, sensed: &mut [Sensed]) {
        let (Sorted { entries, starts, .. }, end) = (self.sorted, first + sensed.len());
        let ignored = (starts[self.layout.keys as usize] as usize).clamp(first, end);
        entries[ignored..end].iter().for_each(|it| sensed[it.key as usize] = Sensed::default());
        let neighbours = &mut Neighbours { slots: [[0; _]; _], counts: [0; _] };
        let mut block = Block {
            slots: [0; _],
            values: [[0.0; _]; _],
            senses: [[0.0; _]; _],
            sums: [[0.0; _]; _],
        };
        let mut next = first;
        while next < ignored {
            // Whether floors, weights or layers matter. Where they do not, both ways give the same bits.
            let (mut count, mut is_mixed) = (0, self.layout.is_uneven);
            while count < LANES && next < ignored {
                let (entry, Profile { is_avoiding, senses, weight, ignores, .. }) =
                    (&entries[next], self.profile(&entries[next]));
                if *is_avoiding {
                    block.set(count, next, entry, *senses);
                    is_mixed |= (*weight != 1.0) | (ignores.bits() != 0);
                    count += 1;
                }
                next += 1;
            }
            block.begin();
            for class in self.layout.classes() {
                self.list(&block, count, class, neighbours);
                if is_mixed || class.has_weights || class.is_large {
                    self.add::<true>(&mut block, neighbours, class.is_large);
                } else {
                    self.add::<false>(&mut block, neighbours, false);
                }
            }
            for lane in 0..count {
                sensed[entries[block.slots[lane] as usize].key as usize] = block.sensed(lane);
            }
        }
    }

    #[inline(always)]
    fn profile(&self, entry: &Entry) -> &Profile {
        &self.profiles[entry.profile as usize]
    }

    /// Lists the bodies of a class that may be in each agent's sight.
    #[inline(always)]
    fn list(&self, block: &Block, agents: usize, class: &SizeClass, neighbours: &mut Neighbours) {
        let SizeClass { cells, first_key, widest, is_large, .. } = *class;
        let (mut boxes, mut ranges) = ([[0; LANES]; 4], [0.0; LANES]);
        for lane in 0..LANES {
            let Avoider { body, senses, .. } = block.agent(lane);
            let reach =
                at_most(body.radius + if is_large { SIGHT } else { senses.sight }, MOST_REACH);
            let (range, at) = (reach + widest, body.position);
            let is_near = (at.x - reach <= class.high.x)
                & (at.y - reach <= class.high.y)
                & (at.x + reach >= class.low.x)
                & (at.y + reach >= class.low.y);
            let (low, high) = (cells.cell(at - range), cells.cell(at + range));
            (boxes[0][lane], boxes[1][lane], boxes[2][lane]) = (low.x, low.y, high.x);
            (boxes[3][lane], ranges[lane]) = (if is_near { high.y + 1 } else { 0 }, range * range);
        }
        let ([xs, ys], starts) = (&self.sorted.places, &self.sorted.starts[first_key as usize..]);
        let ys = &ys[..xs.len()];
        neighbours.counts = [0; _];
        for lane in 0..agents {
            let (own, slots) =
                ((block.agent(lane).body.position, ranges[lane]), &mut neighbours.slots[lane]);
            let mut count = 0;
            for row in boxes[1][lane]..boxes[3][lane] {
                let [bodies, wrapped] =
                    cells.row(starts, IVec2::new(boxes[0][lane], row), boxes[2][lane]);
                count = add_near(own, [xs, ys], bodies, slots, count);
                if !wrapped.is_empty() {
                    count = add_near(own, [xs, ys], wrapped, slots, count);
                }
            }
            neighbours.counts[lane] = count as u32;
        }
    }

    #[inline(always)]
    fn add<const IS_MIXED: bool>(
        &self,
        block: &mut Block,
        neighbours: &mut Neighbours,
        are_large: bool,
    ) {
        let most = (neighbours.counts.into_iter().fold(0, u32::max) as usize).min(MOST_NEIGHBOURS);
        let (entries, mut sums) = (&self.sorted.entries[..], block.sums);
        for nth in 0..most {
            let (mut motions, mut radii, mut shares) =
                ([[0.0; 4]; LANES], [0.0; LANES], [1.0; LANES]);
            for lane in 0..LANES {
                // An agent's own copy has no effect, so it fills up a short list.
                let is_listed = (nth as u32) < neighbours.counts[lane];
                let slot = std::hint::select_unpredictable(
                    is_listed,
                    neighbours.slots[lane][nth],
                    block.slots[lane],
                ) as usize;
                (motions[lane], radii[lane]) = (entries[slot].motion, entries[slot].radius);
                if IS_MIXED {
                    shares[lane] = self.share(&entries[block.slots[lane] as usize], &entries[slot]);
                }
            }
            for lane in 0..LANES {
                let (mut agent, [x, y, vx, vy]) = (block.agent(lane), motions[lane]);
                let other = Body {
                    position: Vec2::new(x, y),
                    velocity: Vec2::new(vx, vy),
                    radius: radii[lane],
                };
                agent.senses.sight = if are_large { SIGHT } else { agent.senses.sight };
                let [a, b, c, d, e, f, g, h, i, j] = agent.sums_of(other);
                let mut add = |part: usize, value: f32| sums[part][lane] += value * shares[lane];
                _ = (
                    add(0, a),
                    add(1, b),
                    add(2, c),
                    add(3, d),
                    add(4, e),
                    add(5, f),
                    add(6, g),
                    add(7, h),
                    add(8, i),
                    add(9, j),
                );
                if IS_MIXED {
                    let (towards, gap) = agent.bearing(other);
                    let rim = towards * -only_if(are_large, intrusion(gap, SKIRTING));
                    _ = (add(10, rim.x), add(11, rim.y));
                }
            }
        }
        block.sums = sums;
    }

    /// How much of the giving way an agent does before a body: none for one on another floor or an ignored
    /// layer, 1 for its equal, and up to 2 for a heavier one.
    #[inline(always)]
    fn share(&self, agent: &Entry, other: &Entry) -> f32 {
        let (own, theirs) = (self.profile(agent), self.profile(other));
        // On a slope, large bodies touch while their centres are at very different heights.
        let bulk = 0.5 * at_least(agent.radius + other.radius - 1.0, 0.0);
        let is_level = (other.height - agent.height).abs() < FLOOR_HEIGHT + bulk;
        let ratio = if theirs.layer.bits() != 0 { own.weight / theirs.weight } else { 1.0 };
        only_if(
            is_level & (own.ignores.bits() & theirs.layer.bits() == 0),
            2.0 / (1.0 + ratio * ratio),
        )
    }
}

/// Adds to a list of `count` slots the bodies whose squared distance from a point is less than `range`, and
/// returns the new count. Nothing branches on a distance, which would be hard to predict.
#[inline(always)]
fn add_near(
    (point, range): (Vec2, f32),
    [xs, ys]: [&[f32]; 2],
    bodies: Range<usize>,
    slots: &mut [u32; MOST_NEIGHBOURS + WIDTH],
    mut count: usize,
) -> usize {
    let (mut at, end) = (bodies.start, bodies.end.min(bodies.start + MOST_IN_A_ROW));
    loop {
        let (x, y, mut bits) = (&xs[at..at + WIDTH], &ys[at..at + WIDTH], 0);
        for nth in 0..WIDTH {
            // With a bit at position 0, the compiler would take that lane out of the vector.
            bits |= if point.distance_squared(Vec2::new(x[nth], y[nth])) < range {
                256 << nth
            } else {
                0_u32
            };
        }
        let near = (bits & ((256 << (end - at).min(WIDTH)) - 1)) >> 8;
        for nth in 0..WIDTH {
            slots[count + nth] = at as u32 + SET_BITS[near as usize][nth];
        }
        (count, at) = ((count + near.count_ones() as usize).min(MOST_NEIGHBOURS), at + WIDTH);
        if at >= end {
            return count;
        }
    }
}
