//! The processor's side of a frame with 100,000 moving things: as instances of Mass, and as Bevy entities with `Mesh3d`.
//!
//! The time is that of update, extract and prepare, up to where Bevy encodes its passes. The apps take turns, and each
//! waits for the graphics card after its frame. `cargo bench -- COUNT` changes the number.

#[path = "../tests/bevy/offscreen.rs"]
mod offscreen;

use std::time::{Duration, Instant};

use bevy::camera::visibility::NoCpuCulling;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::mesh::Indices;
use bevy::prelude::*;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::time::TimeUpdateStrategy;
use mass_bevy::prelude::*;
use mass_gameplay::Instances;

const WARM_UP: usize = 10;
const TURNS: usize = 40;

/// When the render world had prepared its last frame.
#[derive(Resource)]
struct Prepared(Instant);

#[derive(Component, Clone, Copy)]
struct Drift(Vec3);

#[derive(Fragment, Clone, Copy)]
struct MassDrift(MassVec3);

#[processor(parallel)]
fn drift(at: &mut MassTransform, drift: &MassDrift, time: &MassTime) {
    at.position += drift.0 * time.dt();
}

fn drift_entities(mut all: Query<(&mut Transform, &Drift)>, time: Res<Time>) {
    all.par_iter_mut().for_each(|(mut at, drift)| at.translation += drift.0 * time.delta_secs());
}

/// The place and velocity of each thing. All are in view.
fn things(count: usize) -> impl Iterator<Item = (Vec3, Vec3)> {
    let mut random = Random::new(1);
    let mut point = move || vec3(random.range(-1.0..1.0), 0.0, random.range(-1.0..1.0));
    (0..count).map(move |_| (point() * 200.0, point()))
}

/// An app with a camera and a sun, whose every frame is one fixed step; and the look of a thing. Its mesh has 300
/// vertices, which decides how many blocks Mass needs. Only one triangle uses them, so that a software renderer keeps up.
fn stage(plugins: impl FnOnce(&mut App)) -> (App, Handle<Mesh>, Handle<StandardMaterial>) {
    let mut app = App::new();
    app.add_plugins(offscreen::plugins())
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .insert_resource(DirectionalLightShadowMap { size: 256 });
    plugins(&mut app);
    let note = |mut prepared: ResMut<Prepared>| prepared.0 = Instant::now();
    app.sub_app_mut(RenderApp)
        .insert_resource(Prepared(Instant::now()))
        .add_systems(Render, note.after(RenderSystems::Prepare).before(RenderSystems::Render));
    app.finish();
    app.cleanup();

    let world = app.world_mut();
    let target = offscreen::target(world, 256);
    let above = Transform::from_xyz(0.0, 600.0, 0.0).looking_at(Vec3::ZERO, Vec3::Z);
    world.spawn((Camera3d::default(), target, above, Tonemapping::None));
    let cascade =
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 700.0, ..default() };
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        cascade.build(),
        above,
    ));
    let mesh = Plane3d::default()
        .mesh()
        .subdivisions_x(13)
        .subdivisions_z(18)
        .build()
        .with_inserted_indices(Indices::U32(vec![0, 15, 1]));
    let mesh = world.resource_mut::<Assets<Mesh>>().add(mesh);
    let material = world.resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE);
    (app, mesh, material)
}

fn instances(count: usize) -> Result<App> {
    let config =
        "visual_lod.distances = [0, 0, 0, 1000]\nrepresentation.meshes = [{ name = 'thing' }]
        animation.clips = [{ name = 'idle', length = 1, from_speed = 0 }]";
    let content = Catalog::new().config_toml("thing", config).build()?;
    let plugin = MassPlugin::new(Simulation::builder().plugin(content).add::<drift>())?;
    let (mut app, mesh, material) = stage(|app| _ = app.add_plugins(plugin));
    app.world_mut().resource_mut::<Models>().insert("thing", Model::mesh(mesh, material));
    let mut simulation = app.world_mut().non_send_mut::<Simulation>();
    for (at, velocity) in things(count) {
        let thing = MassSpawn::of("thing")
            .with(MassTransform::at(at.to_mass()))
            .one(simulation.world_mut())?;
        simulation.world_mut().insert(thing, MassDrift(velocity.to_mass()))?;
    }
    Ok(app)
}

fn entities(count: usize, more: impl Fn() -> Option<NoCpuCulling>) -> App {
    let (mut app, mesh, material) = stage(|app| _ = app.add_systems(Update, drift_entities));
    for (at, velocity) in things(count) {
        let look = (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()));
        let mut thing =
            app.world_mut().spawn((look, Transform::from_translation(at), Drift(velocity)));
        more().map(|it| thing.insert(it));
    }
    app
}

fn frame(app: &mut App) -> Result<Duration> {
    let start = Instant::now();
    app.update();
    app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
    Ok(app.sub_app(RenderApp).world().resource::<Prepared>().0 - start)
}

fn main() -> Result {
    let count =
        std::env::args().skip(1).find(|it| it != "--bench").map_or(Ok(100_000), |it| it.parse())?;
    let mut runs = [
        ("Mass instances", instances(count)?, Vec::new()),
        ("Bevy entities", entities(count, || None), Vec::new()),
        ("Bevy entities with NoCpuCulling", entities(count, || Some(NoCpuCulling)), Vec::new()),
    ];
    for _ in 0..WARM_UP + TURNS {
        for (_, app, times) in &mut runs {
            times.push(frame(app)?);
        }
    }
    let drawn = runs[0].1.world().non_send::<Simulation>().world().subsystem::<Instances>();
    assert_eq!(drawn.map(|it| it.of("thing").entities().len()), Some(count));
    let medians = runs
        .each_mut()
        .map(|(name, _, times)| (*name, *times[WARM_UP..].select_nth_unstable(TURNS / 2).1));
    for (name, median) in medians {
        println!("{name:32} {median:>9.2?} {:6.2}x", median.div_duration_f32(medians[0].1));
    }
    Ok(())
}
