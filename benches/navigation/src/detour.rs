//! Paths and a crowd in a level, beside Detour, which `detour.cpp` runs on the same triangles and trips.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use harness::{Figure, Study, median};
use mass::prelude::*;
use mass_gameplay::glam::Vec3;
use mass_gameplay::{BakeSettings, LevelGeometry, NavMesh};

use crate::crowd::{Crowd, Setting};
use crate::milliseconds;

pub const STUDY: Study = Study { name: "detour", run };

const AGENTS: usize = 1500;
const TURNS: usize = 10;
const FRAMES: usize = 30;

fn compile() -> Result<std::path::PathBuf> {
    let program = std::env::current_exe()?.with_file_name("detour");
    let mut compiler = Command::new("c++");
    compiler.args([
        "-O3",
        "-I/usr/include/recastnavigation",
        concat!(env!("CARGO_MANIFEST_DIR"), "/detour.cpp"),
        "-o",
    ]);
    let status = compiler.arg(&program).args(["-lRecast", "-lDetour", "-lDetourCrowd"]).status()?;
    ensure!(status.success(), "cannot compile `detour.cpp`; install Debian's `librecast-dev`");
    Ok(program)
}

fn run(_: bool) -> Result<Vec<Figure>> {
    let path =
        std::env::args().skip(1).filter(|it| it != "--once").nth(1).context("no level is given")?;
    let level =
        LevelGeometry::read_obj(File::open(&path).with_context(|| format!("cannot read {path}"))?)?;
    let (mesh, random) = (NavMesh::bake(&level, BakeSettings::default())?, &mut Random::new(1));
    let pairs =
        std::iter::repeat_with(|| Some([mesh.random_point(random)?, mesh.random_point(random)?]));
    let trips: Vec<[Vec3; 2]> = pairs
        .take(1000 * AGENTS)
        .flatten()
        .filter(|it| mesh.connects(it[0], it[1]))
        .take(AGENTS)
        .collect();

    let mut peer = Command::new(compile()?).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) =
        peer.stdin.take().zip(peer.stdout.take()).context("the peer has no pipes")?;
    let mut input = BufWriter::new(input);
    writeln!(input, "{} {}", level.triangles().len(), trips.len())?;
    for point in level.triangles().as_flattened().iter().chain(trips.as_flattened()) {
        writeln!(input, "{} {} {}", point.x, point.z, -point.y)?;
    }
    let mut answers = BufReader::new(output).lines();
    // Each order is answered by a line of numbers, of which the first is milliseconds.
    let mut ask = |order: &str| -> Result<Vec<f64>> {
        writeln!(input, "{order}")?;
        input.flush()?;
        answers
            .next()
            .context("the peer has ended")??
            .split(' ')
            .map(|it| Ok(it.parse()?))
            .collect()
    };

    let setting = Setting { method: "path", threads: 1, budget: None };
    let mut crowd = Crowd::new(Simulation::builder().subsystem(mesh.clone()), &trips, &setting)?;
    // Detour plans only a few paths in each frame, so both crowds get some time to set out.
    crowd.frames(2 * FRAMES)?;
    ask(&format!("crowd {}", 2 * FRAMES))?;
    let (mut times, mut lengths) = ([const { Vec::new() }; 5], [0.0; 2]);
    for _ in 0..TURNS {
        lengths[0] = 0.0;
        let mut find = |&[start, goal]: &[Vec3; 2]| {
            Ok(mesh.path(start, goal).map(|it| lengths[0] += f64::from(it.length()))?)
        };
        times[0].push(milliseconds(|| trips.iter().try_for_each(&mut find))?);
        let paths = ask("paths")?;
        lengths[1] = paths[2];
        times[1].push(paths[0]);
        times[2].push(paths[1]);
        times[3].push(crowd.frames(FRAMES)?.iter().sum::<f64>() / FRAMES as f64);
        times[4].push(ask(&format!("crowd {FRAMES}"))?[0] / FRAMES as f64);
    }
    drop(input);
    ensure!(peer.wait()?.success(), "the peer has failed");

    let [path, detour_path, detour_search, frame, detour_frame] =
        times.map(|mut it| median(&mut it) * 1e3 / trips.len() as f64);
    Ok(vec![
        Figure::new("a path, from point to point", path, "µs"),
        Figure::new("the same by Detour", detour_path, "µs"),
        Figure::new("by Detour, with the polygons of both ends given", detour_search, "µs"),
        Figure::new("a path: Mass / Detour", path / detour_path, "x").at_most(1.0),
        Figure::new("its length: Mass / Detour", lengths[0] / lengths[1], "x"),
        Figure::new("an agent and frame", frame, "µs"),
        Figure::new("the same by DetourCrowd", detour_frame, "µs"),
        Figure::new("the crowd: Mass / DetourCrowd", frame / detour_frame, "x").at_most(0.1),
    ])
}
