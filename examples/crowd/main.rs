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
use mass_gameplay::{GridMap, ReadError, Scenario};

use crowd::Crowd;
use flags::Flags;
use ground::Map;
use output::{Report, picture, trace};
use output_file::{OutputFile, prepare_outputs};
use terminal::{complain, exit_code, printed};

/// Above this many agents per square metre, they overlap wherever they stand.
const PACKED: f64 = 4.0;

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
    let trips = scenario.transpose()?.map(|scenario| scenario.rows);
    let map = map.as_ref().map_or_else(ground::town, Map::from);
    let inputs = [("--map", flags.map.as_deref()), ("--scen", flags.scen.as_deref())];
    let (mut picture_file, mut trace_file) =
        prepare_outputs(&inputs, &flags.out, flags.trace.as_deref())?;
    let settings = flags.settings(trips.as_ref().map(Vec::len));
    progress.set_style(ProgressStyle::with_template(
        "{msg:8} {wide_bar} frame {pos}/{len}, {eta} left",
    )?);
    progress.set_message("planning");
    let mut crowd = Crowd::new(&map, trips.as_deref(), settings)?;
    let room = (settings.area(&map) * PACKED).ceil() as usize;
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
    let mut busy = Duration::ZERO;
    for frame in 0..=flags.frames() {
        if frame > 0 {
            let start = Instant::now();
            crowd.step()?;
            busy += start.elapsed();
            progress.inc(1);
        }
        if let Some(file) = &mut trace_file
            && frame.is_multiple_of(flags.trace_every)
        {
            file.write(|out| trace::write(out, frame, &crowd.sightings()))?;
        }
    }

    let busy = busy.saturating_sub(debugger.map_or(Duration::ZERO, |it| it.time_held()));
    progress.set_message("drawing");
    let agents = crowd.sightings();
    picture_file.write(|out| picture::draw(out, &map, flags.cell, &agents, crowd.goals()))?;
    trace_file.map(OutputFile::publish).transpose()?;
    picture_file.publish()?;

    let ms_per_frame =
        |total: Duration| total.as_secs_f64() * 1e3 / f64::from(flags.frames().max(1));
    Ok(Report {
        agents: agents.len(),
        frames: flags.frames(),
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
        unreachable: crowd.unreachable(),
        inside_walls: crowd::inside_walls(&agents, &map, flags.cell),
        checksum: crowd::checksum(&agents),
        picture: flags.out.clone(),
    })
}

fn read<T>(path: &Path, reader: impl FnOnce(File) -> Result<T, ReadError>) -> Result<T> {
    let content = File::open(path).map_err(ReadError::from).and_then(reader);
    content.with_context(|| format!("cannot read {}", path.display()))
}

fn print(report: &Report, json: bool, out: impl Write) -> Result<()> {
    printed(if json { report.write_json(out) } else { report.write_text(out) })
}
