//! Keeps two entities from being spawned on one point.

use crate::Transform;

/// A position to the millimetre, in the upper 96 bits. Two entities on one position are stacked.
fn position_key(point: &Transform) -> u128 {
    // Adding zero turns -0 into 0.
    let bits = |metres: f32| ((metres * 1000.0).round_ties_even() + 0.0).to_bits();
    point.position.to_array().into_iter().fold(0, |key, it| (key | u128::from(bits(it))) << 32)
}

/// The positions that are taken. Repeats are found by sorting, which for a million points is
/// several times as fast as a hash set and its cache misses.
pub(super) struct TakenPositions(Vec<u128>);

impl TakenPositions {
    pub fn new<'a>(taken: impl Iterator<Item = &'a Transform>) -> Self {
        Self(taken.map(position_key).collect())
    }

    /// Takes the first `wanted` points that are free, or as many as there are.
    pub fn take(&mut self, points: &[Transform], wanted: usize) -> Vec<Transform> {
        // This many are enough unless they repeat each other.
        let enough = &points[..points.len().min(wanted + self.0.len())];
        let mut free = self.free_of(enough);
        if free.len() < wanted && enough.len() < points.len() {
            free = self.free_of(points);
        }
        free.truncate(wanted);
        self.0.extend(free.iter().map(position_key));
        free
    }

    /// The points, in order, whose position is neither taken nor that of an earlier one.
    fn free_of(&self, points: &[Transform]) -> Vec<Transform> {
        // The lower bits number the points from 1, so a taken position sorts before any point on
        // it.
        let numbered = points.iter().zip(1..).map(|(point, number)| position_key(point) | number);
        let mut keys: Vec<u128> = self.0.iter().copied().chain(numbered).collect();
        keys.sort_unstable();
        let mut is_free = vec![false; points.len() + 1];
        for same_position in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            is_free[same_position[0] as u32 as usize] = true;
        }
        points.iter().zip(&is_free[1..]).filter(|(_, free)| **free).map(|(it, _)| *it).collect()
    }
}
