//! Resident memory. Each world is weighed in a new process, where no other library has left free
//! pages to reuse.

use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use workloads::{Library, Workload};

use crate::rows::{Row, parse_row};

/// The `memory` row of a library or a probe, if it has one.
pub(crate) fn row(name: &str) -> Result<Option<Row>> {
    let child = Command::new(env::current_exe()?)
        .args(["--weigh", name])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(child.status.success(), "weighing {name} failed ({})", child.status);
    String::from_utf8(child.stdout)?.lines().next().map(parse_row).transpose()
}

/// The resident bytes per entity of a library or a probe, and its checksum.
pub fn resident_bytes(name: &str) -> Result<(f64, u64)> {
    let row = row(name)?.with_context(|| format!("{name} has no `memory` case"))?;
    Ok((row.median, row.checksum))
}

/// Prints the row. The world's own start-up cost counts; its input does not.
pub(crate) fn weigh_here(library: Library) -> Result<()> {
    let workload = Workload::Memory;
    if let Some(mut case) = (library.case)(workload) {
        let before = anonymous_bytes()?;
        case.prepare();
        case.run();
        let median = (anonymous_bytes()? - before) / f64::from(workload.entities());
        let (library, checksum) = (library.name.to_owned(), case.checksum());
        println!("{}", Row { workload, library, median, checksum });
    }
    Ok(())
}

/// Hands back to the system the freed memory that glibc's allocator still holds.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// What this process holds, without the program's code and what has been freed.
pub fn anonymous_bytes() -> Result<f64> {
    release_free_memory();
    let path = "/proc/self/smaps_rollup";
    let summary = fs::read_to_string(path)
        .with_context(|| format!("weighing memory needs Linux's {path}"))?;
    let kib = summary.lines().find_map(|line| line.strip_prefix("Anonymous:")?.strip_suffix("kB"));
    Ok(kib.with_context(|| format!("{path} has no `Anonymous` line"))?.trim().parse::<f64>()?
        * 1024.0)
}
