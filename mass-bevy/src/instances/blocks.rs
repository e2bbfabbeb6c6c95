//! The entities that draw one mesh of a model.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::mesh::{Indices, MeshTag, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferInitDescriptor, BufferUsages};
use bevy::render::renderer::RenderDevice;

use super::material::{InstancedMaterial, Instancing};
use crate::model::{Baked, BakedPart, Vertex};

/// About how many vertices a block has. More would mean fewer entities, but more memory.
const VERTICES: usize = 1 << 16;

#[derive(SystemParam)]
pub(crate) struct BlockAssets<'w, 's> {
    commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<InstancedMaterial>>,
}

pub(super) struct Blocks {
    mesh: Handle<Mesh>,
    material: Handle<InstancedMaterial>,
    copies: usize,
    entities: Vec<Entity>,
}

impl Blocks {
    pub fn new(
        model: &Baked,
        part: &BakedPart,
        instances: &Buffer,
        device: &RenderDevice,
        assets: &mut BlockAssets,
    ) -> Self {
        let vertices = part.mesh.count_vertices();
        let copies = VERTICES.div_ceil(vertices);
        let contents = bytemuck::cast_slice::<Vertex, u8>(&part.vertices);
        let frames = BufferInitDescriptor {
            label: Some("mass vertex animation"),
            contents,
            usage: BufferUsages::STORAGE,
        };
        let clip = |nth: usize| {
            model.clips.get(nth).map_or(UVec2::ZERO, |it| UVec2::new(it.first, it.steps))
        };
        let extension = Instancing {
            instances: instances.clone(),
            frames: device.create_buffer_with_data(&frames),
            mesh: UVec4::new(vertices as u32, copies as u32, part.is_tinted.into(), 0),
            clips: std::array::from_fn(|nth| (clip(2 * nth), clip(2 * nth + 1)).into()),
        };
        let material =
            assets.materials.add(InstancedMaterial { base: part.material.clone(), extension });
        Self {
            mesh: assets.meshes.add(repeated(&part.mesh, copies)),
            material,
            copies,
            entities: Vec::new(),
        }
    }

    pub fn read_from(&self, instances: &Buffer, assets: &mut BlockAssets) {
        if let Some(mut material) = assets.materials.get_mut(&self.material) {
            material.extension.instances = instances.clone();
        }
    }

    /// Spawns or despawns blocks, until there are just enough for that many instances.
    pub fn cover(&mut self, instances: usize, assets: &mut BlockAssets) {
        let needed = instances.div_ceil(self.copies);
        for entity in self.entities.drain(needed.min(self.entities.len())..) {
            assets.commands.entity(entity).try_despawn();
        }
        for nth in self.entities.len()..needed {
            let look = (Mesh3d(self.mesh.clone()), MeshMaterial3d(self.material.clone()));
            self.entities
                .push(assets.commands.spawn((look, MeshTag(nth as u32), NoFrustumCulling)).id());
        }
    }
}

/// The position of each vertex holds its number in the mesh, and the number of its copy.
fn repeated(mesh: &Mesh, copies: usize) -> Mesh {
    let vertices = mesh.count_vertices();
    let numbers =
        (0..vertices * copies).map(|nth| [(nth % vertices) as f32, (nth / vertices) as f32, 0.0]);
    let one: Vec<usize> =
        mesh.indices().map_or_else(|| (0..vertices).collect(), |it| it.iter().collect());
    let indices =
        (0..copies).flat_map(|copy| one.iter().map(move |it| (copy * vertices + it) as u32));
    let colours = match mesh.attribute(Mesh::ATTRIBUTE_COLOR) {
        Some(VertexAttributeValues::Float32x4(colours)) => colours[..vertices].repeat(copies),
        _ => vec![[1.0; 4]; vertices * copies],
    };
    let mut block = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_indices(Indices::U32(indices.collect()))
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(numbers))
        // Bevy lights only a mesh that has normals, though ours come from the frames.
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; vertices * copies])
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours);
    for attribute in [Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1] {
        if let Some(VertexAttributeValues::Float32x2(values)) = mesh.attribute(attribute) {
            block.insert_attribute(attribute, values[..vertices].repeat(copies));
        }
    }
    block
}
