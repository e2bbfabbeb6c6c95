//! Drawing the [`Instances`] of each model.
//!
//! A **block** is a Bevy entity whose mesh holds many copies of one mesh of a model. Its vertex shader moves each copy to
//! one instance. All blocks of a mesh are alike, so Bevy joins them into one draw, and gives them its lighting,
//! shadows and passes as it does any mesh.

mod blocks;
mod material;
mod records;

use std::collections::BTreeMap;

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::{Extract, RenderApp};
use mass_gameplay::{Instances, MeshInstances};

use self::blocks::{BlockAssets, Blocks};
use self::material::InstancedMaterial;
use self::records::{Header, Record};
use crate::model::Ready;
use crate::tracks::Tracks;
use crate::{Mass, Models};

pub(crate) use records::tint;

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "instances.wgsl");
    app.add_plugins(MaterialPlugin::<InstancedMaterial>::default()).init_resource::<Batches>();
    if let Some(render) = app.get_sub_app_mut(RenderApp) {
        render.add_systems(ExtractSchedule, upload);
    }
}

/// All instances of one model.
struct Batch {
    version: u32,
    header: Header,
    records: Vec<Record>,
    /// The frame of the [`Tracks`] that the records are of, and whether the graphics card lacks them.
    frame: Option<u32>,
    is_new: bool,
    buffer: Buffer,
    meshes: Vec<Blocks>,
}

/// By the name of the model.
#[derive(Resource, Default)]
pub(crate) struct Batches(BTreeMap<String, Batch>);

/// With room for the header and that many records.
fn buffer(device: &RenderDevice, records: usize) -> Buffer {
    device.create_buffer(&BufferDescriptor {
        label: Some("mass instances"),
        size: (size_of::<Header>() + records * size_of::<Record>()) as u64,
        usage: BufferUsages::STORAGE | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

impl Batch {
    fn new(model: Ready, device: &RenderDevice, assets: &mut BlockAssets) -> Self {
        let buffer = buffer(device, 1);
        let meshes = model
            .baked
            .parts
            .iter()
            .map(|part| Blocks::new(model.baked, part, &buffer, device, assets))
            .collect();
        let header = Header::new(model.baked);
        Self {
            version: model.version,
            header,
            records: Vec::new(),
            frame: None,
            is_new: false,
            buffer,
            meshes,
        }
    }

    fn fill(
        &mut self,
        instances: &MeshInstances,
        (model, tracks): (Ready, &Tracks),
        device: &RenderDevice,
        assets: &mut BlockAssets,
    ) {
        let room = |bytes: u64| (bytes as usize - size_of::<Header>()) / size_of::<Record>();
        let most = room(
            device.limits().max_storage_buffer_binding_size.min(device.limits().max_buffer_size),
        );
        if instances.entities().len() > most {
            warn_once!(
                "this graphics card draws at most {most} instances of a model; the others are left out"
            );
        }
        self.records.resize(instances.entities().len().min(most), bytemuck::Zeroable::zeroed());
        records::fill(&mut self.records, instances, model.baked, tracks);
        if self.records.len() > room(self.buffer.size()) {
            self.buffer = buffer(device, self.records.len().next_power_of_two().min(most));
            self.meshes.iter().for_each(|it| it.read_from(&self.buffer, assets));
        }
        self.meshes.iter_mut().for_each(|it| it.cover(self.records.len(), assets));
    }
}

pub(crate) fn place_instances(
    (mass, tracks, time): (Mass, Res<Tracks>, Res<Time<Fixed>>),
    (mut batches, mut models): (ResMut<Batches>, ResMut<Models>),
    device: Option<Res<RenderDevice>>,
    (mut assets, frame_time): (BlockAssets, Res<Time<Virtual>>),
) {
    let (Some(device), Some(all)) = (device, mass.subsystem::<Instances>()) else { return };
    batches.0.retain(|name, batch| {
        let is_current = models.ready(name).is_some_and(|it| it.version == batch.version)
            && all.iter().any(|it| it.0 == name);
        if !is_current {
            batch.meshes.iter_mut().for_each(|it| it.cover(0, &mut assets));
        }
        is_current
    });
    for (name, instances) in all.iter() {
        models.expect(name);
        let Some(model) = models.ready(name) else { continue };
        let batch = batches
            .0
            .entry(name.to_owned())
            .or_insert_with(|| Batch::new(model, &device, &mut assets));
        batch.is_new = batch.frame.replace(tracks.frame) != Some(tracks.frame);
        if batch.is_new {
            batch.fill(instances, (model, &tracks), &device, &mut assets);
        }
        let since = frame_time.delta().div_duration_f32(time.timestep());
        batch.header.advance(batch.records.len(), time.overstep_fraction(), since, tracks.fade);
    }
}

/// Between two frames of the simulation, only the header changes.
fn upload(batches: Extract<Res<Batches>>, queue: Res<RenderQueue>) {
    for batch in batches.0.values() {
        queue.write_buffer(&batch.buffer, 0, bytemuck::bytes_of(&batch.header));
        if batch.is_new && !batch.records.is_empty() {
            queue.write_buffer(
                &batch.buffer,
                size_of::<Header>() as u64,
                bytemuck::cast_slice(&batch.records),
            );
        }
    }
}
