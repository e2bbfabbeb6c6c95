//! Apps whose clock the tests move, with and without a renderer.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use mass_bevy::prelude::*;

use crate::offscreen;

pub const STEP: Duration = Duration::from_millis(125);
pub const FIGURE: &[u8] = include_bytes!("../../assets/figure.glb");
pub const SIDE: u32 = 160;

const WALKER: &str = "movement.speed = 1.25\nsteering = true\navoidance = true";

/// Always an instance. It walks on the spot if it is given a velocity.
const FAR: &str = "visual_lod.distances = [0, 100, 200, 300]
    representation.meshes = [{ name = 'figure' }]
    animation.clips = [{ name = 'idle', length = 3, from_speed = 0 }, { name = 'walk', length = 1, from_speed = 1 }]";

pub fn builder() -> SimulationBuilder {
    let content = Catalog::new()
        .config_toml("walker", WALKER)
        .config_toml("far", FAR)
        .config_toml("near", "parent = 'far'\nrepresentation.high_detail = 'figure'")
        .config_toml("person", &format!("parent = 'near'\nvisual_lod.distances = [0, 8, 9, 300]\n{WALKER}"))
        .config_toml("player", "obstacle.radius = 0.5\nsync_transform.direction = 'to_entity'\nsync_velocity.direction = 'to_entity'")
        .config_toml("pet", "parent = 'walker'\nsync_transform.direction = 'to_actor'");
    Simulation::builder().plugin(content.build().unwrap().quiet())
}

fn start(mut app: App, builder: SimulationBuilder) -> App {
    app.add_plugins(MassPlugin::new(builder).unwrap().blend_time(0.5))
        .insert_resource(Time::<Fixed>::from_duration(STEP));
    app.finish();
    app.cleanup();
    advance(&mut app, 0.0);
    app
}

pub fn server(builder: SimulationBuilder) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin));
    start(app, builder)
}

/// With a camera 4 m from the origin, which looks along the y of Mass.
pub fn drawing(builder: SimulationBuilder) -> App {
    let mut app = App::new();
    app.add_plugins(offscreen::plugins());
    let mut app = start(app, builder);
    let target = offscreen::target(app.world_mut(), SIDE);
    let at = Transform::from_xyz(0.0, 2.0, 4.0).looking_at(Vec3::Y * 0.8, Vec3::Y);
    app.world_mut().spawn((Camera3d::default(), target, at, Tonemapping::None, Msaa::Off));
    load(&mut app, "figure", FIGURE, |it| Model::skinned(it).tinted(["Clothes"])).unwrap();
    app
}

/// Adds a model from the bytes of a file, and waits for it.
pub fn load(
    app: &mut App,
    name: &str,
    bytes: &[u8],
    model: impl FnOnce(Handle<Gltf>) -> Model,
) -> Result<(), String> {
    let path = format!("{name}{}.glb", app.world().read_change_tick().get());
    app.world().resource::<EmbeddedAssetRegistry>().insert_asset(
        default(),
        path.as_ref(),
        bytes.to_vec(),
    );
    let file = app.world().resource::<AssetServer>().load(format!("embedded://{path}"));
    app.world_mut().resource_mut::<Models>().insert(name, model(file));
    let start = Instant::now();
    while !app.world().resource::<Models>().are_ready().map_err(ToString::to_string)? {
        assert!(start.elapsed().as_secs() < 120, "it never loads");
        advance(app, 0.0);
    }
    Ok(())
}

/// One update of Bevy, which takes that many steps of the simulation.
pub fn advance(app: &mut App, steps: f32) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(STEP.mul_f64(steps.into())));
    app.update();
}

pub fn run(app: &mut App, steps: u32) {
    (0..steps).for_each(|_| advance(app, 1.0));
}

pub fn mass(app: &mut App) -> &mut MassWorld {
    app.world_mut().non_send_mut::<Simulation>().into_inner().world_mut()
}

