//! The buffers of instances, one for each mesh, which are filled anew in every frame.

use std::collections::BTreeMap;

use glam::{Mat3, Vec2, Vec3};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::agents::follow_agents;
use super::choose::OnServer;
use super::{Animation, Mesh, Representation, RepresentationTrait, Representing, Shown};
use crate::{Off, Scale, Tilt, Transform, VisualLod};

/// Four numbers of your own, such as a colour, that reach an entity's instances and its actor.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CustomData(pub [f32; 4]);

/// A view of one instance in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance<'a>(&'a [f32; MeshInstances::STRIDE]);

impl Instance<'_> {
    /// Of the mesh, with its offset.
    pub fn position(self) -> Vec3 {
        Vec3::new(self.0[3], self.0[7], self.0[11])
    }

    /// The mesh's x axis seen from above. If it is level, its length is its scale.
    pub fn forward(self) -> Vec2 {
        Vec2::new(self.0[0], self.0[4])
    }

    /// The mesh's three axes as columns, each as long as its scale.
    pub fn axes(self) -> Mat3 {
        Mat3::from_cols_array(&std::array::from_fn(|at| self.0[at % 3 * 4 + at / 3]))
    }

    /// The position of the clip in the entity's [`AnimationTrait`](crate::AnimationTrait); 0 without animation.
    pub fn clip(self) -> usize {
        self.0[12] as usize
    }

    /// The seconds into the clip.
    pub fn time(self) -> f32 {
        self.0[13]
    }

    /// Zeros if the entity has none.
    pub fn custom(self) -> CustomData {
        CustomData([self.0[16], self.0[17], self.0[18], self.0[19]])
    }
}

/// All instances of one mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshInstances {
    rows: Vec<[f32; Self::STRIDE]>,
    entities: Vec<Entity>,
}

impl MeshInstances {
    /// The floats of one instance, in five groups of four: the three rows of its 3 x 4 matrix; its
    /// clip, its time and two zeros; and its [`CustomData`].
    pub const STRIDE: usize = 20;

    /// The buffer to upload.
    pub fn floats(&self) -> &[f32] {
        self.rows.as_flattened()
    }

    /// The entity of each instance.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The instances, in the order of the buffer.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Instance<'_>> {
        self.rows.iter().map(Instance)
    }
}

/// What to draw as instances after a frame, by the name of the mesh.
#[derive(Subsystem, Clone, Debug, Default, PartialEq)]
#[mass(thread_safe_read, cosmetic_when = true)]
pub struct Instances(BTreeMap<String, MeshInstances>);

impl Instances {
    /// The instances of a mesh, of which there may be none.
    pub fn of(&self, mesh: &str) -> &MeshInstances {
        static NONE: MeshInstances = MeshInstances { rows: Vec::new(), entities: Vec::new() };
        self.0.get(mesh).unwrap_or(&NONE)
    }

    /// Every mesh that has been drawn so far, by name. One that no longer is has an empty buffer.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &MeshInstances)> {
        self.0.iter().map(|(name, instances)| (&**name, instances))
    }
}

#[inline]
fn row(
    mesh: &Mesh,
    transform: &Transform,
    animation: Option<&Animation>,
    custom: CustomData,
) -> [f32; MeshInstances::STRIDE] {
    let (at, ahead) = (transform.moved(mesh.offset).position, transform.forward * mesh.scale);
    let (clip, time) = animation.map_or((0.0, 0.0), |it| (it.clip().index() as f32, it.time()));
    let groups = [
        [ahead.x, -ahead.y, 0.0, at.x],
        [ahead.y, ahead.x, 0.0, at.y],
        [0.0, 0.0, mesh.scale, at.z],
        [clip, time, 0.0, 0.0],
        custom.0,
    ];
    *groups.as_flattened().as_array().expect("five groups of four")
}

/// Replaces the matrix of a row by that of an entity that has a tilt or a scale.
fn orient(
    row: &mut [f32; MeshInstances::STRIDE],
    mesh: &Mesh,
    at: &Transform,
    tilt: Tilt,
    Scale(scale): Scale,
) {
    let axes = at.axes(tilt) * Mat3::from_diagonal(scale);
    let position = at.position + axes * mesh.offset;
    for (nth, group) in row.chunks_mut(4).take(3).enumerate() {
        group.copy_from_slice(&(axes.row(nth) * mesh.scale).extend(position[nth]).to_array());
    }
}

type InstanceChunk<'a> = (
    (&'a [Entity], &'a [Representation], Has<Off<VisualLod>>, &'a RepresentationTrait),
    (&'a [Transform], Option<&'a [Animation]>, Option<&'a [CustomData]>),
    (Option<&'a [Tilt]>, Option<&'a [Scale]>),
);

#[processor(manual, phase = FrameEnd, group = Representing, after = follow_agents)]
pub(super) fn gather_instances(
    chunks: Query<InstanceChunk<'_>>,
    server: &OnServer,
    instances: &mut Instances,
) {
    for buffer in instances.0.values_mut() {
        buffer.rows.clear();
        buffer.entities.clear();
    }
    for ((entities, all, off, settings), (transforms, animations, customs), (tilts, scales)) in
        &chunks
    {
        if settings.hides(off, server) || all.iter().all(|it| it.shown() != Shown::Instance) {
            continue;
        }
        for mesh in &settings.meshes {
            let buffer = match instances.0.get_mut(&mesh.name) {
                Some(buffer) => buffer,
                None => instances.0.entry(mesh.name.clone()).or_default(),
            };
            let (first, shown) =
                (buffer.rows.len(), |&at: &usize| all[at].shown() == Shown::Instance);
            for at in (0..all.len()).filter(shown) {
                let custom = customs.map_or_else(CustomData::default, |it| it[at]);
                buffer.rows.push(row(mesh, &transforms[at], animations.map(|it| &it[at]), custom));
                buffer.entities.push(entities[at]);
            }
            if tilts.is_some() || scales.is_some() {
                for (row, at) in buffer.rows[first..].iter_mut().zip((0..all.len()).filter(shown)) {
                    let tilt = tilts.map_or_else(Tilt::default, |it| it[at]);
                    orient(
                        row,
                        mesh,
                        &transforms[at],
                        tilt,
                        scales.map_or_else(Scale::default, |it| it[at]),
                    );
                }
            }
        }
    }
}
