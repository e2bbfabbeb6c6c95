//! What the names in a config's `representation` look like.

mod bake;
mod rig;

use std::collections::{BTreeMap, BTreeSet};

use bevy::asset::RecursiveDependencyLoadState;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

pub(crate) use bake::{Baked, BakedPart, Vertex};
use rig::Rig;

use crate::Error;
use crate::tracks::Tracks;

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Gltf { file: Handle<Gltf>, is_skinned: bool },
    Mesh(Handle<Mesh>, Handle<StandardMaterial>),
}

/// A look for entities. The same one serves as an instance and as an actor.
///
/// - A clip's `length` in the config is how long it takes, whatever it takes in the file. One clip
///   fades into the next over the plug-in's `blend_time`, 0.25 s by default.
/// - Instances are drawn with the model's `StandardMaterial`s, in one draw for each of its meshes.
///   They cast and receive shadows, and are in all prepasses. They have no normal maps and no morph
///   targets, and transparent ones are not sorted.
/// - Every shadow map runs the vertex shader for all instances, so keep point lights with shadows
///   few. Cameras and lights in a file are left out.
/// - The `offset` and `scale` of a config's mesh apply to its instances only. Tilt and scale are
///   not interpolated.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) source: Source,
    height: Option<f32>,
    tinted: Option<Vec<String>>,
    clips: Option<Vec<String>>,
}

impl Model {
    fn of(source: Source) -> Self {
        Self { source, height: None, tinted: None, clips: None }
    }

    /// The default scene of a glTF file with a skin and clips, which are baked for the instances. It faces +z, as glTF asks.
    pub fn skinned(file: Handle<Gltf>) -> Self {
        Self::of(Source::Gltf { file, is_skinned: true })
    }

    /// As [`skinned`](Self::skinned), for a file that need have neither a skin nor clips.
    pub fn rigid(file: Handle<Gltf>) -> Self {
        Self::of(Source::Gltf { file, is_skinned: false })
    }

    /// One mesh of triangles, which faces Bevy's forward, -z. It is read once, and must stay in the main world for that.
    pub fn mesh(mesh: Handle<Mesh>, material: Handle<StandardMaterial>) -> Self {
        Self::of(Source::Mesh(mesh, material))
    }

    /// Scales it to this many metres, and stands its lowest point on the ground.
    #[must_use]
    pub fn height(self, metres: f32) -> Self {
        Self { height: Some(metres), ..self }
    }

    /// Lets an entity's colour tint only the file's materials of these names, and not all.
    #[must_use]
    pub fn tinted(self, materials: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tinted: Some(materials.into_iter().map(Into::into).collect()), ..self }
    }

    /// Bakes only the clips that these names find, which saves memory and time.
    #[must_use]
    pub fn clips(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { clips: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    pub(crate) fn tints(&self, material: Option<&str>) -> bool {
        self.tinted.as_ref().is_none_or(|names| names.iter().any(|it| Some(&**it) == material))
    }
}

#[derive(Debug)]
struct Entry {
    model: Model,
    /// `None` while its files load.
    baked: Option<Result<Baked, Error>>,
    version: u32,
}

/// The resource that gives a [`Model`] to each name in a config's `meshes`, `high_detail` and `low_detail`.
#[derive(Resource, Debug, Default)]
pub struct Models {
    all: BTreeMap<String, Entry>,
    versions: u32,
    /// The names without a model that have been warned of.
    unknown: BTreeSet<String>,
    /// How many of the configs' clips have been looked for.
    checked_clips: usize,
}

/// A model that can be drawn.
#[derive(Clone, Copy)]
pub(crate) struct Ready<'a> {
    pub model: &'a Model,
    pub baked: &'a Baked,
    /// No other model has it, nor an earlier one of the same name.
    pub version: u32,
}

impl Models {
    /// Adds or replaces a model. Its entities appear once it is loaded and baked; if that fails, the cause is logged.
    pub fn insert(&mut self, name: &str, model: Model) {
        self.versions += 1;
        self.all.insert(name.to_owned(), Entry { model, baked: None, version: self.versions });
    }

