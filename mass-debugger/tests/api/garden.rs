//! The simulation that the tests look at: snails that crawl, and a stone that does not.

use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use mass::prelude::*;
use mass_debugger::{Debugger, DebuggerBuilder};

use crate::client::Client;

#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Fragment)]
#[repr(C)]
pub struct Snail {
    pub age: u8,
    pub pace: f32,
}

#[derive(Fragment, Debug)]
pub struct Label {
    pub text: String,
    pub moss: Vec<u8>,
}

#[derive(Tag)]
pub struct Sleepy;

#[derive(SharedFragment, Debug)]
#[mass(const, key)]
pub struct Bed(pub u8);

#[derive(Signal, Debug)]
pub struct Rain(pub u64);

#[processor(manual, parallel)]
fn crawl(
    entity: Entity,
    at: &mut Position,
    snail: &Snail,
    draw: DebugDraw,
    _awake: Without<Sleepy>,
) {
    at.x += snail.pace;
    if let Some(pen) = draw.pen_for("slime", entity) {
        pen.arrow([at.x - snail.pace, at.y], [at.x, at.y]);
        pen.note(if at.x < 3.0 { "near" } else { "far" });
    }
}

#[processor(manual, after = crawl)]
fn drizzle(entity: Entity, at: &Position, time: &Time, commands: &mut Commands, _: With<Snail>) {
    if at.x == 4.0 {
        commands.signal(entity, Rain(time.frame()));
    }
}

#[processor(manual, on = Rain)]
fn drift(at: &mut Position, mut random: Random) {
    at.y += random.f32();
}

/// The stone is `0v1`. The nth snail has the index n + 1, and starts at y = n.
pub fn garden(snails: u32) -> Simulation {
    let builder = Simulation::builder().add::<crawl>().add::<drizzle>().add::<drift>();
    let mut sim = builder.threads(2).build().unwrap();
    let world = sim.world_mut();
    let stone = world.spawn((Label { text: "<b>é</b>".into(), moss: vec![7; 9000] }, Sleepy));
    for n in 0..snails {
        let at = Position { x: 0.0, y: n as f32 };
        let snail = world.spawn((at, Snail { age: 2, pace: 1.0 }, Bed(u8::from(n >= 2))));
        world.set_parent(snail, stone).unwrap();
    }
    sim
}

/// A host that ticks whenever the debugger lets it.
pub struct Host {
    stop: Sender<()>,
    thread: JoinHandle<Simulation>,
}

impl Host {
    pub fn start(mut sim: Simulation, builder: DebuggerBuilder) -> (Self, Client) {
        let debugger = builder.port(0).attach(&mut sim).unwrap();
        let (client, (stop, stopped)) = (Client(debugger.address()), channel());
        let thread = std::thread::spawn(move || {
            while stopped.try_recv() == Err(TryRecvError::Empty) {
                if debugger.poll(&mut sim) {
                    sim.tick(0.5).unwrap();
                }
                std::thread::sleep(Duration::from_micros(200));
            }
            sim
        });
        (Self { stop, thread }, client)
    }

    pub fn paused(snails: u32) -> (Self, Client) {
        Self::start(garden(snails), Debugger::builder().paused(true))
    }

    pub fn stop(self) -> Simulation {
        drop(self.stop);
        self.thread.join().unwrap()
    }
}
