//! A crowd that walks through a town: `cargo run --release --example crowd`.
//!
//! To see how Mass is used, read `crowd.rs` and `agent.rs`.

#![forbid(unsafe_code)]

mod agent;
mod crowd;
#[path = "../debug_flags.rs"]
mod debug_flags;
mod flags;
mod goals;
mod ground;
mod output;
#[path = "../output_file.rs"]
mod output_file;
mod routes;
mod starts;
#[path = "../terminal.rs"]
mod terminal;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mass_gameplay::{GridMap, LevelGeometry, NavStatus, Scenario};

use crowd::{Crowd, Trips};
use flags::Flags;
use ground::{Ground, Level, Map};
use output::{Report, floors, picture, trace};
use output_file::{OutputFile, prepare_outputs};
use terminal::{complain, exit_code, printed};

/// Above this many agents per square metre, they overlap wherever they stand.
const PACKED: f64 = 4.0;

/// Agents per square metre of a level, unless the flags give their number.
const IN_A_LEVEL: f64 = 0.25;

fn main() -> ExitCode {
    let flags = Flags::parse();
    // The bar draws on stderr, and only if that is a terminal.
    let progress = ProgressBar::new(flags.frames().into()).with_finish(ProgressFinish::AndClear);
    exit_code(run(&flags, progress).and_then(|report| print(&report, flags.json, io::stdout())))
}

fn run(flags: &Flags, progress: ProgressBar) -> Result<Report> {
    let map = flags.map.as_deref().map(|path| read(path, GridMap::read)).transpose()?;
    let scenario = flags.scen.as_deref().zip(map.as_ref());
    let scenario = scenario.map(|(path, map)| read(path, |file| Scenario::read(file, map)));
    let trips = match (scenario.transpose()?, &flags.routes) {
        (Some(scenario), _) => Trips::Scenario(scenario.rows),
        (_, Some(path)) => Trips::Routes(read(path, routes::read)?),
        _ => Trips::Wandering,
    };
    let geometry =
        flags.mesh.as_deref().map(|path| read(path, LevelGeometry::read_obj)).transpose()?;
    let inputs = [
        ("--map", &flags.map),
        ("--scen", &flags.scen),
        ("--mesh", &flags.mesh),
        ("--routes", &flags.routes),
    ];
    let inputs = inputs.map(|(flag, path)| (flag, path.as_deref()));
    let outputs = [("--out", Some(&*flags.out)), ("--trace", flags.trace.as_deref())];
    let [picture_file, mut trace_file] = prepare_outputs(&inputs, outputs)?;
    let mut picture_file = picture_file.context("there is no picture")?;
    progress.set_style(ProgressStyle::with_template(
        "{msg:8} {wide_bar} frame {pos}/{len}, {eta} left",
    )?);
    progress.set_message("planning");
    let ground = match geometry.zip(flags.mesh.as_deref()) {
        Some((geometry, path)) => Ground::Level(
            Level::bake(&geometry).with_context(|| format!("cannot bake {}", path.display()))?,
        ),
        None => Ground::Map(map.as_ref().map_or_else(ground::town, Map::from)),
    };
    let (has_heights, usual) = match &ground {
        Ground::Map(_) => (false, 100_000),
        Ground::Level(level) => (true, ((level.area * IN_A_LEVEL).ceil() as usize).min(100_000)),
    };
    let settings = flags.settings(trips.rows().unwrap_or(usual));
    let mut crowd = Crowd::new(&ground, &trips, settings)?;
    let room = (settings.area(&ground, &trips) * PACKED).ceil() as usize;
    if settings.agents > room {
        let warning = format!("warning: only about {room} agents can keep apart on this map");
        progress.suspend(|| complain(&warning));
    }

    let debugger = flags.debug.attach(crowd.simulation_mut(), flags.is_endless())?;
    if let Some(debugger) = &debugger {
        progress.suspend(|| complain(&format!("debugger: {}", debugger.url())));
    }
    if flags.is_endless() {
        progress.set_style(ProgressStyle::with_template("frame {pos}; stop with Ctrl-C")?);
    }

    progress.set_message("walking");
    progress.reset_eta();
    let (mut busy, mut frames) = (Duration::ZERO, 0);
    for frame in 0..=flags.frames() {
        if frame > 0 {
            let start = Instant::now();
            crowd.step()?;
            busy += start.elapsed();
            progress.inc(1);
            frames = frame;
        }
        if frame.is_multiple_of(flags.trace_every) {
            if let Some(file) = &mut trace_file {
                file.write(|out| trace::write(out, frame, &crowd.sightings(), has_heights))?;
            }
            if flags.ends_on_arrival() && crowd.count(NavStatus::Walking) == 0 {
                break;
            }
        }
    }

    let busy = busy.saturating_sub(debugger.map_or(Duration::ZERO, |it| it.time_held()));
    progress.set_message("drawing");
    let agents = crowd.sightings();
    let inside_walls = match &ground {
        Ground::Map(map) => {
            picture_file
                .write(|out| picture::draw(out, map, flags.cell, &agents, crowd.goals()))?;
            crowd::inside_walls(&agents, map, flags.cell)
        }
        Ground::Level(level) => {
            picture_file.write(|out| floors::draw(out, level, &agents, crowd.goals()))?;
            crowd::off_the_mesh(&agents, &level.mesh)
        }
    };
    trace_file.map(OutputFile::publish).transpose()?;
    picture_file.publish()?;

    let ms_per_frame = |total: Duration| total.as_secs_f64() * 1e3 / f64::from(frames.max(1));
    Ok(Report {
        agents: agents.len(),
        frames,
        threads: settings.threads,
        simd: mass::Simd::current(),
        seed: settings.seed,
        ms_per_frame: ms_per_frame(busy),
        processors: crowd
            .simulation()
            .timings()
            .map(|(name, total)| (name.to_owned(), ms_per_frame(total)))
            .collect(),
        arrivals: crowd.arrivals(),
        unreachable: crowd.count(NavStatus::Unreachable),
        inside_walls,
        checksum: crowd::checksum(&agents, has_heights),
        picture: flags.out.clone(),
    })
}

fn read<T, E: Into<anyhow::Error>>(
    path: &Path,
    reader: impl FnOnce(File) -> Result<T, E>,
) -> Result<T> {
    let content =
        File::open(path).map_err(Into::into).and_then(|file| reader(file).map_err(Into::into));
    content.with_context(|| format!("cannot read {}", path.display()))
}

fn print(report: &Report, json: bool, out: impl Write) -> Result<()> {
    printed(if json { report.write_json(out) } else { report.write_text(out) })
}
