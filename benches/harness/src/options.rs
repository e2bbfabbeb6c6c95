//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use lexopt::prelude::*;
use workloads::{Library, Workload};

use crate::measure::Sampling;
use crate::standing::{MASS, Targets};
use crate::{Study, Suite, build_time};

pub(crate) enum Request {
    Help,
    Measure(Selection),
    Chart(PathBuf, Targets),
    Table(PathBuf, Targets),
    /// The child's side of `memory`.
    Weigh(Library),
}

pub(crate) struct Selection {
    pub(crate) workloads: Vec<Workload>,
    pub(crate) studies: Vec<Study>,
    pub(crate) build_time: bool,
    pub(crate) libraries: Vec<Library>,
    /// Those that `--library` gave; empty if it was not used.
    pub(crate) named_libraries: Vec<String>,
    pub(crate) sampling: Sampling,
    pub(crate) targets: Targets,
}

pub(crate) fn usage(suite: &Suite) -> String {
    format!(
        "usage: mass-benches [--once] [--cold-heap] [--library NAME].. [--targets SET] [WORKLOAD..]
       mass-benches chart FILE [--targets SET]    an SVG chart of a saved output
       mass-benches table FILE [--targets SET]    a Markdown table of a saved output

  --once          run each workload once, for its checksums
  --cold-heap     give freed memory back to the system before each sample
  --library NAME  only these: {}
  --targets SET   for the iterating workloads: avx512, floor or native
                  (default: the set that fits this build and processor)

workloads: {}
With none named, all but {} run.
",
        library_names(suite),
        workload_names(suite),
        build_time::NAME,
    )
}

fn library_names(suite: &Suite) -> String {
    suite.libraries.iter().map(|library| library.name).collect::<Vec<_>>().join(", ")
}

fn workload_names(suite: &Suite) -> String {
    let mut names = Workload::ALL.map(Workload::name).to_vec();
    names.extend(suite.studies.iter().map(|study| study.name));
    names.push(build_time::NAME);
    names.join(", ")
}

pub(crate) fn parse(
    arguments: impl IntoIterator<Item = OsString>,
    suite: &Suite,
) -> Result<Request> {
    let mut selection = Selection {
        workloads: Vec::new(),
        studies: Vec::new(),
        build_time: false,
        libraries: suite.libraries.clone(),
        named_libraries: Vec::new(),
        sampling: Sampling::default(),
        targets: Targets::here(),
    };
    let mut words = Vec::new();
    let mut parser = lexopt::Parser::from_args(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Request::Help),
            Long("once") => selection.sampling.once = true,
            Long("cold-heap") => selection.sampling.cold_heap = true,
            Long("targets") => selection.targets = parser.value()?.string()?.parse()?,
            Long("library") => {
                let names = parser.value()?.string()?;
                selection.named_libraries.extend(names.split(',').map(str::to_owned));
            }
            Long("weigh") => {
                let name = parser.value()?.string()?;
                let known =
                    suite.libraries.iter().chain(&suite.probes).find(|known| known.name == name);
                return Ok(Request::Weigh(
                    *known.with_context(|| format!("`{name}` cannot be weighed"))?,
                ));
            }
            Value(word) => words.push(word),
            _ => return Err(argument.unexpected().into()),
        }
    }

    match words.as_slice() {
        [verb, file] if verb == "chart" => Ok(Request::Chart(file.into(), selection.targets)),
        [verb, file] if verb == "table" => Ok(Request::Table(file.into(), selection.targets)),
        [verb, ..] if verb == "chart" || verb == "table" => {
            bail!("`{}` takes one file: the saved output of a run", verb.display())
        }
        names => {
            selection.narrow_libraries(suite)?;
            selection.choose_workloads(names, suite)?;
            Ok(Request::Measure(selection))
        }
    }
}

impl Selection {
    fn narrow_libraries(&mut self, suite: &Suite) -> Result<()> {
        for name in &self.named_libraries {
            ensure!(
                suite.libraries.iter().any(|library| library.name == name),
                "this build has no library `{name}`; it has {}",
                library_names(suite)
            );
        }
        if !self.named_libraries.is_empty() {
            self.libraries
                .retain(|library| self.named_libraries.iter().any(|name| name == library.name));
        }
        Ok(())
    }

    fn choose_workloads(&mut self, names: &[OsString], suite: &Suite) -> Result<()> {
        if names.is_empty() {
            self.workloads = Workload::ALL.to_vec();
            if self.libraries.iter().any(|library| library.name == MASS) {
                self.studies.clone_from(&suite.studies);
            }
        }
        for name in names.iter().map(|name| name.to_string_lossy()) {
            if let Some(workload) = Workload::from_name(&name) {
                if !self.workloads.contains(&workload) {
                    self.workloads.push(workload);
                }
            } else if let Some(study) = suite.studies.iter().find(|study| study.name == name) {
                self.studies.push(*study);
            } else if name == build_time::NAME {
                self.build_time = true;
            } else {
                bail!("there is no workload `{name}`; there are {}", workload_names(suite));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(arguments: &[&str]) -> String {
        let libraries = vec![Library { name: MASS, case: |_| None }];
        let suite = Suite { libraries, studies: Vec::new(), probes: Vec::new() };
        parse(arguments.iter().map(OsString::from), &suite).err().expect("refused").to_string()
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        assert!(
            refusal(&["iter_1m", "iter"])
                .contains("no workload `iter`; there are iter_10k, iter_1m")
        );
        assert!(refusal(&["--library", "specs"]).contains("no library `specs`; it has mass"));
    }
}
