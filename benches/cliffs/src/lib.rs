//! Small jobs in large worlds. Each is measured at two sizes, one ten times the other, so that a cost
//! which follows the world and not the job shows as growth.

mod memory;
mod queries;
mod rollback;
mod schedules;

use std::time::Instant;

use anyhow::Result;
use harness::{Figure, Study, median};

pub const STUDY: Study = Study { name: "cliffs", run };

fn run(once: bool) -> Result<Vec<Figure>> {
    let mut figures = Figures { once, all: Vec::new() };
    for part in [memory::measure, queries::measure, rollback::measure, schedules::measure] {
        part(&mut figures)?;
    }
    Ok(figures.all)
}

struct Figures {
    once: bool,
    all: Vec<Figure>,
}

impl Figures {
    /// The median of what `sample` gives.
    fn median(&self, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
        let samples = (0..if self.once { 1 } else { 9 }).map(|_| sample());
        Ok(median(&mut samples.collect::<Result<Vec<_>>>()?))
    }

    /// Adds what `measure` gives at a tenth of `size` and at `size`. The limit is for the second.
    fn add(
        &mut self,
        (name, unit): (&str, &'static str),
        (size, limit): (u32, Option<f64>),
        measure: impl Fn(&Self, u32) -> Result<f64>,
    ) -> Result<[f64; 2]> {
        let values = [measure(self, size / 10)?, measure(self, size)?];
        let large = Figure::new(format!("{name}, {size}"), values[1], unit);
        self.all.push(Figure::new(format!("{name}, {}", size / 10), values[0], unit));
        self.all.push(limit.into_iter().fold(large, Figure::at_most));
        Ok(values)
    }

    /// As [`add`](Self::add), for the milliseconds of a job that has that size.
    fn add_linear(&mut self, name: &str, size: u32, job: fn(u32) -> Result<f64>) -> Result<()> {
        let [small, large] =
            self.add((name, "ms"), (size, None), |it, size| it.median(|| job(size)))?;
        self.all.push(Figure::new(format!("{name}: growth"), large / small, "x"));
        Ok(())
    }
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
