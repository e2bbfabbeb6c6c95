//! Pedestrians and traffic on a street network: `cargo run --release --example city`.
//!
//! To see how Mass is used, read `city.rs`, `town.rs` and the files in `configs`.

#![forbid(unsafe_code)]

mod city;
#[path = "../debug_flags.rs"]
mod debug_flags;
mod flags;
#[path = "../output_file.rs"]
mod output_file;
mod picture;
mod report;
#[path = "../terminal.rs"]
mod terminal;
#[cfg(test)]
mod tests;
mod town;
mod trace;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mass_gameplay::{Vehicle, ZoneError, ZoneGraph};
use serde_json::Value;

use city::City;
use flags::Flags;
use output_file::{OutputFile, prepare_outputs};
use report::Tally;
use terminal::{complain, exit_code, printed};
use town::Town;

fn main() -> ExitCode {
    let flags = Flags::parse();
    // The bar draws on stderr, and only if that is a terminal.
    let progress = ProgressBar::new(flags.seconds() as u64).with_finish(ProgressFinish::AndClear);
    exit_code(run(&flags, progress).and_then(|figures| print(&figures, flags.json)))
}

fn run(flags: &Flags, progress: ProgressBar) -> Result<Value> {
    let network = flags.net.as_deref().map(read).transpose()?;
    let inputs = [("--net", flags.net.as_deref())];
    let outputs = [("--out", Some(&*flags.out)), ("--trace", flags.trace.as_deref())];
    let [picture_file, mut trace_file] = prepare_outputs(&inputs, outputs)?;
    let mut picture_file = picture_file.context("there is no picture")?;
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

fn print(figures: &Value, json: bool) -> Result<()> {
    let out = &mut io::stdout();
    printed(if json { writeln!(out, "{figures}") } else { report::write_text(out, figures, 0) })
}
