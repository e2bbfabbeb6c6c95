//! Telling one state of a grid or a mesh from another, and where the two differ.
//!
//! A revision is a hash of the contents. Unlike a counter, it also tells a ground from one that
//! replaces it, and it is the same again after a rollback.

use std::collections::BTreeMap;

use glam::Vec2;
use mass::Random;
use serde::{Deserialize, Serialize};

use super::NavError;
use crate::limits::NAV_EDITS;

/// Zero for no words.
pub(super) fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |state, word| Random::new(Random::new(state).u64() ^ word).u64())
}

pub(super) fn hash_floats(floats: impl IntoIterator<Item = f32>) -> u64 {
    hash(floats.into_iter().map(|it| it.to_bits().into()))
}

/// A box within which the ground has changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Change {
    pub low: Vec2,
    pub high: Vec2,
    /// Whether there may be a cheaper way through it now. If not, only a route that crosses it is touched.
    pub opens: bool,
}

impl Change {
    pub fn union(self, other: Self) -> Self {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Self { low, high, opens: self.opens || other.opens }
    }

    pub fn grown(self, metres: f32) -> Self {
        Self { low: self.low - metres, high: self.high + metres, ..self }
    }

    #[inline]
    pub fn distance(&self, point: Vec2) -> f32 {
        point.max(self.low).min(self.high).distance(point)
    }

    /// Whether a way of that length between the two points could pass through it.
    #[inline]
    pub fn is_within_reach(&self, from: Vec2, to: Vec2, metres: f32) -> bool {
        self.distance(from) + self.distance(to) <= metres
    }

    pub fn is_crossed(&self, from: Vec2, to: Vec2) -> bool {
        let (middle, half, across) =
            ((self.low + self.high) / 2.0, (self.high - self.low) / 2.0, (to - from).perp());
        from.min(to).cmple(self.high).all()
            && from.max(to).cmpge(self.low).all()
            && (middle - from).dot(across).abs() <= half.dot(across.abs())
    }
}

/// Something that the game adds to a ground and removes again: a link or a volume.
pub(super) trait Edit: Clone + PartialEq {
    const PLURAL: &str;

    fn hash(&self) -> u64;

    fn check(&self) -> Result<(), NavError>;
}

/// Edits by their numbers, which are never used twice.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "(u32, Vec<(u32, T)>)", into = "(u32, Vec<(u32, T)>)")]
pub(super) struct Edits<T: Edit> {
    all: BTreeMap<u32, T>,
    next: u32,
    hash: u64,
}

impl<T: Edit> Default for Edits<T> {
    fn default() -> Self {
        Self { all: BTreeMap::new(), next: 0, hash: 0 }
    }
}

impl<T: Edit> From<Edits<T>> for (u32, Vec<(u32, T)>) {
    fn from(edits: Edits<T>) -> Self {
        (edits.next, edits.all.into_iter().collect())
    }
}

impl<T: Edit> TryFrom<(u32, Vec<(u32, T)>)> for Edits<T> {
    type Error = NavError;

    fn try_from((next, all): (u32, Vec<(u32, T)>)) -> Result<Self, NavError> {
        let mut edits = Self::default();
        for (number, edit) in all {
            edits.next = edits.next.max(number);
            edits.add(edit)?;
        }
        edits.next = edits.next.max(next);
        Ok(edits)
    }
}

impl<T: Edit> Edits<T> {
    pub fn add(&mut self, edit: T) -> Result<u32, NavError> {
        edit.check()?;
        // A flow field keeps a link's number in 31 bits.
        if self.all.len() >= NAV_EDITS || self.next >= i32::MAX as u32 {
            return Err(NavError::TooMany { what: T::PLURAL, limit: NAV_EDITS });
        }
        self.hash ^= hash([self.next.into(), edit.hash()]);
        self.all.insert(self.next, edit);
        self.next += 1;
        Ok(self.next - 1)
    }

    pub fn remove(&mut self, number: u32) -> Option<T> {
        let edit = self.all.remove(&number)?;
        self.hash ^= hash([number.into(), edit.hash()]);
        Some(edit)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.all.iter().map(|(&number, edit)| (number, edit))
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Its edits that the other lacks.
    pub fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a T> {
        let count = if self.hash == other.hash { 0 } else { self.all.len() };
        self.all.iter().take(count).filter(|it| other.all.get(it.0) != Some(it.1)).map(|it| it.1)
    }
}
