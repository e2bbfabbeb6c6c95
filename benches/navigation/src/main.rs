//! Navigation: `navigation [--once] [STUDY..]`, or `navigation detour LEVEL.obj`.
//!
//! The studies are `long_paths`, `changes` and `town`. `detour` needs a C++ compiler and Debian's
//! `librecast-dev`.

mod changes;
mod crowd;
mod detour;
mod long_paths;
mod town;

use std::time::Instant;

use anyhow::{Context, Result, bail};
use harness::Study;

const STUDIES: [Study; 3] = [long_paths::STUDY, changes::STUDY, town::STUDY];

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    let once = names.extract_if(.., |it| it == "--once").count() > 0;
    if names.first().is_some_and(|it| it == "detour") {
        names.get(1).context("usage: navigation detour LEVEL.obj")?;
        return detour::STUDY.report(once);
    }
    if let Some(name) = names.iter().find(|&name| STUDIES.iter().all(|it| it.name != name)) {
        bail!("there is no study `{name}`; there are `long_paths`, `changes`, `town` and `detour`");
    }
    let wanted =
        STUDIES.iter().filter(|it| names.is_empty() || names.iter().any(|name| name == it.name));
    wanted.copied().try_for_each(|study| study.report(once))
}
