//! Measurements that are not a row of the comparison.

use std::io::{self, Write};

use anyhow::Result;

use crate::rows::three_figures;

pub(crate) const HEADER: &str = "workload\tfigure\tvalue\tunit\ttarget";

/// A named measurement of Mass alone.
#[derive(Clone, Copy)]
pub struct Study {
    pub name: &'static str,
    /// Takes whether `--once` was given.
    pub run: fn(bool) -> Result<Vec<Figure>>,
}

impl Study {
    /// Runs it and prints its table, for a program that has no other work.
    pub fn report(self, once: bool) -> Result<()> {
        let (figures, mut stdout) = ((self.run)(once)?, io::stdout());
        writeln!(stdout, "{HEADER}")?;
        Ok(print(&mut stdout, self.name, &figures)?)
    }
}

/// One number that a study found.
pub struct Figure {
    name: String,
    value: f64,
    unit: &'static str,
    limit: Option<f64>,
}

impl Figure {
    pub fn new(name: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { name: name.into(), value, unit, limit: None }
    }

    /// States the target. A miss is reported, and does not fail the run.
    pub fn at_most(self, limit: f64) -> Self {
        Self { limit: Some(limit), ..self }
    }
}

pub(crate) fn print(out: &mut dyn Write, study: &str, figures: &[Figure]) -> io::Result<()> {
    for Figure { name, value, unit, limit } in figures {
        let verdict = |limit| {
            let verdict = if *value <= limit { "met" } else { "MISSED" };
            format!("at most {}: {verdict}", three_figures(limit))
        };
        let target = limit.map_or(String::new(), verdict);
        writeln!(out, "{study}\t{name}\t{}\t{unit}\t{target}", three_figures(*value))?;
    }
    Ok(())
}
