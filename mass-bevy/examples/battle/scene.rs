//! What is drawn: the field, the models, the light and the camera.

use std::path::PathBuf;

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::camera_controller::free_camera::FreeCamera;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use mass_bevy::prelude::*;

#[path = "../crowd_3d/shapes.rs"]
#[allow(dead_code, reason = "the town has more shapes")]
mod shapes;

use crate::Battle;
use crate::game::level::Surface;

pub fn plugin(app: &mut App) {
    // A game would load its models from its folder `assets`.
    let (files, figure) = (
        app.world().resource::<EmbeddedAssetRegistry>(),
        include_bytes!("../../assets/figure.glb"),
    );
    files.insert_asset(PathBuf::new(), "figure.glb".as_ref(), figure);
    app.insert_resource(ClearColor(Color::srgb(0.68, 0.8, 0.93))).add_systems(Startup, set_up);
}

fn set_up(
    (battle, assets, mut models): (Res<Battle>, Res<AssetServer>, ResMut<Models>),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut commands: Commands,
) {
    let plain = materials.add(StandardMaterial {
        perceptual_roughness: 1.0,
        reflectance: 0.1,
        ..default()
    });
    let ([south, north], figure) = (battle.level.gateway(), assets.load("embedded://figure.glb"));
    let gate =
        Mesh::from(Cuboid::new(south.distance(north), 3.0, 0.6)).translated_by(Vec3::Y * 1.5);
    models.insert(
        "figure",
        Model::skinned(figure).height(1.75).clips(["idle", "walk"]).tinted(["Clothes"]),
    );
    models.insert("arrow", Model::mesh(meshes.add(Cuboid::new(0.06, 0.06, 0.9)), plain.clone()));
    models.insert("gate", Model::mesh(meshes.add(gate), plain.clone()));

    let mut field = shapes::Shapes::default();
    for (corners, surface) in battle.level.faces() {
        let colour = match surface {
            Surface::Grass => Color::srgb(0.36, 0.5, 0.28),
            Surface::Road => Color::srgb(0.62, 0.52, 0.36),
            Surface::Stone => Color::srgb(0.62, 0.62, 0.64),
        };
        field.face(&corners.map(|it| it.to_bevy()), colour);
    }
    commands.spawn((Mesh3d(meshes.add(field.mesh())), MeshMaterial3d(plain), LevelMesh::default()));

    let behind = battle.level.at(190.0 * (2.0 * f32::from(battle.player) - 1.0), 0.0).to_bevy();
    commands.spawn((
        Camera3d::default(),
        Transform::from_translation(behind.with_y(0.75 * behind.length()))
            .looking_at(0.15 * behind, Vec3::Y),
        FreeCamera { walk_speed: 30.0, run_speed: 90.0, ..default() },
        Tonemapping::None,
        AmbientLight { brightness: 600.0, ..default() },
    ));
    let sun = Transform::from_xyz(-0.35, 1.0, 0.6).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((DirectionalLight { illuminance: 2600.0, ..default() }, sun));
}
