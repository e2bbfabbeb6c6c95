//! Guards patrol a house of two floors, under the debugger. The host keeps its own loop, so it takes
//! commands from the terminal even while the page has it paused: `dismiss 3v1`, or `rewind 5` (frames).

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use mass::Checkpoint;
use mass::prelude::*;
use mass_debugger::Debugger;
use mass_gameplay::prelude::*;
use mass_gameplay::{BakeSettings, LevelGeometry, NavMesh, Velocity};
use serde::{Deserialize, Serialize};

const STEP: f32 = 1.0 / 30.0;
const KEPT_FRAMES: usize = 30;

const PATROL: &str = r#"
    [[states]]
    name = "patrol"
    states = [
        { name = "east", tasks = [{ move_to.goal.point = [18, 3] }], transitions = [{ on = "success", to = "west" }] },
        { name = "west", tasks = [{ move_to.goal.point = [2, 3] }], transitions = [{ on = "success", to = "east" }] },
    ]
"#;

#[derive(Parser)]
struct Flags {
    /// The debugger's port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = Debugger::DEFAULT_PORT)]
    port: u16,

    /// Wait before the first frame, until the debugger steps or resumes
    #[arg(long)]
    paused: bool,
}

#[derive(Fragment, Clone, Debug, Serialize, Deserialize)]
struct Guard {
    name: String,
    partner: Option<Entity>,
    kit: Kit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Kit {
    arrows: u8,
    weapon: Weapon,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Weapon {
    Spear,
    Bow { range: f32 },
}

#[derive(Fragment, Clone, Debug, Serialize, Deserialize)]
enum Mood {
    Calm,
    Wary { of: Entity },
}

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(tracked)]
struct Rank(u8);

#[derive(Fragment, Clone, Debug, Serialize, Deserialize)]
struct Walked(f32);

#[derive(Fragment, Clone, Debug, Serialize, Deserialize)]
struct Fatigue(f32);

#[derive(Fragment, Clone, Debug, Default)]
#[mass(cosmetic)]
struct Tint([u8; 3]);

#[derive(Tag)]
#[mass(toggle)]
struct OnWatch;

#[processor(parallel, phase = PostPhysics)]
fn count_metres(walked: &mut Walked, velocity: &Velocity, time: &Time) {
    walked.0 += velocity.0.length() * time.dt();
}

#[processor(parallel, phase = PostPhysics, after = count_metres)]
fn tire(entity: Entity, fatigue: &mut Fatigue, walked: &Walked, draw: DebugDraw) {
    fatigue.0 = (walked.0 / 500.0).min(1.0);
    if let Some(pen) = draw.pen_for("fatigue", entity) {
        pen.note(if fatigue.0 < 0.5 { "fresh" } else { "tired" });
    }
}

/// Two floors, and a ramp along their north side.
fn house() -> Result<NavMesh> {
    let mut level = LevelGeometry::default();
    let mut slab = |[west, east]: [f32; 2], [south, north]: [f32; 2], [low, high]: [f32; 2]| {
        let corners =
            [[west, south, low], [east, south, high], [east, north, high], [west, north, low]];
        let [a, b, c, d] = corners.map(Vec3::from);
        level.add([[a, b, c], [a, c, d]]);
    };
    slab([0.0, 24.0], [0.0, 12.0], [0.0; 2]);
    slab([4.0, 16.0], [9.0, 12.0], [0.0, 3.0]);
    slab([16.0, 20.0], [6.0, 12.0], [3.0; 2]);
    slab([0.0, 20.0], [0.0, 6.0], [3.0; 2]);
    Ok(NavMesh::bake(&level, BakeSettings::default())?)
}

fn build() -> Result<Simulation> {
    let walker = "movement = true\nsteering = true\nnavigation = true";
    let content = Catalog::new()
        .state_tree_toml("patrol", PATROL)
        .config_toml("captain", walker)
        .config_toml("guard", "parent = 'captain'\nstate_tree = 'patrol'")
        .build()?;
    let builder = Simulation::builder().plugin(content).subsystem(house()?);
    let mut sim = builder.add::<count_metres>().add::<tire>().build()?;
    let world = sim.world_mut();
    let captain = Spawn::of("captain").with(Transform::at(Vec3::new(22.0, 8.0, 0.0))).one(world)?;
    for nth in 0..5_u8 {
        let post =
            Vec3::new(2.0 + 3.0 * f32::from(nth), 1.0 + f32::from(nth), f32::from(3 * (nth % 2)));
        let guard = Spawn::of("guard").with(Transform::at(post)).one(world)?;
        let weapon = if nth < 3 { Weapon::Spear } else { Weapon::Bow { range: 20.0 } };
        let own =
            Guard { name: format!("Guard {nth}"), partner: None, kit: Kit { arrows: 12, weapon } };
        let mood = if nth < 4 { Mood::Calm } else { Mood::Wary { of: captain } };
        world.insert(guard, (own, mood, Rank(nth), Walked(0.0), Fatigue(0.0), Tint([nth; 3])))?;
        world.set_parent(guard, captain)?;
        if nth < 2 {
            world.insert(guard, OnWatch)?;
        }
    }
    Ok(sim)
}

/// The simulation, with a checkpoint from before each of its last frames.
struct Game {
    sim: Simulation,
    past: VecDeque<Checkpoint>,
}

impl Game {
    fn tick(&mut self) -> Result<()> {
        if self.past.len() == KEPT_FRAMES {
            self.past.pop_back();
        }
        self.past.push_front(self.sim.checkpoint()?);
        Ok(self.sim.tick(STEP)?)
    }

    fn obey(&mut self, command: &str) -> Result<()> {
        match command.trim().split_once(' ') {
            Some(("dismiss", handle)) => self.sim.world_mut().despawn(handle.parse()?)?,
            Some(("rewind", frames)) => {
                let frames: usize = frames.parse()?;
                let then =
                    self.past.get(frames.wrapping_sub(1)).context("that frame is not kept")?;
                self.sim.restore(then)?;
                self.past.drain(..frames);
            }
            _ => bail!("the commands are `dismiss HANDLE` and `rewind FRAMES`"),
        }
        Ok(())
    }
}

fn commands() -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    receiver
}

fn main() -> Result<()> {
    let (flags, commands) = (Flags::parse(), commands());
    let mut game = Game { sim: build()?, past: VecDeque::new() };
    let debugger = Debugger::builder()
        .port(flags.port)
        .paused(flags.paused)
        .speed(1.0)
        .attach(&mut game.sim)?;
    eprintln!("The debugger is at {}", debugger.url());
    loop {
        for command in commands.try_iter() {
            game.obey(&command).unwrap_or_else(|error| eprintln!("{error}"));
        }
        if debugger.poll(&mut game.sim) {
            game.tick()?;
        } else {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

#[test]
fn frames_that_are_rewound_run_the_same_again() -> Result<()> {
    let mut game = Game { sim: build()?, past: VecDeque::new() };
    (0..20).try_for_each(|_| game.tick())?;
    let checksum = game.sim.world().checksum()?;
    assert!(game.obey("rewind 21").is_err() && game.obey("rewind 0").is_err());
    game.obey("rewind 5")?;
    (0..5).try_for_each(|_| game.tick())?;
    assert_eq!(game.sim.world().checksum()?, checksum);
    assert!(game.sim.world().query::<&Walked>().iter().all(|it| it.0 > 0.0));
    Ok(())
}
