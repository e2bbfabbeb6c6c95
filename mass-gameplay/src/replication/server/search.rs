//! Finds the entities near many viewers, in one pass over the columns.
//!
//! A tree or a hash of 100,000 moving entities costs more to build than the few searches of a frame
//! would save. Instead, each strip of ground along x and along y knows which viewers reach it, so
//! two look-ups dismiss nearly every entity.

use glam::Vec3;
use mass::Entity;

use crate::Transform;

const STRIP_METRES: f32 = 4.0;

/// The strips wrap round after this many. That costs only a few more tests of distance.
const STRIPS: usize = 1024;

/// One chunk's entities.
pub(super) struct ChunkView<'w> {
    pub entities: &'w [Entity],
    pub transforms: &'w [Transform],
    pub kind: u16,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub entity: Entity,
    pub position: Vec3,
    pub distance: f32,
    pub kind: u16,
}

/// The most spheres of one search, which each take one bit of a mask.
pub(super) const SPHERES: usize = u64::BITS as usize;

#[inline]
fn strip(metres: f32) -> i32 {
    (metres / STRIP_METRES) as i32
}

/// Fills a list for each sphere, which is a centre and a radius. The chunks are some of a world's.
pub(super) fn search(
    chunks: &[ChunkView<'_>],
    spheres: &[(Vec3, f32)],
    found: &mut [Vec<Candidate>],
) {
    let mut reached = [[0_u64; STRIPS]; 2];
    for (nth, &(centre, radius)) in spheres.iter().enumerate() {
        found[nth].clear();
        for (axis, strips) in reached.iter_mut().enumerate() {
            // The half metre covers any rounding.
            let ends = strip(centre[axis] - radius - 0.5)..=strip(centre[axis] + radius + 0.5);
            ends.take(STRIPS).for_each(|at| strips[at as usize % STRIPS] |= 1 << nth);
        }
    }
    let [along_x, along_y] = &reached;
    for &ChunkView { entities, transforms, kind } in chunks {
        for (entity, &Transform { position, .. }) in entities.iter().zip(transforms) {
            let mut near = along_x[strip(position.x) as usize % STRIPS]
                & along_y[strip(position.y) as usize % STRIPS];
            while near != 0 {
                let nth = near.trailing_zeros() as usize;
                near &= near - 1;
                let (centre, radius) = spheres[nth];
                let distance = position.distance(centre);
                if distance <= radius {
                    found[nth].push(Candidate { entity: *entity, position, distance, kind });
                }
            }
        }
    }
}
