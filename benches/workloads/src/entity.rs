//! The entities' data, the choice of a scattered tenth, and the digests that checksums add up.

use crate::Vec3;

/// A position, a velocity and a number that no other entity has.
pub type Body = (Vec3, Vec3, u32);

/// What entity `id` starts with.
#[inline]
pub fn starting_body(id: u32) -> Body {
    churned(id, 0)
}

/// The entity that replaces entity `id` in a round of `deferred_churn`.
#[inline]
pub fn churned(id: u32, round: u32) -> Body {
    let (column, row) = ((id % 1024) as f32, (id / 1024) as f32);
    let position = Vec3 { x: column, y: row, z: round as f32 };
    let velocity = Vec3 { x: 1.0 + row / 512.0, y: 1.0 + column / 256.0, z: 0.5 };
    (position, velocity, id)
}

/// Picks a tenth of the entities. Each round picks anew: moved entities gather at the end of their
/// storage, so a fixed tenth would be scattered only the first time.
#[inline(always)]
pub fn is_chosen(id: u32, round: u32) -> bool {
    lot(id, round) < u32::MAX / 10
}

/// Picks a hundredth in the same way.
#[inline(always)]
pub fn is_rare(id: u32, round: u32) -> bool {
    lot(id, round) < u32::MAX / 100
}

#[inline(always)]
fn lot(id: u32, round: u32) -> u32 {
    let mixed = (id ^ round.wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
    (mixed ^ (mixed >> 15)).wrapping_mul(0xc2b2_ae35)
}

/// The trees of `hierarchy`: a root has nine children, and each of those ten. `None` for a root.
pub fn parent_of(id: usize) -> Option<usize> {
    match id % 100 {
        0 => None,
        1..10 => Some(id - id % 100),
        nth => Some(id - nth + nth / 10),
    }
}

/// The same permutation for every library.
pub fn shuffled<T>(mut handles: Vec<T>) -> Vec<T> {
    for last in (1..handles.len()).rev() {
        handles.swap(last, (mix(last as u64) % (last as u64 + 1)) as usize);
    }
    handles
}

/// What `random_get` adds up: cheap, but it needs the whole position.
#[inline(always)]
pub fn bit_sum(position: &Vec3) -> u64 {
    [position.x, position.y, position.z].map(|axis| u64::from(axis.to_bits())).iter().sum()
}

/// A hash of every bit of one entity. It has 40 bits, so the sum over ten million cannot overflow.
pub fn digest((position, velocity, id): Body) -> u64 {
    let axes = [position, velocity].into_iter().flat_map(|vector| [vector.x, vector.y, vector.z]);
    axes.fold(mix(id.into()), |hash, axis| mix(hash ^ u64::from(axis.to_bits()))) >> 24
}

/// A hash of a value and of whose it is, with as many bits as [`digest`].
pub fn digest_value(owner: u32, value: u32) -> u64 {
    mix(u64::from(owner) << 32 | u64::from(value)) >> 24
}

fn mix(mut bits: u64) -> u64 {
    for _ in 0..3 {
        bits = bits.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits ^= bits >> 32;
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_chooses_another_tenth() {
        let count = |keep: fn(u32) -> bool| (0..1_000_000).filter(|&id| keep(id)).count();
        assert!((99_000..101_000).contains(&count(|id| is_chosen(id, 1))));
        assert!((9_000..11_000).contains(&count(|id| is_chosen(id, 1) && is_chosen(id, 2))));
    }

    #[test]
    fn a_digest_changes_with_one_step() {
        let (mut position, velocity, id) = starting_body(999_999);
        let before = digest((position, velocity, id));
        crate::advance(&mut position, &velocity, crate::DT);
        assert_ne!(digest((position, velocity, id)), before);
    }
}
