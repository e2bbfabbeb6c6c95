//! What the shader reads of a model's instances. `instances.wgsl` has the same layouts.

use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use bytemuck::{Pod, Zeroable};
use mass_gameplay::{CustomData, MeshInstances};

use crate::model::Baked;
use crate::tracks::{Playing, Track, Tracks};

/// The instances of one task.
const JOB: usize = 8192;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    count: u32,
    /// From 0 at the simulation's earlier frame to 1 at its later one: now, and in the picture before.
    between: [f32; 2],
    fade: f32,
    reach: f32,
    padding: [f32; 3],
}

impl Header {
    pub fn new(model: &Baked) -> Self {
        Self { reach: model.reach, ..Self::default() }
    }

    pub fn advance(&mut self, count: usize, between: f32, since: f32, fade: f32) {
        (self.count, self.between, self.fade) = (count as u32, [between, between - since], fade);
    }
}

/// One instance, in the coordinates of Mass. The 16-bit numbers are fractions.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    matrix: [f32; 12],
    back: [f32; 3],
    /// Ten bits each of red, green and blue.
    colour: u32,
    turn: [i16; 2],
    clips: [u8; 2],
    weight: u16,
    /// The phase and the advance of both clips.
    phases: [[u16; 2]; 2],
}

/// What multiplies an entity's linear colour. The fourth number says how strongly, so zeros leave it as it is.
#[inline]
pub(crate) fn tint(CustomData([red, green, blue, strength]): CustomData) -> Vec3 {
    Vec3::ONE.lerp(Vec3::new(red, green, blue), strength).clamp(Vec3::ZERO, Vec3::ONE)
}

/// Fills the records from the first instances, on all compute threads.
pub(super) fn fill(
    records: &mut [Record],
    instances: &MeshInstances,
    model: &Baked,
    tracks: &Tracks,
) {
    let (rows, _) = instances.floats().as_chunks();
    let jobs = records.chunks_mut(JOB).zip(rows.chunks(JOB).zip(instances.entities().chunks(JOB)));
    ComputeTaskPool::get().scope(|scope| {
        for (records, (rows, entities)) in jobs {
            scope.spawn(async move {
                let unknown = Track::default();
                for ((record, row), &entity) in records.iter_mut().zip(rows).zip(entities) {
                    *record = Record::new(row, tracks.of(entity).unwrap_or(&unknown), model);
                }
            });
        }
    });
}

impl Record {
    #[inline]
    fn new(row: &[f32; MeshInstances::STRIDE], track: &Track, model: &Baked) -> Self {
        let (
            &[ref matrix @ .., _, _, _, _, red, green, blue, strength],
            Track { turn, playing, fading, .. },
        ) = (row, track);
        let colour = (tint(CustomData([red, green, blue, strength])) * 1023.0 + 0.5).as_uvec3();
        let (fraction, signed) = (|it: f32| (it * 65535.0) as u16, |it: f32| (it * 32767.0) as i16);
        let phases = |it: &Playing| [fraction(it.phase), fraction(it.advance)];
        Self {
            matrix: *matrix,
            back: track.back.into(),
            colour: colour.x | colour.y << 10 | colour.z << 20,
            turn: [signed(turn.x), signed(turn.y)],
            clips: [model.clip(playing.clip), model.clip(fading.clip)],
            weight: fraction(track.weight),
            phases: [phases(playing), phases(fading)],
        }
    }
}