    /// Whether all models are loaded and baked.
    ///
    /// # Errors
    /// That of the first model that has failed.
    pub fn are_ready(&self) -> Result<bool, &Error> {
        self.all.values().try_fold(true, |all, it| {
            Ok(it.baked.as_ref().map(Result::as_ref).transpose()?.is_some() && all)
        })
    }

    pub(crate) fn ready(&self, name: &str) -> Option<Ready<'_>> {
        let Entry { model, baked, version } = self.all.get(name)?;
        Some(Ready { model, baked: baked.as_ref()?.as_ref().ok()?, version: *version })
    }

    /// Warns once of each clip of a config that no model has.
    fn check_clips(&mut self, names: &[String]) {
        if self.checked_clips == names.len() || !matches!(self.are_ready(), Ok(true)) {
            return;
        }
        let new = &names[std::mem::replace(&mut self.checked_clips, names.len())..];
        let baked = self.all.keys().filter_map(|name| self.ready(name));
        let known: BTreeSet<_> =
            baked.flat_map(|it| it.baked.clip_names()).filter(|it| !it.is_empty()).collect();
        for name in new
            .iter()
            .filter(|it| !known.is_empty() && bake::find(it, known.iter().copied()).is_none())
        {
            warn!(
                "a config names the clip `{name}`, which no model has baked, so the first stands in; there are {known:?}"
            );
        }
    }

    /// Warns once if there is no model of that name. That is no error, since a game may draw some itself.
    pub(crate) fn expect(&mut self, name: &str) {
        if !self.all.contains_key(name) && !self.unknown.contains(name) {
            warn!(
                "a config names the model `{name}`, which is not drawn; give it to `Models::insert`, which has {:?}",
                self.all.keys()
            );
            self.unknown.insert(name.to_owned());
        }
    }
}

/// The assets that a model is read from.
#[derive(SystemParam)]
pub(crate) struct Library<'w> {
    server: Res<'w, AssetServer>,
    files: Res<'w, Assets<Gltf>>,
    scenes: Res<'w, Assets<WorldAsset>>,
    meshes: Res<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    bind_poses: Res<'w, Assets<bevy::mesh::skinning::SkinnedMeshInverseBindposes>>,
    clips: Res<'w, Assets<AnimationClip>>,
}

impl Library<'_> {
    /// `None` while the model loads. An error ends the sentence "the model ..".
    fn bake(&self, model: &Model) -> Result<Option<Baked>, String> {
        let assets = match &model.source {
            Source::Gltf { file, .. } => vec![file.id().untyped()],
            Source::Mesh(mesh, material) => vec![mesh.id().untyped(), material.id().untyped()],
        };
        for state in
            assets.into_iter().filter_map(|id| self.server.get_recursive_dependency_load_state(id))
        {
            match state {
                RecursiveDependencyLoadState::Loaded => {}
                RecursiveDependencyLoadState::Failed(cause) => {
                    // A backtrace may follow the first line.
                    let cause = cause.to_string();
                    return Err(format!(
                        "cannot be loaded: {}",
                        cause.lines().next().unwrap_or_default()
                    ));
                }
                _ => return Ok(None),
            }
        }
        Baked::new(&Rig::read(model, self)?, model, &self.server).map(Some)
    }
}

pub(crate) fn bake_models(mut models: ResMut<Models>, library: Library, tracks: Res<Tracks>) {
    for (name, entry) in &mut models.all {
        if entry.baked.is_none() {
            let result = library
                .bake(&entry.model)
                .map_err(|problem| Error::Model { name: name.clone(), problem });
            entry.baked = result.inspect_err(|error| error!("{error}")).transpose();
        }
        if let Some(Ok(baked)) = &mut entry.baked {
            baked.learn(&tracks.clips);
        }
    }
    models.check_clips(&tracks.clips);
}
