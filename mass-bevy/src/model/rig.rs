//! A model's nodes, meshes and clips, read from Bevy's assets, and its vertices at any moment of a clip.

use std::fmt::Debug;

use bevy::animation::{AnimationTargetId, animated_field};
use bevy::gltf::GltfMaterialName;
use bevy::math::Affine3A;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::mesh::{PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::reflect::Reflectable;

use super::{Library, Model, Source};

struct Node {
    /// It comes before its children.
    parent: Option<usize>,
    rest: Transform,
    target: Option<AnimationTargetId>,
}

/// A mesh with its material.
pub(super) struct Part<'a> {
    pub mesh: &'a Mesh,
    pub material: &'a StandardMaterial,
    pub material_name: Option<&'a str>,
    /// The node and the inverse bind pose of each joint. A mesh without a skin has its own node as its one joint.
    joints: Vec<(usize, Affine3A)>,
    /// The joints and weights of each vertex; empty without a skin.
    skin: Vec<([u16; 4], [f32; 4])>,
    pub positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
}

#[derive(Default)]
pub(super) struct Rig<'a> {
    pub scene: Option<Handle<WorldAsset>>,
    nodes: Vec<Node>,
    pub parts: Vec<Part<'a>>,
    /// In the order of the file.
    pub clips: Vec<(&'a str, &'a AnimationClip)>,
}

const GONE: &str =
    "has an asset that is not in the main world; keep `RenderAssetUsages::MAIN_WORLD` for it";

impl<'a> Part<'a> {
    fn new(
        library: &'a Library,
        mesh: &Handle<Mesh>,
        material: &Handle<StandardMaterial>,
        node: usize,
    ) -> Result<Self, String> {
        let (mesh, material) =
            library.meshes.get(mesh).zip(library.materials.get(material)).ok_or(GONE)?;
        let vectors = |attribute| {
            Ok::<_, &str>(
                mesh.try_attribute_option(attribute).or(Err(GONE))?.and_then(|it| it.as_float3()),
            )
        };
        let (positions, normals) = (
            vectors(Mesh::ATTRIBUTE_POSITION)?.unwrap_or_default(),
            vectors(Mesh::ATTRIBUTE_NORMAL)?,
        );
        if mesh.primitive_topology() != PrimitiveTopology::TriangleList || positions.is_empty() {
            return Err("has a mesh that is no list of triangles; triangulate it".into());
        }
        if mesh.attributes().any(|it| it.1.len() != positions.len()) {
            return Err("has a mesh whose attributes differ in length".into());
        }
        if mesh.indices().is_some_and(|all| all.iter().any(|it| it >= positions.len())) {
            return Err("has a triangle with a vertex that its mesh lacks".into());
        }
        let normals = normals.ok_or("has a mesh without normals; compute them")?;
        let joints = vec![(node, Affine3A::IDENTITY)];
        Ok(Self {
            mesh,
            material,
            material_name: None,
            joints,
            skin: Vec::new(),
            positions,
            normals,
        })
    }

    fn bind(
        &mut self,
        skin: &SkinnedMesh,
        nodes: &HashMap<Entity, usize>,
        library: &Library,
    ) -> Option<()> {
        let poses = library.bind_poses.get(&skin.inverse_bindposes)?;
        let joints = skin
            .joints
            .iter()
            .zip(poses.iter())
            .map(|(joint, &pose)| Some((*nodes.get(joint)?, Affine3A::from_mat4(pose))));
        self.joints = joints.collect::<Option<_>>()?;
        let VertexAttributeValues::Uint16x4(joints) =
            self.mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX)?
        else {
            return None;
        };
        let VertexAttributeValues::Float32x4(weights) =
            self.mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT)?
        else {
            return None;
        };
        self.skin = joints.iter().copied().zip(weights.iter().copied()).collect();
        let are_known = joints.as_flattened().iter().all(|&it| usize::from(it) < self.joints.len());
        are_known.then_some(())
    }

    /// The position and normal of each vertex, for the matrices of the nodes.
    pub fn vertices(&self, pose: &[Affine3A]) -> impl Iterator<Item = (Vec3, Vec3)> {
        let joints: Vec<Mat4> =
            self.joints.iter().map(|&(node, bind)| (pose[node] * bind).into()).collect();
        self.positions.iter().zip(self.normals).enumerate().map(
            move |(nth, (&position, &normal))| {
                let (own, weights) =
                    self.skin.get(nth).copied().unwrap_or(([0; 4], [1.0, 0.0, 0.0, 0.0]));
                let matrix: Mat4 = own
                    .iter()
                    .zip(weights)
                    .map(|(&it, weight)| joints[usize::from(it)] * weight)
                    .sum();
                let normal = Mat3::from_mat4(matrix).inverse().transpose() * Vec3::from(normal);
                (matrix.transform_point3(position.into()), normal.normalize_or(Vec3::Y))
            },
        )
    }
}

