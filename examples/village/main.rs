//! A village whose people are described in files: `cargo run --release --example village`.
//!
//! Read the files in `assets`, then `traits.rs`.

#![forbid(unsafe_code)]

#[cfg(test)]
mod tests;
mod traits;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, value_parser};
use mass::prelude::*;
use serde::Serialize;

/// Seconds per frame.
const STEP: f32 = 1.0 / 30.0;

/// Spawns a village from TOML files, and lets its people run errands.
#[derive(Parser)]
#[command(name = "village", allow_negative_numbers = true, args_override_self = true)]
struct Flags {
    /// How many frames of 1/30 s to simulate
    #[arg(long, value_name = "N", default_value_t = 200)]
    frames: u32,

    /// Continue from this snapshot
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,

    /// Write a snapshot at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// A folder with the folders configs, spawners and queries [default: the example's own]
    #[arg(long, value_name = "FOLDER", hide_default_value = true)]
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/village/assets"))]
    assets: PathBuf,

    /// Threads to use, from 1 to 256 [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    threads: Option<u16>,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Debug, PartialEq, Serialize)]
struct Report {
    /// Since the village began, so it includes those before a snapshot.
    frames: u64,
    entities: usize,
    /// How many there are of each config.
    kinds: BTreeMap<String, usize>,
    checksum: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} entities after {} frames", self.entities, self.frames)?;
        self.kinds.iter().try_for_each(|(kind, count)| writeln!(f, "{count:>8} {kind}"))?;
        write!(f, "checksum {}", self.checksum)
    }
}

fn run(flags: &Flags) -> Result<Report> {
    let content = traits::catalog()
        .config_files(flags.assets.join("configs"))
        .spawner_files(flags.assets.join("spawners"))
        .query_files(flags.assets.join("queries"))
        .build()?;
    let mut kinds: BTreeMap<_, _> =
        content.templates().iter().map(|it| (it.name().to_owned(), 0)).collect();
    let mut builder = Simulation::builder().plugin(content);
    if let Some(threads) = flags.threads {
        builder = builder.threads(threads.into());
    }
    let mut sim = builder.build()?;

    if let Some(path) = &flags.load {
        sim.load(path)?;
    }
    for _ in 0..flags.frames {
        sim.tick(STEP)?;
    }
    if let Some(path) = &flags.save {
        sim.save(path)?;
    }

    let world = sim.world();
    for report in world.occupancy() {
        *kinds.entry(report.name.unwrap_or_default()).or_default() += report.entities;
    }
    Ok(Report {
        frames: world.time().frame(),
        entities: world.len(),
        kinds,
        checksum: format!("{:016x}", world.checksum()?),
    })
}

fn print(report: &Report, json: bool) -> Result<()> {
    let text = if json { serde_json::to_string(report)? } else { report.to_string() };
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    match run(&flags).and_then(|report| print(&report, flags.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
