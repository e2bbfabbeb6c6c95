//! What the server and the client have in common: the types, the configs, and a loop in real time.

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ClientInput, NetStats, Velocity};
use serde::{Deserialize, Serialize};

pub const PORT: u16 = 7341;
const PLAYER_SPEED: f32 = 2.0;
const STEP: f32 = 1.0 / 30.0;

/// How many walks an agent has begun.
#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Trips(pub u32);

/// The agent stands for a while.
#[derive(Tag)]
#[mass(replicated)]
pub struct Resting;

/// What a player does in one frame: the way to walk, of at most length 1.
#[derive(Serialize, Deserialize)]
pub struct Walk(pub Vec2);

impl ClientInput for Walk {
    fn apply(&self, world: &mut World, player: Entity, dt: f32) {
        // A client can send anything.
        let way = if self.0.is_finite() { self.0.clamp_length_max(1.0) } else { Vec2::ZERO };
        if let Some((at, velocity)) =
            world.query_mut::<(&mut Transform, &mut Velocity)>().get_mut(player)
        {
            velocity.0 = way * PLAYER_SPEED;
            at.position += velocity.0.extend(0.0) * dt;
            at.forward = way.normalize_or(at.forward);
        }
    }
}

/// The crowd avoids it, and only its inputs move it.
const PLAYER: &str = "
obstacle.radius = 0.4
replication = true
replication_lod = true
";

const WALKER: &str = r#"
movement = true
steering = true
avoidance = true
assorted.Trips = true

[replication]
send = ["Trips", "Resting"]
intervals = [0.05, 0.1, 0.1]

[replication_lod]
distances = [0, 10, 25, 60]
max_counts = { high = 50, medium = 150, low = 300 }
"#;

pub fn builder(mode: NetMode) -> Result<SimulationBuilder> {
    let catalog = Catalog::new().fragment::<Trips>().input::<Walk>();
    let content = catalog.config_toml("walker", WALKER).config_toml("player", PLAYER).build()?;
    Ok(Simulation::builder().mode(mode).plugin(content))
}

/// Reads the value of `--seconds`.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or_else(|| "give a number of seconds, zero or more".to_owned())
}

/// Calls `frame` 30 times a second with the time that has passed, for `duration` or until it says to
/// stop. Returns the number of frames.
pub fn run(duration: Option<Duration>, mut frame: impl FnMut(f32) -> Result<bool>) -> Result<u64> {
    let (start, step) = (Instant::now(), Duration::from_secs_f32(STEP));
    let (mut last, mut next, mut frames) = (start, start, 0);
    while duration.is_none_or(|it| start.elapsed() < it) {
        next = (next + step).max(Instant::now());
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
        let before = std::mem::replace(&mut last, Instant::now());
        frames += 1;
        if !frame((last - before).as_secs_f32().min(0.25))? {
            break;
        }
    }
    Ok(frames)
}

/// Prints the figures as one line of JSON, or one to a line.
pub fn report(figures: serde_json::Value, stats: NetStats, json: bool) -> Result<()> {
    let parts = [figures, serde_json::to_value(stats)?];
    let all = parts.iter().filter_map(|part| part.as_object()).flatten();
    let all: serde_json::Map<_, _> = all.map(|(name, it)| (name.clone(), it.clone())).collect();
    let mut out = std::io::stdout().lock();
    if json {
        return Ok(writeln!(out, "{}", serde_json::Value::Object(all))?);
    }
    Ok(all.iter().try_for_each(|(name, it)| writeln!(out, "{:16}{it}", name.replace('_', " ")))?)
}

/// Prints an error as one line.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
