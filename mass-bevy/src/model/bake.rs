//! Vertex animation: every vertex of a model, at every frame of its clips.

use std::f32::consts::PI;

use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::Model;
use super::rig::Rig;

/// Frames a second. The shader interpolates between them.
const RATE: f32 = 30.0;

/// The largest buffer that every graphics card can bind.
const MOST_BYTES: usize = 128 << 20;

/// An instance names its clip in one byte.
const MOST_CLIPS: usize = 256;

/// As the shader reads it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    position: [f32; 3],
    normal: [i8; 4],
}

#[derive(Debug)]
pub(crate) struct BakedClip {
    name: String,
    /// `None` for the rest pose of a model without clips.
    pub asset: Option<Handle<AnimationClip>>,
    pub seconds: f32,
    /// Its frames are those from `first` to `first + steps`, both included.
    pub first: u32,
    pub steps: u32,
}

#[derive(Debug)]
pub(crate) struct BakedPart {
    pub mesh: Mesh,
    pub material: StandardMaterial,
    pub is_tinted: bool,
    /// Frame by frame.
    pub vertices: Vec<Vertex>,
}

#[derive(Debug)]
pub(crate) struct Baked {
    pub scene: Option<Handle<WorldAsset>>,
    /// Turns and scales the source so that it faces Bevy's forward, at its height. The vertices include it.
    pub fit: Transform,
    /// At rest.
    pub bounds: Aabb3d,
    /// The furthest that any vertex ever is from the origin.
    pub reach: f32,
    pub parts: Vec<BakedPart>,
    /// There is at least one.
    pub clips: Vec<BakedClip>,
    /// For each number of a config's clip, its position in `clips`.
    found: Vec<u8>,
}

/// The clip of that name in any case, or else the one with the shortest name that contains it, such as `Armature|Walking`.
pub(super) fn find<'a>(name: &str, clips: impl Iterator<Item = &'a str>) -> Option<usize> {
    let name = name.to_lowercase();
    clips
        .enumerate()
        .filter(|it| it.1.to_lowercase().contains(&name))
        .min_by_key(|it| it.1.len())
        .map(|it| it.0)
}

impl Baked {
    pub(super) fn new(rig: &Rig, model: &Model, assets: &AssetServer) -> Result<Self, String> {
        let (fit, bounds) = fit(rig, model)?;
        warn_of_unknown_materials(rig, model);
        let chosen = |nth: &usize| {
            let finds = |name: &String| find(name, rig.clips.iter().map(|it| it.0)) == Some(*nth);
            *nth == 0 || model.clips.as_ref().is_none_or(|names| names.iter().any(finds))
        };
        let sources: Vec<_> =
            (0..rig.clips.len()).filter(chosen).map(|nth| rig.clips[nth]).collect();
        let steps = |clip: &AnimationClip| (clip.duration() * RATE).ceil().max(1.0);
        let frames = sources.iter().map(|it| steps(it.1) + 1.0).sum::<f32>().max(2.0);
        let vertices: usize = rig.parts.iter().map(|it| it.positions.len()).sum();
        if sources.len() > MOST_CLIPS
            || frames * (vertices * size_of::<Vertex>()) as f32 > MOST_BYTES as f32
        {
            return Err(format!(
                "has {vertices} vertices in {frames} frames of {} clips, past the limit of {} MiB and {MOST_CLIPS} clips; \
                 choose some with `Model::clips`, or use a coarser mesh",
                sources.len(),
                MOST_BYTES >> 20,
            ));
        }

        let (mut clips, mut poses) = (Vec::new(), Vec::new());
        for (name, clip) in sources {
            let (seconds, first, steps) = (clip.duration(), poses.len() as u32, steps(clip) as u32);
            let pose = |step: u32| {
                rig.pose(fit.compute_affine(), Some((clip, seconds * step as f32 / steps as f32)))
            };
            poses.extend((0..=steps).map(pose));
            clips.push(BakedClip {
                name: name.to_owned(),
                asset: Some(assets.add(rig.completed(clip))),
                seconds,
                first,
                steps,
            });
        }
        if clips.is_empty() {
            poses = vec![rig.pose(fit.compute_affine(), None); 2];
            clips.push(BakedClip {
                name: String::new(),
                asset: None,
                seconds: 0.0,
                first: 0,
                steps: 1,
            });
        }
        let mut reach = 0.0_f32;
        let parts = rig.parts.iter().map(|part| {
            let vertices =
                poses.iter().flat_map(|pose| part.vertices(pose)).map(|(position, normal)| {
                    reach = reach.max(position.length());
                    Vertex {
                        position: position.into(),
                        normal: (normal * 127.0).round().extend(0.0).as_i8vec4().into(),
                    }
                });
            let (mesh, material) = (part.mesh.clone(), part.material.clone());
            BakedPart {
                mesh,
                material,
                is_tinted: model.tints(part.material_name),
                vertices: vertices.collect(),
            }
        });
        let parts = parts.collect();
        Ok(Self { scene: rig.scene.clone(), fit, bounds, reach, parts, clips, found: vec![0] })
    }

    pub(super) fn clip_names(&self) -> impl Iterator<Item = &str> {
        self.clips.iter().map(|it| &*it.name)
    }

    /// Looks up the clips of the configs that are new. The first clip stands in for one that is not found.
    pub(super) fn learn(&mut self, names: &[String]) {
        for name in &names[self.found.len() - 1..] {
            self.found.push(find(name, self.clip_names()).unwrap_or(0) as u8);
        }
    }

    /// The position in `clips` for the number of a config's clip.
    #[inline]
    pub fn clip(&self, number: u16) -> u8 {
        self.found.get(usize::from(number)).copied().unwrap_or(0)
    }
}

fn warn_of_unknown_materials(rig: &Rig, model: &Model) {
    let materials: Vec<_> = rig.parts.iter().filter_map(|it| it.material_name).collect();
    for name in model.tinted.iter().flatten().filter(|it| !materials.contains(&it.as_str())) {
        warn!("a model has no material `{name}` to tint; it has {materials:?}");
    }
}

fn fit(rig: &Rig, model: &Model) -> Result<(Transform, Aabb3d), String> {
    let turned =
        Transform::from_rotation(Quat::from_rotation_y(if rig.scene.is_some() { PI } else { 0.0 }));
    let rest = rig.pose(turned.compute_affine(), None);
    let points = rig.parts.iter().flat_map(|it| it.vertices(&rest)).map(|it| it.0);
    let bounds = Aabb3d::from_point_cloud(Isometry3d::IDENTITY, points);
    let Some(height) = model.height else { return Ok((turned, bounds)) };
    let scale = height / (2.0 * bounds.half_size().y);
    if !(scale.is_finite() && scale > 0.0) {
        return Err(format!(
            "is {} m high, and cannot be scaled to {height} m",
            2.0 * bounds.half_size().y
        ));
    }
    let lift = Vec3::NEG_Y * bounds.min.y * scale;
    let bounds = Aabb3d { min: bounds.min * scale, max: bounds.max * scale }.translated_by(lift);
    Ok((turned.with_translation(lift).with_scale(Vec3::splat(scale)), bounds))
}
