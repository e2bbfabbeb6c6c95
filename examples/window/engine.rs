//! The host: it keeps the actors, and draws them and the instances.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use mass::{BoxedError, Entity};
use mass_gameplay::prelude::*;
use mass_gameplay::{ActorHost, ActorId, MeshInstances, Pose};

use crate::canvas::Canvas;

/// The position and the length of the clip `walk` in person.toml.
const WALK: (usize, f32) = (1, 1.1);

#[derive(Clone, Copy)]
enum Model {
    Figure,
    Token,
}

struct Actor {
    model: Model,
    visible: bool,
    transform: Transform,
    swing: f32,
}

#[derive(Default)]
pub struct Engine {
    actors: BTreeMap<ActorId, Actor>,
    spawned: u32,
}

impl ActorHost for Engine {
    fn spawn(&mut self, model: &str) -> Result<ActorId, BoxedError> {
        let model = match model {
            "figure" => Model::Figure,
            "token" => Model::Token,
            _ => return Err("the models are `figure` and `token`".into()),
        };
        self.spawned += 1;
        let actor = Actor { model, visible: false, transform: Transform::default(), swing: 0.0 };
        self.actors.insert(ActorId(self.spawned), actor);
        Ok(ActorId(self.spawned))
    }

    fn pose(&mut self, actor: ActorId, pose: &Pose) {
        let swing = pose.animation.map_or(0.0, |it| swing(it.clip().index(), it.time()));
        self.actors
            .entry(actor)
            .and_modify(|it| (it.transform, it.swing) = (pose.transform, swing));
    }

    fn show(&mut self, actor: ActorId, _: Entity) {
        self.actors.entry(actor).and_modify(|it| it.visible = true);
    }

    fn hide(&mut self, actor: ActorId) {
        self.actors.entry(actor).and_modify(|it| it.visible = false);
    }

    fn destroy(&mut self, actor: ActorId) {
        self.actors.remove(&actor);
    }
}

/// How far the left foot is ahead, from -1 to 1.
fn swing(clip: usize, time: f32) -> f32 {
    if clip == WALK.0 { (time / WALK.1 * TAU).sin() } else { 0.0 }
}

impl Engine {
    /// Draws the actors, larger than life, and counts those of each model.
    pub fn draw(&self, canvas: &mut Canvas) -> [usize; 2] {
        let mut counts = [0; 2];
        for actor in self.actors.values().filter(|actor| actor.visible) {
            let at = |x, y| actor.transform.moved(Vec3::new(x, y, 0.0)).position.truncate();
            match actor.model {
                Model::Figure => {
                    canvas.disc(at(0.8 * actor.swing, 0.35), 0.3, 0xb4_5309);
                    canvas.disc(at(-0.8 * actor.swing, -0.35), 0.3, 0xb4_5309);
                    canvas.stroke(at(0.0, -0.6), at(0.0, 0.6), 0.42, 0xf5_9e0b);
                    canvas.disc(at(0.1, 0.0), 0.33, 0xff_f1d6);
                }
                Model::Token => {
                    canvas.disc(at(0.0, 0.0), 0.55, 0x3b_9cff);
                    canvas.stroke(at(0.0, 0.0), at(0.9, 0.25 * actor.swing), 0.13, 0xcf_e6ff);
                }
            }
            counts[actor.model as usize] += 1;
        }
        counts
    }
}

/// An engine with a GPU would upload `bodies.floats()` instead.
pub fn draw_instances(canvas: &mut Canvas, bodies: &MeshInstances) {
    for body in bodies.iter() {
        let sway = body.forward().perp() * 0.1 * swing(body.clip(), body.time());
        canvas.disc(body.position().truncate() + sway, 0.3, 0x58_c27d);
    }
}

pub fn draw_camera(canvas: &mut Canvas, camera: Transform, field_of_view: f32) {
    let eye = camera.position.truncate();
    for side in [-0.5, 0.5] {
        let edge = camera.turned(side * field_of_view).forward;
        canvas.stroke(eye, eye + edge * 150.0, 0.1, 0x6b_7280);
    }
    canvas.disc(eye, 0.6, 0xff_ffff);
}
