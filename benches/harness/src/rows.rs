//! The tab-separated output, written and read back.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use workloads::Workload;

pub(crate) const HEADER: &str = "workload\tlibrary\tmedian_ns\tchecksum";

#[derive(Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) workload: Workload,
    pub(crate) library: String,
    /// Nanoseconds for one run; for `memory`, bytes per entity.
    pub(crate) median: f64,
    pub(crate) checksum: u64,
}

impl Row {
    /// The median with its unit, to three figures.
    pub(crate) fn quantity(&self) -> String {
        let (value, unit) = match self.median {
            bytes if self.workload == Workload::Memory => (bytes, "B"),
            ns if ns < 1e6 => (ns / 1e3, "µs"),
            ns => (ns / 1e6, "ms"),
        };
        format!("{} {unit}", three_figures(value))
    }
}

pub(crate) fn three_figures(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, library, median, checksum } = self;
        let decimals = if *workload == Workload::Memory { 2 } else { 0 };
        write!(out, "{}\t{library}\t{median:.decimals$}\t{checksum}", workload.name())
    }
}

pub(crate) fn agree(rows: &[Row]) -> bool {
    let same = |a: &Row, b: &Row| a.workload != b.workload || a.checksum == b.checksum;
    rows.iter().all(|a| rows.iter().all(|b| same(a, b)))
}

pub(crate) fn read(path: &Path) -> Result<Vec<Row>> {
    let rows = fs::read_to_string(path).map_err(Into::into).and_then(|text| parse(&text));
    rows.with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn parse(text: &str) -> Result<Vec<Row>> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let mut rows: Vec<Row> = Vec::new();
    for (line, number) in lines.filter(|(line, _)| !line.is_empty() && *line != HEADER) {
        let row = parse_row(line).with_context(|| format!("line {number}"))?;
        ensure!(
            !rows.iter().any(|seen| seen.workload == row.workload && seen.library == row.library),
            "line {number}: a second row for {} in {}",
            row.library,
            row.workload.name()
        );
        rows.push(row);
    }
    ensure!(!rows.is_empty(), "it holds no measurements");
    ensure!(agree(&rows), "its checksums differ between libraries");
    Ok(rows)
}

pub(crate) fn parse_row(line: &str) -> Result<Row> {
    let [workload, library, median, checksum] = line.split('\t').collect::<Vec<_>>()[..] else {
        bail!("expected a workload, a library, a median and a checksum, separated by tabs");
    };
    let positive = median.parse().ok().filter(|median: &f64| median.is_finite() && *median > 0.0);
    Ok(Row {
        workload: Workload::from_name(workload)
            .with_context(|| format!("there is no workload `{workload}`"))?,
        library: library.to_owned(),
        median: positive
            .with_context(|| format!("the median `{median}` is not a positive number"))?,
        checksum: checksum.parse().with_context(|| format!("`{checksum}` is not a checksum"))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let clean = format!("{HEADER}\niter_1m\tmass\t600000\t9\nmemory\thecs\t44.01\t3\n");
        let saved = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
        assert_eq!(parse(&saved).unwrap(), parse(&clean).unwrap());
    }

    #[test]
    fn a_faulty_output_is_refused_with_its_cause() {
        let refusal = |text| format!("{:#}", parse(text).unwrap_err());
        assert!(refusal("iter_1m\tmass\t0\t9").starts_with("line 1: the median `0`"));
        assert!(refusal("iter_1m\tmass\t5\t9\niter_1m\thecs\t5\t8").contains("checksums differ"));
        assert!(refusal("iter_1m\tmass\t5\t9\niter_1m\tmass\t6\t9").contains("a second row"));
    }
}