impl<'a> Rig<'a> {
    pub fn read(model: &Model, library: &'a Library) -> Result<Self, String> {
        let (file, is_skinned) = match &model.source {
            Source::Gltf { file, is_skinned } => {
                (library.files.get(file).ok_or(GONE)?, *is_skinned)
            }
            Source::Mesh(mesh, material) => {
                let nodes = vec![Node { parent: None, rest: Transform::IDENTITY, target: None }];
                return Ok(Self {
                    nodes,
                    parts: vec![Part::new(library, mesh, material, 0)?],
                    ..default()
                });
            }
        };
        let scene = file.default_scene.as_ref().or(file.scenes.first()).ok_or("has no scene")?;
        let mut rig = Self::of_scene(&library.scenes.get(scene).ok_or(GONE)?.world, library)?;
        rig.scene = Some(scene.clone());
        for handle in &file.animations {
            let name = file.named_animations.iter().find(|it| it.1 == handle).map_or("", |it| it.0);
            rig.clips.push((name, library.clips.get(handle).ok_or(GONE)?));
        }
        if rig.parts.is_empty() {
            Err("has no mesh in its scene".into())
        } else if is_skinned && rig.parts.iter().all(|it| it.skin.is_empty()) {
            Err("has no skin, so it cannot be animated; export it with its skeleton, or use `Model::rigid`".into())
        } else if is_skinned && rig.clips.is_empty() {
            Err("has no animation clip; export it with its clips, or use `Model::rigid`".into())
        } else {
            Ok(rig)
        }
    }

    fn of_scene(scene: &'a World, library: &'a Library) -> Result<Self, String> {
        let roots = scene
            .iter_entities()
            .filter(|it| it.contains::<Transform>() && !it.contains::<ChildOf>());
        let mut entities: Vec<(EntityRef, Option<usize>)> = roots.map(|it| (it, None)).collect();
        let mut rig = Self::default();
        while let Some(&(entity, parent)) = entities.get(rig.nodes.len()) {
            let children = entity.get::<Children>().into_iter().flatten();
            entities.extend(children.map(|&child| (scene.entity(child), Some(rig.nodes.len()))));
            rig.nodes.push(Node {
                parent,
                rest: entity.get().copied().unwrap_or_default(),
                target: entity.get().copied(),
            });
        }
        let nodes =
            entities.iter().enumerate().map(|(nth, (entity, _))| (entity.id(), nth)).collect();
        for (nth, (entity, _)) in entities.into_iter().enumerate() {
            let Some((mesh, material)) =
                entity.get::<Mesh3d>().zip(entity.get::<MeshMaterial3d<StandardMaterial>>())
            else {
                continue;
            };
            let mut part = Part::new(library, mesh, material, nth)?;
            part.material_name = entity.get::<GltfMaterialName>().map(|it| &*it.0);
            if let Some(skin) = entity.get() {
                part.bind(skin, &nodes, library)
                    .ok_or("has a skin whose joints or weights do not fit its mesh")?;
            }
            rig.parts.push(part);
        }
        Ok(rig)
    }

    /// A copy that holds at rest whatever only other clips move. Bevy's player would leave that as it last was.
    pub fn completed(&self, clip: &AnimationClip) -> AnimationClip {
        let mut whole = clip.clone();
        for (target, rest) in self.nodes.iter().filter_map(|it| Some((it.target?, it.rest))) {
            self.hold(
                &mut whole,
                target,
                animated_field!(Transform::translation),
                rest.translation,
            );
            self.hold(&mut whole, target, animated_field!(Transform::rotation), rest.rotation);
            self.hold(&mut whole, target, animated_field!(Transform::scale), rest.scale);
        }
        whole
    }

    fn hold<P>(
        &self,
        clip: &mut AnimationClip,
        target: AnimationTargetId,
        field: P,
        rest: P::Property,
    ) where
        P: AnimatableProperty<Property: Clone + Debug + FromReflect + Reflectable> + Clone,
    {
        let moves =
            |clip: &AnimationClip| clip.sample_clamped(field.clone(), target, 0.0).is_some();
        if !moves(clip) && self.clips.iter().any(|it| moves(it.1)) {
            clip.add_curve_to_target(
                target,
                AnimatableCurve::new(field, ConstantCurve::new(Interval::EVERYWHERE, rest)),
            );
        }
    }

    /// The matrix of each node at rest, or so many seconds into a clip.
    pub fn pose(&self, root: Affine3A, moment: Option<(&AnimationClip, f32)>) -> Vec<Affine3A> {
        let mut pose: Vec<Affine3A> = Vec::with_capacity(self.nodes.len());
        for &Node { parent, rest, target } in &self.nodes {
            let local = moment.zip(target).map_or(rest, |((clip, time), target)| Transform {
                translation: clip
                    .sample_clamped(animated_field!(Transform::translation), target, time)
                    .unwrap_or(rest.translation),
                rotation: clip
                    .sample_clamped(animated_field!(Transform::rotation), target, time)
                    .unwrap_or(rest.rotation),
                scale: clip
                    .sample_clamped(animated_field!(Transform::scale), target, time)
                    .unwrap_or(rest.scale),
            });
            pose.push(parent.map_or(root, |it| pose[it]) * local.compute_affine());
        }
        pose
    }
}
