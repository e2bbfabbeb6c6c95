//! Bevy's standard material, with a vertex shader that reads instances and baked frames.

use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Buffer};
use bevy::shader::ShaderRef;

pub(super) type InstancedMaterial = ExtendedMaterial<StandardMaterial, Instancing>;

const SHADER: &str = "embedded://mass_bevy/instances/instances.wgsl";

#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub(crate) struct Instancing {
    #[storage(100, read_only, buffer, visibility(vertex))]
    pub instances: Buffer,
    #[storage(101, read_only, buffer, visibility(vertex))]
    pub frames: Buffer,
    /// The vertices of the mesh, its copies in a block, and 1 if it is tinted.
    #[uniform(102)]
    pub mesh: UVec4,
    /// The first frame and the steps of each clip, two to an element.
    #[uniform(103)]
    pub clips: [UVec4; 128],
}

impl MaterialExtension for Instancing {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }
}
