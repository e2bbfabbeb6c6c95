//! The scenes of pooled actors. They show just what an instance of their entity would.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::gltf::GltfMaterialName;
use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::render_resource::PipelineCache;

use super::host::Pooled;
use super::{Represents, SceneHost};
use crate::convert::placement;
use crate::instances::tint;
use crate::model::{Ready, Source};
use crate::prelude::MassEntity;
use crate::tracks::Tracks;
use crate::{Mass, Models};

#[derive(Debug)]
pub(super) struct Scene {
    root: Entity,
    /// Of its model.
    version: u32,
    shown: Option<MassEntity>,
    /// `None` until Bevy has spawned what is below the root.
    parts: Option<Parts>,
    /// For how many pictures it has had its parts, and for how many in a row no shader was being compiled.
    age: u32,
    quiet: u32,
}

/// Bevy compiles a shader once it is needed, and draws nothing with it meanwhile. So a new scene is drawn too small to
/// see until nothing has been compiled for this many pictures, or for at most `MOST_WAITING`.
const QUIET: u32 = 3;
const MOST_WAITING: u32 = 600;

/// Whether the renderer waits for a shader.
#[derive(Resource, Default)]
pub(crate) struct Compiling(bool);

pub(crate) fn note_compiling(mut main: ResMut<MainWorld>, pipelines: Res<PipelineCache>) {
    main.resource_mut::<Compiling>().0 = pipelines.waiting_pipelines().next().is_some();
}

#[derive(Debug, Default)]
struct Parts {
    players: Vec<Entity>,
    /// The node of each clip of the model.
    nodes: Vec<AnimationNodeIndex>,
    /// Its own copy of each tinted material, with the colour that the model gives that.
    materials: Vec<(Handle<StandardMaterial>, LinearRgba)>,
    tint: Option<Vec3>,
}

type Painted<'a> = (&'a mut MeshMaterial3d<StandardMaterial>, Option<&'a GltfMaterialName>);

#[derive(SystemParam)]
pub(crate) struct Stage<'w, 's> {
    commands: Commands<'w, 's>,
    children: Query<'w, 's, &'static Children>,
    roots: Query<'w, 's, (&'static mut Transform, &'static mut Visibility)>,
    painted: Query<'w, 's, Painted<'static>>,
    players: Query<'w, 's, &'static mut AnimationPlayer>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    compiling: Res<'w, Compiling>,
    graphs: ResMut<'w, Assets<AnimationGraph>>,
}

impl Scene {
    pub fn is_ready(&self) -> bool {
        self.quiet >= QUIET || self.age >= MOST_WAITING
    }
}

impl Stage<'_, '_> {
    fn spawn(&mut self, name: &str, Ready { model, baked, version }: Ready) -> Scene {
        let root = self
            .commands
            .spawn((
                Name::new(name.to_owned()),
                Transform::from_scale(Vec3::splat(1e-5)),
                Visibility::Hidden,
            ))
            .id();
        let mut child = self.commands.spawn((ChildOf(root), baked.fit));
        match (&model.source, &baked.scene) {
            (Source::Mesh(mesh, material), _) => {
                child.insert((Mesh3d(mesh.clone()), MeshMaterial3d(material.clone())))
            }
            (_, scene) => child.insert(WorldAssetRoot(scene.clone().unwrap_or_default())),
        };
        Scene { root, version, shown: None, parts: None, age: 0, quiet: 0 }
    }

    fn find_parts(&mut self, root: Entity, Ready { model, baked, .. }: Ready) -> Option<Parts> {
        self.children.iter_descendants(root).find(|&it| self.painted.contains(it))?;
        let (graph, nodes) =
            AnimationGraph::from_clips(baked.clips.iter().filter_map(|it| it.asset.clone()));
        let (graph, mut parts) = (self.graphs.add(graph), Parts { nodes, ..default() });
        for entity in self.children.iter_descendants(root) {
            // A file may bring these along, and an instance would lack them.
            self.commands
                .entity(entity)
                .remove::<(Camera, Camera3d, DirectionalLight, PointLight, SpotLight)>();
            if self.players.contains(entity) {
                self.commands.entity(entity).insert(AnimationGraphHandle(graph.clone()));
                parts.players.push(entity);
            }
            let Ok((mut material, name)) = self.painted.get_mut(entity) else { continue };
            // The bounds that Bevy has for a skinned mesh do not hold in every clip.
            self.commands.entity(entity).insert(NoFrustumCulling);
            if let Some(own) = self
                .materials
                .get(&material.0)
                .filter(|_| model.tints(name.map(|it| &*it.0)))
                .cloned()
            {
                let colour = own.base_color.to_linear();
                material.0 = self.materials.add(own);
                parts.materials.push((material.0.clone(), colour));
            }
        }
        Some(parts)
    }

