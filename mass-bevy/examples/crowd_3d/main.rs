//! A town with a river, bridges and 100,000 people. `docs/start/bevy.md` lists the controls.

mod controls;
mod people;
mod recording;
mod shapes;
mod town;

use std::path::PathBuf;

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::camera_controller::free_camera::{FreeCamera, FreeCameraPlugin};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap, ShadowFilteringMethod};
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use clap::{Parser, ValueEnum};
use mass_bevy::prelude::*;
use wgpu_types::DeviceType;

use crate::town::Town;

const SKY: Color = Color::srgb(0.68, 0.8, 0.93);

/// A town with a river, bridges and a walking crowd.
#[derive(Parser, Resource, Clone)]
struct Flags {
    /// How many people there are. The town grows with them.
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    agents: u32,
    /// A skinned glTF model, with a clip whose name has "walk" in it.
    #[arg(long, value_name = "FILE.glb")]
    model: Option<PathBuf>,
    /// Draws this many frames of 1/30 s, prints a report, and exits.
    #[arg(long)]
    frames: Option<u32>,
    /// Saves the last frame, and exits; that is frame 60 without --frames.
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Simulates this many frames before the first is drawn.
    #[arg(long, default_value_t = 0)]
    skip: u32,
    /// Where the camera starts.
    #[arg(long, value_enum, default_value_t = View::Bridge)]
    view: View,
    /// Draws into an image, so that no display is needed.
    #[arg(long, requires = "frames")]
    offscreen: bool,
}

#[derive(ValueEnum, Clone, Copy)]
enum View {
    Street,
    Bridge,
    Sky,
}

fn main() -> AppExit {
    run(Flags::parse()).unwrap_or_else(|error| {
        eprintln!("error: {}", error.to_string().lines().next().unwrap_or_default());
        AppExit::error()
    })
}

fn run(flags: Flags) -> Result<AppExit> {
    let figure = match &flags.model {
        Some(path) => std::fs::read(path)
            .map_err(|cause| format!("cannot read {}: {cause}", path.display()))?,
        None => include_bytes!("../../assets/figure.glb").to_vec(),
    };
    recording::check(&flags)?;

    let mut app = App::new();
    // Mass runs on the compute threads, so they get all the cores that loading can spare.
    let mut pools = TaskPoolOptions::default();
    (pools.io.max_threads, pools.async_compute.max_threads) = (1, 1);
    app.add_plugins(
        recording::default_plugins(&flags).set(TaskPoolPlugin { task_pool_options: pools }),
    )
    .add_plugins((MassPlugin::new(people::simulation()?)?, FreeCameraPlugin))
    .insert_resource(Time::<Fixed>::from_hz(30.0))
    .insert_resource(Town::for_people(flags.agents))
    .insert_resource(ClearColor(SKY))
    .insert_resource(flags)
    .add_plugins((controls::plugin, recording::plugin))
    .add_systems(
        Startup,
        (load_model, light, spare_the_processor, town::build, people::populate).chain(),
    )
    .add_systems(Update, quit_if_the_model_fails);
    // A game would load its models from its folder `assets`.
    let files = app.world().resource::<EmbeddedAssetRegistry>();
    files.insert_asset(PathBuf::new(), "person.glb".as_ref(), figure);
    Ok(app.run())
}

fn load_model(flags: Res<Flags>, assets: Res<AssetServer>, mut models: ResMut<Models>) {
    let model = Model::skinned(assets.load("embedded://person.glb"))
        .height(1.75)
        .clips(["idle", "walk", "wave"]);
    models.insert("person", model.tinted(flags.model.is_none().then_some("Clothes")));
}

fn quit_if_the_model_fails(
    flags: Res<Flags>,
    models: Res<Models>,
    mut exit: MessageWriter<AppExit>,
) {
    if let Err(error) = models.are_ready() {
        eprintln!("error: {}: {error}", flags.model.clone().unwrap_or_default().display());
        exit.write(AppExit::error());
    }
}

/// A software renderer would take many seconds for each picture in the window.
fn spare_the_processor(
    flags: Res<Flags>,
    adapter: Res<RenderAdapterInfo>,
    camera: Single<Entity, With<Camera3d>>,
    mut commands: Commands,
) {
    if adapter.device_type == DeviceType::Cpu && !flags.offscreen {
        commands.entity(*camera).insert((Msaa::Off, ShadowFilteringMethod::Hardware2x2));
        commands.insert_resource(DirectionalLightShadowMap { size: 1024 });
    }
}

fn light(flags: Res<Flags>, town: Res<Town>, mut commands: Commands) {
    let (from, to) = match flags.view {
        View::Street => (Vec3::new(2.0, 2.6, 40.0), Vec3::new(0.0, 1.2, 25.0)),
        View::Bridge => (Vec3::new(21.0, 12.0, 24.0), Vec3::new(-8.0, 2.0, -1.0)),
        View::Sky => (Vec3::new(0.2, 0.3, 0.5) * town.side(), Vec3::ZERO),
    };
    commands.spawn((
        Camera3d::default(),
        Transform::from_translation(from).looking_at(to, Vec3::Y),
        Projection::from(PerspectiveProjection { far: 4000.0, ..default() }),
        FreeCamera { walk_speed: 12.0, run_speed: 60.0, ..default() },
        Tonemapping::None,
        AmbientLight { color: Color::srgb(0.85, 0.92, 1.0), brightness: 850.0, ..default() },
        DistanceFog {
            color: SKY,
            falloff: FogFalloff::Linear { start: 300.0, end: 2600.0 },
            ..default()
        },
    ));
    commands.spawn((
        DirectionalLight {
            color: Color::srgb(1.0, 0.95, 0.85),
            illuminance: 2600.0,
            shadow_maps_enabled: true,
            ..default()
        },
        Transform::from_xyz(-0.35, 1.0, 0.6).looking_at(Vec3::ZERO, Vec3::Y),
        CascadeShadowConfigBuilder {
            num_cascades: 3,
            first_cascade_far_bound: 35.0,
            maximum_distance: 400.0,
            ..default()
        }
        .build(),
    ));
}
