//! Initial values that differ from entity to entity.

use std::any::Any;

use glam::{Vec2, Vec3};
use mass::Random;
use serde::de::{Deserializer, Error as _};
use serde::{Deserialize, Serialize};

/// A value, or a way to draw one for each entity.
///
/// In a file it is `1.3`, `{ between = [1.2, 1.5] }`, or
/// `{ one_of = [{ value = 1.2, weight = 3 }, { value = 2 }] }`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename = "mass_gameplay::Draw", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Draw<T> {
    /// Always this value.
    Exactly(T),
    /// Evenly from the first to the second, both included. For numbers, `Vec2` and `Vec3`.
    Between(T, T),
    /// One of these, in proportion to its weight.
    OneOf(Vec<Weighted<T>>),
}

/// A row of a weighted table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighted<T> {
    /// The outcome.
    pub value: T,
    /// How often it comes, against the other rows; 1 unless a file says otherwise.
    #[serde(default = "one")]
    pub weight: f64,
}

fn one() -> f64 {
    1.0
}

impl<T> Draw<T> {
    /// The name by which the reader of configs knows a draw, and takes a bare value for one.
    pub(crate) const NAME: &str = "mass_gameplay::Draw";

    /// A weighted table, from pairs of value and weight.
    pub fn one_of(rows: impl IntoIterator<Item = (T, f64)>) -> Self {
        Self::OneOf(rows.into_iter().map(|(value, weight)| Weighted { value, weight }).collect())
    }

    /// The ends of a range, or the rows of a table.
    pub(crate) fn extremes(&self) -> Vec<&T> {
        match self {
            Self::Exactly(value) => vec![value],
            Self::Between(low, high) => vec![low, high],
            Self::OneOf(rows) => rows.iter().map(|row| &row.value).collect(),
        }
    }
}

impl<T: Clone + 'static> Draw<T> {
    /// Draws a value.
    ///
    /// # Panics
    /// On a table without weight, or a range of what is no number. A config with either is refused.
    #[inline]
    pub fn sample(&self, random: &mut Random) -> T {
        match self {
            Self::Exactly(value) => value.clone(),
            Self::Between(low, high) => {
                (RangeSampler::of().expect(NO_RANGE).draw)(low, high, random)
            }
            Self::OneOf(rows) => pick(rows, random).clone(),
        }
    }
}

pub(crate) const NO_RANGE: &str = "`between` needs numbers or vectors; use `one_of` for this value";
pub(crate) const BACKWARDS: &str = "`between` needs the lower end first";

impl<T: 'static> Draw<T> {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        match self {
            Self::Exactly(_) => Ok(()),
            Self::Between(low, high) => (RangeSampler::of().ok_or(NO_RANGE)?.ordered)(low, high)
                .then_some(())
                .ok_or(BACKWARDS),
            Self::OneOf(rows) => check_weights(rows),
        }
    }
}

pub(crate) fn check_weights<T>(rows: &[Weighted<T>]) -> Result<(), &'static str> {
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    if !total.is_finite() || rows.iter().any(|row| row.weight < 0.0) {
        return Err("the weights of `one_of` must be finite, and zero or more");
    }
    (total > 0.0).then_some(()).ok_or("`one_of` needs a row whose weight is more than zero")
}

pub(crate) fn pick<'a, T>(rows: &'a [Weighted<T>], random: &mut Random) -> &'a T {
    let mut left = random.f64() * rows.iter().map(|row| row.weight).sum::<f64>();
    let hit = rows.iter().find(|row| {
        left -= row.weight;
        left < 0.0
    });
    // Rounding can leave a little over.
    &hit.or_else(|| rows.iter().rfind(|row| row.weight > 0.0)).expect("a row has weight").value
}

impl<T> From<T> for Draw<T> {
    fn from(value: T) -> Self {
        Self::Exactly(value)
    }
}

impl<T: Default> Default for Draw<T> {
    fn default() -> Self {
        Self::Exactly(T::default())
    }
}

impl<'de, T: Deserialize<'de> + 'static> Deserialize<'de> for Draw<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "mass_gameplay::Draw", rename_all = "snake_case")]
        enum Unchecked<T> {
            Exactly(T),
            Between(T, T),
            OneOf(Vec<Weighted<T>>),
        }
        let draw = match Unchecked::deserialize(deserializer)? {
            Unchecked::Exactly(value) => Self::Exactly(value),
            Unchecked::Between(low, high) => Self::Between(low, high),
            Unchecked::OneOf(rows) => Self::OneOf(rows),
        };
        draw.check().map(|()| draw).map_err(D::Error::custom)
    }
}

/// The number that is `share` of the way from `low` to `high`.
#[inline]
pub(crate) fn real_between(low: f64, high: f64, share: f64) -> f64 {
    (low * (1.0 - share) + high * share).max(low).min(high)
}

/// As [`real_between`], with an equal chance for each whole number.
#[inline]
pub(crate) fn whole_between(low: i128, high: i128, share: f64) -> i128 {
    high.min(low + ((high - low + 1) as f64 * share) as i128)
}

/// How to draw from a range of `T`. It is looked up by type rather than through a bound, so that
/// any type can be in a table without an impl; the look-up folds away when compiled.
#[derive(Clone)]
struct RangeSampler<T> {
    ordered: fn(&T, &T) -> bool,
    draw: fn(&T, &T, &mut Random) -> T,
}

impl<T: 'static> RangeSampler<T> {
    #[inline(always)]
    fn of() -> Option<Self> {
        macro_rules! samplers {
            ($($ty:ty),+ => $ordered:expr, $draw:expr) => {$(
                let sampler = RangeSampler::<$ty> { ordered: $ordered, draw: $draw };
                if let Some(&Self { ordered, draw }) = (&sampler as &dyn Any).downcast_ref() {
                    return Some(Self { ordered, draw });
                }
            )+};
        }
        #[inline]
        fn real(low: f32, high: f32, random: &mut Random) -> f32 {
            let share = random.f32();
            (low * (1.0 - share) + high * share).max(low).min(high)
        }
        samplers!(f32 => |a, b| a <= b, |a, b, random| real(*a, *b, random));
        samplers!(f64 => |a, b| a <= b, |a, b, random| real_between(*a, *b, random.f64()));
        samplers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |a, b| a <= b,
            |a, b, random| whole_between(*a as i128, *b as i128, random.f64()) as _);
        samplers!(Vec2, Vec3 => |a, b| a.cmple(*b).all(), |a, b, random| {
            let mut point = *a;
            (0..a.to_array().len()).for_each(|axis| point[axis] = real(a[axis], b[axis], random));
            point
        });
        None
    }
}

/// One stream of random numbers for each entity of a spawn, whatever the batches.
#[derive(Clone, Copy)]
pub(crate) struct Streams(u64);

impl Streams {
    /// Odd, and unrelated to the step of [`Random`], so that the streams do not overlap.
    const STRIDE: u64 = 0xd134_2543_de82_ef95;

    pub fn new(seed: u64) -> Self {
        Self(Random::new(seed).u64())
    }

    /// Unrelated streams for each name.
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |streams, byte| Self::new(streams.0 ^ u64::from(byte)))
    }

    /// The streams from that entity on.
    #[inline]
    pub fn skip(self, entities: u64) -> Self {
        Self(self.0.wrapping_add(entities.wrapping_mul(Self::STRIDE)))
    }

    #[inline]
    pub fn nth(self, entity: u64) -> Random {
        Random::new(self.skip(entity).0)
    }
}
