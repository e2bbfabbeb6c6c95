//! Random numbers that depend only on the seed, the frame, the processor and the entity.
//!
//! The generator is SplitMix64. Its numbers are part of what a deterministic run promises.

use std::ops::Range;

use crate::change::WorldCell;
use crate::{Entity, World};

/// A stream of random numbers. As a parameter it is the entity's own for this frame and this
/// processor, so it gives the same numbers on any thread count. It is not for cryptography.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Heading(f32);
///
/// #[processor(parallel)]
/// fn wander(heading: &mut Heading, mut random: Random) {
///     heading.0 += random.range(-0.1..0.1);
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Random(u64);

/// Where the streams of one frame come from: a parameter for a processor that does not run once per
/// entity, or the result of [`World::random_source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomSource(u64);

impl Random {
    /// A stream from a seed of your own.
    #[inline(always)]
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Any `u64`.
    #[inline(always)]
    pub fn u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// Any `u32`.
    #[inline(always)]
    pub fn u32(&mut self) -> u32 {
        (self.u64() >> 32) as u32
    }

    /// From 0 up to, but not including, 1.
    #[inline(always)]
    pub fn f32(&mut self) -> f32 {
        (self.u64() >> 40) as f32 / (1 << 24) as f32
    }

    /// From 0 up to, but not including, 1.
    #[inline(always)]
    pub fn f64(&mut self) -> f64 {
        (self.u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// From the start of the range to its end, which rounding can reach.
    #[inline(always)]
    pub fn range(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * self.f32()
    }

    /// From 0 up to, but not including, `count`; 0 if `count` is.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.u64()) * count as u128) >> 64) as usize
    }

    /// True with that probability.
    #[inline(always)]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }
}

#[inline(always)]
fn mix(state: u64, word: u64) -> u64 {
    Random(Random(state).u64() ^ word).u64()
}

impl RandomSource {
    /// The entity's stream.
    #[inline(always)]
    pub fn of(self, entity: Entity) -> Random {
        Random(mix(self.0, entity.to_bits()))
    }

    /// The stream that belongs to no entity.
    pub fn for_frame(self) -> Random {
        Random(mix(self.0, 0))
    }

    /// The source of the world's running frame.
    pub(crate) fn of_frame(world: WorldCell<'_>) -> Self {
        Self(mix(world.seed(), world.time().frame()))
    }

    /// What sets the numbers of the processor with this stable name apart from all others.
    pub(crate) fn salt_of(name: &str) -> u64 {
        name.bytes().map(u64::from).fold(0, mix)
    }

    pub(crate) fn salted(self, salt: u64) -> Self {
        Self(mix(self.0, salt))
    }
}

impl World {
    /// The source of this frame's random numbers for code outside the processors.
    pub fn random_source(&self) -> RandomSource {
        RandomSource::of_frame(self.cell())
    }
}
