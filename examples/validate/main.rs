//! Holds the movement and avoidance traits against measurements of real crowds.
//! See docs/background/validation.md.

mod corridors;
mod figures;
mod measured;
mod meetings;
mod plot;
mod rooms;
mod stage;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use figures::{Figure, Scene, Size};
use stage::Setup;

/// Runs scenes of walking people, and fails if a figure is outside the range of real crowds.
#[derive(Parser)]
struct Flags {
    /// The scenes to run; all by default
    scenes: Vec<Scene>,
    /// How many seeds to run each on
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// A line of a config that overrides a default, such as avoidance.caution=0.4
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Fewer people, as in the tests
    #[arg(long)]
    quick: bool,
    /// Where the speed-density curve goes
    #[arg(long, value_name = "FILE", default_value = "speed-density.svg")]
    plot: PathBuf,
}

/// The figures of each seed.
fn run(scene: Scene, flags: &Flags) -> Result<Vec<Vec<Figure>>> {
    let (settings, size) =
        (&flags.set.join("\n"), if flags.quick { Size::Quick } else { Size::Full });
    std::thread::scope(|scope| {
        let start = |seed| scope.spawn(move || scene.run(Setup { seed, settings }, size));
        let runs: Vec<_> = (1..=flags.seeds).map(start).collect();
        runs.into_iter().map(|run| run.join().expect("a scene panicked")).collect()
    })
}

fn validate(flags: &Flags) -> Result<()> {
    let scenes = if flags.scenes.is_empty() { Scene::value_variants() } else { &flags.scenes };
    let mut short = Vec::new();
    for &scene in scenes {
        let (runs, name) = (
            run(scene, flags)?,
            scene.to_possible_value().context("a scene has no name")?.get_name().to_owned(),
        );
        for (index, figure) in runs[0].iter().enumerate() {
            let holds = runs.iter().all(|run| run[index].holds());
            let values: String = runs.iter().map(|it| format!("{:8.2}", it[index].value)).collect();
            let range = format!("{:.2} to {:.2}", figure.range.start(), figure.range.end());
            let verdict = if holds { "ok" } else { "FALLS SHORT" };
            println!("{name:12}{:44}{values}   {range:17}{verdict}", figure.name);
            short.extend((!holds).then(|| format!("{name} ({})", figure.name)));
        }
        if scene == Scene::Periodic {
            let speeds: Vec<_> =
                runs.iter().map(|run| run.iter().map(|it| it.value).collect()).collect();
            let path = flags.plot.display();
            std::fs::write(&flags.plot, plot::svg(&speeds))
                .context(format!("cannot write {path}"))?;
            println!("{name:12}the curve is in {path}");
        }
    }
    ensure!(short.is_empty(), "these fall short: {}", short.join(", "));
    Ok(())
}

fn main() -> std::process::ExitCode {
    let result = validate(&Flags::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    u8::from(result.is_err()).into()
}