    fn play(&mut self, parts: &Parts, model: Ready, clips: [(u16, f32, f32); 2]) {
        let mut players = self.players.iter_many_mut(&parts.players);
        while let Some(mut player) = players.fetch_next() {
            player.stop_all();
            // If both find one clip, a player can only show it at one time, and the heavier decides.
            let order = if clips[0].2 < clips[1].2 { [0, 1] } else { [1, 0] };
            for (number, phase, weight) in
                order.map(|nth| clips[nth]).into_iter().filter(|it| it.2 > 0.0)
            {
                let clip = usize::from(model.baked.clip(number));
                if let Some(&node) = parts.nodes.get(clip) {
                    player
                        .play(node)
                        .pause()
                        .set_weight(weight)
                        .set_seek_time(phase * model.baked.clips[clip].seconds);
                }
            }
        }
    }

    fn paint(&mut self, parts: &mut Parts, tint: Vec3) {
        for (handle, colour) in parts.materials.iter().filter(|_| parts.tint != Some(tint)) {
            if let Some(mut material) = self.materials.get_mut(handle) {
                material.base_color =
                    LinearRgba::from_vec4(colour.to_vec4() * tint.extend(1.0)).into();
            }
        }
        parts.tint = Some(tint);
    }

    fn update(&mut self, actor: &mut Pooled, model: Ready, tracks: &Tracks, between: f32) {
        let Some(scene) = &mut actor.scene else {
            return actor.scene = Some(self.spawn(&actor.model, model));
        };
        let Ok((mut transform, mut visibility)) = self.roots.get_mut(scene.root) else {
            return actor.scene = None;
        };
        if scene.parts.is_some() && !scene.is_ready() {
            (scene.age, scene.quiet) =
                (scene.age + 1, if self.compiling.0 { 0 } else { scene.quiet + 1 });
        }
        let shown = actor
            .shown
            .and_then(|it| tracks.of(it))
            .zip(actor.pose)
            .filter(|_| scene.parts.is_some());
        let is_drawn =
            shown.is_some() || scene.parts.is_some() && !scene.is_ready() && actor.pose.is_none();
        visibility.set_if_neq(if is_drawn { Visibility::Visible } else { Visibility::Hidden });
        if let Some((track, pose)) = shown {
            *transform = Transform::from_matrix(
                placement(&track.transform_at(between), pose.tilt, pose.scale).into(),
            );
        }
        if std::mem::replace(&mut scene.shown, actor.shown) != actor.shown {
            let mut root = self.commands.entity(scene.root);
            root.try_remove::<Represents>();
            actor.shown.map(|entity| root.try_insert(Represents(entity)));
        }
        match (&mut scene.parts, shown) {
            (None, _) => scene.parts = self.find_parts(scene.root, model),
            (Some(parts), Some((track, pose))) => {
                self.play(parts, model, track.clips_at(between, tracks.fade));
                self.paint(parts, tint(pose.custom));
            }
            (Some(parts), None) => self.play(parts, model, [(0, 0.0, 0.0); 2]),
        }
    }
}

pub(crate) fn place_actors(
    mut mass: Mass,
    mut stage: Stage,
    mut models: ResMut<Models>,
    tracks: Res<Tracks>,
    time: Res<Time<Fixed>>,
) {
    let Some(host) = SceneHost::of(&mut mass) else { return };
    for scene in host.destroyed.drain(..) {
        stage.commands.entity(scene.root).try_despawn();
    }
    for actor in host.pooled.values_mut() {
        models.expect(&actor.model);
        let model = models.ready(&actor.model);
        if let Some(old) =
            actor.scene.take_if(|it| model.is_none_or(|model| model.version != it.version))
        {
            stage.commands.entity(old.root).try_despawn();
        }
        if let Some(model) = model {
            stage.update(actor, model, &tracks, time.overstep_fraction());
        }
    }
}
