//! A window that hosts a crowd, seen from above. Detail gathers in front of a moving camera.
//!
//! The camera tours by itself until an arrow key takes over. Escape closes the window.

mod canvas;
mod engine;

use std::time::Instant;

use anyhow::Context;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Actors, Frustum, Instances, MoveTarget, Navigation, TickGate, Viewer, Viewers,
};
use minifb::{Key, Window, WindowOptions};

use canvas::{Canvas, HEIGHT, WIDTH};
use engine::Engine;

/// The camera's horizontal angle, in degrees.
const FIELD_OF_VIEW: f32 = 70.0;
const CROWD: &str = "count = 20000
    configs.person = 1
    generators = [{ grid = { size = [700, 700], spacing = 2 } }]";

#[processor(parallel, group = Navigation)]
fn wander(target: &mut MoveTarget, transform: &Transform, gate: &TickGate, mut random: Random) {
    if gate.is_due() && !target.is_moving() {
        let offset = Vec2::new(random.range(-20.0..20.0), random.range(-20.0..20.0));
        *target = MoveTarget::to(transform.position.truncate() + offset);
    }
}

/// The metres and the degrees a second that the keys ask for.
fn controls(window: &Window) -> Vec2 {
    let axis =
        |more, less| f32::from(window.is_key_down(more)) - f32::from(window.is_key_down(less));
    Vec2::new(12.0 * axis(Key::Up, Key::Down), 90.0 * axis(Key::Left, Key::Right))
}

fn main() -> anyhow::Result<()> {
    let catalog = Catalog::new().config_toml("person", include_str!("person.toml"));
    let builder = Simulation::builder().plugin(catalog.spawner_toml("crowd", CROWD).build()?);
    let mut sim = builder.add::<wander>().subsystem(Actors::new(Engine::default())).build()?;
    let mut window = Window::new("Mass", WIDTH, HEIGHT, WindowOptions::default())
        .context("cannot open a window; this example needs a display")?;
    window.set_target_fps(60);

    let (mut camera, mut touring) = (Transform::at(Vec3::Z * 1.7), true);
    let (mut canvas, mut clock) = (Canvas::new(), Instant::now());
    while window.is_open() && !window.is_key_down(Key::Escape) {
        let dt = std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f32().min(0.1);
        touring &= controls(&window) == Vec2::ZERO;
        let step = dt * if touring { Vec2::new(5.0, 8.0) } else { controls(&window) };
        camera = camera.moved(Vec3::X * step.x).turned(step.y);

        let frustum = Frustum::new(camera.forward.extend(0.0), FIELD_OF_VIEW, 60.0)?;
        let viewers = sim.world_mut().subsystem_mut::<Viewers>().context("no config has LOD")?;
        viewers.set(0, Viewer::at(camera.position).seeing(frustum))?;
        sim.tick(dt)?;

        canvas.begin(camera.moved(Vec3::X * 28.0).position.truncate());
        engine::draw_camera(&mut canvas, camera, FIELD_OF_VIEW);
        let bodies = sim.world().subsystem::<Instances>().context("nothing is shown")?.of("body");
        engine::draw_instances(&mut canvas, bodies);
        let instances = bodies.entities().len();
        let actors = sim.world_mut().subsystem_mut::<Actors>().context("there is no host")?;
        let engine = actors.host_mut::<Engine>("default").context("the host is not ours")?;
        let [high, low] = engine.draw(&mut canvas);
        window.set_title(&format!(
            "Mass: {high} high-detail actors (orange), {low} low-detail (blue), {instances} instances (green) of {}",
            sim.world().len()
        ));
        window.update_with_buffer(canvas.pixels(), WIDTH, HEIGHT)?;
    }
    Ok(())
}
