//! What a day of debug builds costs: a program of 50 fragments and 50 processors, and its bevy_ecs twin.

mod twins;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{Figure, median};
use twins::{TWINS, Twin};

pub(crate) const NAME: &str = "build_time";

struct Costs {
    clean_s: f64,
    rebuild_s: f64,
    /// For one processor on one entity.
    visit_ns: f64,
    checksum: u64,
}

/// Measures the twins that `libraries` names, or both if it is empty.
pub(crate) fn measure(libraries: &[String]) -> Result<Vec<Figure>> {
    let wanted =
        |twin: &&Twin| libraries.is_empty() || libraries.iter().any(|name| name == twin.library);
    let (mut figures, mut all) = (Vec::new(), Vec::new());
    for twin in TWINS.iter().filter(wanted) {
        let name = twin.library;
        let costs = costs(twin).with_context(|| format!("cannot measure the {name} program"))?;
        figures.push(Figure::new(format!("{name}: clean debug build"), costs.clean_s, "s"));
        figures.push(Figure::new(format!("{name}: rebuild after one edit"), costs.rebuild_s, "s"));
        figures.push(Figure::new(
            format!("{name}: debug iteration"),
            costs.visit_ns,
            "ns per entity",
        ));
        all.push(costs);
    }
    ensure!(!all.is_empty(), "{NAME} has programs for mass and bevy_ecs only");
    if let [mass, bevy] = &all[..] {
        ensure!(mass.checksum == bevy.checksum, "the two programs' checksums differ");
        let ratio = |name, value| Figure::new(format!("mass / bevy_ecs: {name}"), value, "x");
        figures.push(ratio("clean debug build", mass.clean_s / bevy.clean_s).at_most(0.5));
        figures.push(ratio("rebuild after one edit", mass.rebuild_s / bevy.rebuild_s));
        figures.push(ratio("debug iteration", mass.visit_ns / bevy.visit_ns));
    }
    Ok(figures)
}

fn costs(twin: &Twin) -> Result<Costs> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?;
    let directory = tempfile::tempdir()?;
    let root = directory.path();
    let main = root.join("src/main.rs");
    fs::create_dir(root.join("src"))?;
    fs::write(root.join("Cargo.toml"), twin.manifest(&benches.with_file_name("mass")))?;
    fs::write(&main, twin.source(0))?;
    // The same versions as the rest of the comparison, downloaded before the clock starts.
    fs::copy(benches.join("Cargo.lock"), root.join("Cargo.lock"))?;
    cargo(root, "fetch")?;

    let build = || -> Result<f64> {
        let start = Instant::now();
        cargo(root, "build")?;
        Ok(start.elapsed().as_secs_f64())
    };
    let clean_s = build()?;
    let mut rebuilds = Vec::new();
    for edit in 1..=3 {
        fs::write(&main, twin.source(edit))?;
        rebuilds.push(build()?);
    }

    let output = cargo(root, "run")?;
    let (visit_ns, checksum) = output.trim().split_once(' ').context("it printed no figures")?;
    Ok(Costs {
        clean_s,
        rebuild_s: median(&mut rebuilds),
        visit_ns: visit_ns.parse()?,
        checksum: checksum.parse()?,
    })
}

/// Runs with a target directory of its own, and no flags or compiler cache from the environment.
fn cargo(root: &Path, verb: &str) -> Result<String> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([verb, "--quiet"])
        .current_dir(root)
        .env("CARGO_TARGET_DIR", root.join("target"))
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env("RUSTC_WRAPPER", "")
        .output()
        .context("cannot start cargo")?;
    ensure!(
        output.status.success(),
        "`cargo {verb}` failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