pub fn put(world: &mut MassWorld, config: &str, x: f32, y: f32) -> MassEntity {
    MassSpawn::of(config).with(MassTransform::at(MassVec3::new(x, y, 0.0))).one(world).unwrap()
}

pub fn position(app: &mut App, entity: MassEntity) -> MassVec3 {
    mass(app).get::<MassTransform>(entity).unwrap().position
}

pub fn camera(app: &mut App) -> Entity {
    app.world_mut().query_filtered::<Entity, With<Camera3d>>().single(app.world()).unwrap()
}

/// A white floor of 20 by 20 m, and a sun that casts shadows to the right.
pub fn add_floor(app: &mut App) -> Entity {
    let world = app.world_mut();
    let mesh = world.resource_mut::<Assets<Mesh>>().add(Plane3d::new(Vec3::Y, Vec2::splat(10.0)));
    let material = world.resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE);
    let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
    let cascade = bevy::light::CascadeShadowConfigBuilder {
        num_cascades: 1,
        maximum_distance: 12.0,
        ..default()
    };
    world.spawn((
        sun,
        cascade.build(),
        Transform::from_xyz(-1.0, 1.5, 0.5).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    world.insert_resource(bevy::light::DirectionalLightShadowMap { size: 512 });
    world.spawn((Mesh3d(mesh), MeshMaterial3d(material))).id()
}

pub struct Picture(Vec<[u8; 4]>);

/// What the camera sees now. No time passes.
pub fn picture(app: &mut App) -> Picture {
    (0..2).for_each(|_| advance(app, 0.0));
    let (camera, shot) = (camera(app), Arc::new(Mutex::new(None)));
    let (target, saved) = (app.world().get::<RenderTarget>(camera).unwrap().clone(), shot.clone());
    app.world_mut()
        .spawn(Screenshot(target))
        .observe(move |it: On<ScreenshotCaptured>| *saved.lock().unwrap() = it.image.data.clone());
    let bytes = (0..1000).find_map(|_| {
        advance(app, 0.0);
        shot.lock().unwrap().take()
    });
    Picture(bytes.unwrap().as_chunks().0.to_vec())
}

impl Picture {
    /// The columns of the pixels that pass.
    fn columns(&self, passes: impl Fn(usize, [i32; 4]) -> bool) -> Vec<u32> {
        let passing = self.0.iter().enumerate().filter(|(nth, it)| passes(*nth, it.map(i32::from)));
        passing.map(|(nth, _)| nth as u32 % SIDE).collect()
    }

    /// The columns of the pixels that clearly differ.
    pub fn changes(&self, other: &Self) -> Vec<u32> {
        self.columns(|nth, own| {
            own.iter().zip(other.0[nth]).any(|(a, b)| (a - i32::from(b)).abs() > 24)
        })
    }

    /// The columns of the pixels in which one of red, green and blue is far the strongest.
    pub fn of_colour(&self, channel: usize) -> Vec<u32> {
        self.columns(|_, it| {
            (0..3).all(|other| other == channel || it[channel] > 3 * it[other] + 10)
        })
    }

    pub fn brightness(&self, channel: usize) -> u32 {
        self.0
            .iter()
            .filter(|it| it[(channel + 1) % 3] < it[channel] / 2)
            .map(|it| u32::from(it[channel]))
            .sum()
    }
}

pub fn middle(columns: &[u32]) -> f32 {
    columns.iter().sum::<u32>() as f32 / columns.len() as f32
}

/// The figure with a text of its JSON replaced.
pub fn edited(from: &str, to: &str) -> Vec<u8> {
    let length = u32::from_le_bytes(FIGURE[12..16].try_into().unwrap()) as usize;
    let (json, rest) = FIGURE[20..].split_at(length);
    assert!(str::from_utf8(json).unwrap().contains(from));
    let mut json = str::from_utf8(json).unwrap().replacen(from, to, 1).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [whole, part] =
        [20 + json.len() + rest.len(), json.len()].map(|it| (it as u32).to_le_bytes());
    [&FIGURE[..8], &whole, &part, b"JSON", &json, rest].concat()
}
