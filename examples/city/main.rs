//! Pedestrians and traffic on a street network: `cargo run --release --example city`.
//!
//! To see how Mass is used, read `city.rs`, `town.rs` and the files in `configs`.

#![forbid(unsafe_code)]

mod city;
#[path = "../debug_flags.rs"]
mod debug_flags;
#[path = "../crowd/output/file.rs"]
mod file;
mod flags;
mod picture;
mod report;
#[cfg(test)]
mod tests;
mod town;
mod trace;

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mass_gameplay::{Vehicle, ZoneError, ZoneGraph};
use serde_json::Value;

use city::City;
use file::OutputFile;
use flags::Flags;
use report::Tally;
use town::Town;

fn main() -> ExitCode {
    let flags = Flags::parse();
    // The bar draws on stderr, and only if that is a terminal.
    let progress = ProgressBar::new(flags.seconds() as u64).with_finish(ProgressFinish::AndClear);
    match run(&flags, progress).and_then(|figures| print(&figures, flags.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            complain(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags, progress: ProgressBar) -> Result<Value> {
    let network = flags.net.as_deref().map(read).transpose()?;
    let (mut picture_file, mut trace_file) = prepare_outputs(flags)?;
    let (blocks, graph) = match network {
        Some(graph) => (Vec::new(), graph),
        None => Town::new(flags.junctions()).map(|town| (town.blocks(), town.graph))?,
    };
    let mut city = City::new(graph, flags.settings())?;
    city.notes.iter().for_each(|note| complain(&format!("note: {note}")));

    progress.set_style(ProgressStyle::with_template("{wide_bar} second {pos}/{len}, {eta} left")?);
    let debugger = flags.debug.attach(&mut city.simulation, flags.is_endless())?;
    if let Some(debugger) = &debugger {
        progress.suspend(|| complain(&format!("debugger: {}", debugger.url())));
    }
    if flags.is_endless() {
        progress.set_style(ProgressStyle::with_template("second {pos}; stop with Ctrl-C")?);
    }
    let held = || debugger.as_ref().map(|it| it.time_held()).unwrap_or_default();
    let (mut tally, rate) = (Tally::default(), u64::from(flags.rate));
    tally.set_up = city.simulation.timings().map(|it| it.1).collect();
    for frame in 0..=flags.frames() {
        if frame > 0 {
            let (start, held_before) = (Instant::now(), held());
            city.simulation.tick(1.0 / rate as f32)?;
            tally.frame_times.push(start.elapsed().saturating_sub(held() - held_before));
        }
        if frame.is_multiple_of(rate) {
            progress.set_position(frame / rate);
            let vehicles = city.simulation.world().query::<&Vehicle>();
            tally.count(vehicles.iter().filter(|it| it.place().is_some()).map(Vehicle::speed));
            if let Some(file) = &mut trace_file {
                file.write(|out| trace::write(out, frame / rate, city.graph(), &city.sightings()))?;
            }
        }
    }

    let all = city.sightings();
    picture_file.write(|out| picture::draw(out, &city, &blocks, &all))?;
    trace_file.map(OutputFile::publish).transpose()?;
    picture_file.publish()?;
    Ok(report::figures(flags, &city, &all, tally))
}

fn read(path: &Path) -> Result<ZoneGraph> {
    let graph = File::open(path).map_err(ZoneError::from).and_then(ZoneGraph::read_sumo);
    graph.with_context(|| format!("cannot read {}", path.display()))
}

/// The picture's file and the trace's, which overwrite neither the network nor each other.
fn prepare_outputs(flags: &Flags) -> Result<(OutputFile, Option<OutputFile>)> {
    let picture = OutputFile::prepare(&flags.out)?;
    let trace = flags.trace.as_deref().map(OutputFile::prepare).transpose()?;
    let net = flags.net.as_ref().and_then(|path| path.canonicalize().ok());
    let (net, out) = (("--net", net.as_deref()), ("--out", picture.target()));
    let traced = ("--trace", trace.as_ref().and_then(OutputFile::target));
    for ((first, a), (second, b)) in [(net, out), (net, traced), (out, traced)] {
        ensure!(
            a.is_none() || a != b,
            "{first} and {second} name the same file; give {second} another"
        );
    }
    Ok((picture, trace))
}

fn print(figures: &Value, json: bool) -> Result<()> {
    let out = &mut io::stdout();
    match if json { writeln!(out, "{figures}") } else { report::write_text(out, figures, 0) } {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot print the report"),
    }
}

/// Unlike `eprintln!`, does not panic when stderr is closed.
fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}
