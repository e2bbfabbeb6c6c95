//! Runs the workloads and reports their figures. It knows no library; the binary hands them in.

mod build_time;
mod chart;
mod figure;
mod markdown;
mod measure;
mod options;
mod resident;
mod rows;
mod standing;

use std::io::{self, Write};

use anyhow::{Context, Result};
use workloads::Library;

pub use figure::{Figure, Study};
pub use measure::median;
pub use resident::{anonymous_bytes, release_free_memory, resident_bytes};

use options::{Request, Selection};
use standing::Standing;

/// Everything that can be measured.
pub struct Suite {
    pub libraries: Vec<Library>,
    pub studies: Vec<Study>,
    /// Further `memory` cases, for studies to weigh with [`resident_bytes`].
    pub probes: Vec<Library>,
}

/// Does what the command line asks.
pub fn main(suite: &Suite) -> Result<()> {
    let mut stdout = io::stdout();
    match options::parse(std::env::args_os().skip(1), suite)? {
        Request::Help => write!(stdout, "{}", options::usage(suite))?,
        Request::Measure(selection) => run(&selection)?,
        Request::Weigh(library) => resident::weigh_here(library)?,
        Request::Chart(path, targets) => {
            let rows = rows::read(&path)?;
            let standings = Standing::of_all(&rows, targets);
            write!(
                stdout,
                "{}",
                chart::draw(&standings).with_context(|| path.display().to_string())?
            )?;
        }
        Request::Table(path, targets) => {
            write!(stdout, "{}", markdown::table(&rows::read(&path)?, targets))?;
        }
    }
    Ok(())
}

fn run(selection: &Selection) -> Result<()> {
    let (mut stdout, mut stderr) = (io::stdout(), io::stderr());
    let compares = !selection.workloads.is_empty();
    if compares {
        writeln!(stdout, "{}", rows::HEADER)?;
    }
    let mut disagreements = Vec::new();
    for &workload in &selection.workloads {
        let rows = measure::workload(workload, &selection.libraries, selection.sampling)?;
        for row in &rows {
            writeln!(stdout, "{row}")?;
        }
        if rows.len() < 2 {
            writeln!(stderr, "{}: no second library checks this checksum", workload.name())?;
        }
        if !rows::agree(&rows) {
            disagreements.push(workload.name());
        } else if !selection.sampling.once
            && let Some(standing) = Standing::of(workload, &rows, selection.targets)
        {
            writeln!(stderr, "{standing}")?;
        }
    }

    // Standard output holds one table, so beside a comparison the figures go with the ratios.
    let out: &mut dyn Write = if compares { &mut stderr } else { &mut stdout };
    if !selection.studies.is_empty() || selection.build_time {
        writeln!(out, "{}", figure::HEADER)?;
    }
    for study in &selection.studies {
        figure::print(out, study.name, &(study.run)(selection.sampling.once)?)?;
    }
    if selection.build_time {
        figure::print(out, build_time::NAME, &build_time::measure(&selection.named_libraries)?)?;
    }

    anyhow::ensure!(
        disagreements.is_empty(),
        "the libraries' checksums differ in {}",
        disagreements.join(", ")
    );
    Ok(())
}
