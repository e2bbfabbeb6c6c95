//! The crowd's tests, and the maps that they share.

mod command_line;
mod levels;
mod scenarios;
mod walking;
mod walls;

use std::fs::File;
use std::path::Path;

use mass_gameplay::GridMap;

use crate::crowd::{Crowd, Settings, Trips};
use crate::ground::{Ground, Map};

fn map_text(rows: &[&str]) -> String {
    let (height, width) = (rows.len(), rows[0].len());
    format!("type octile\nheight {height}\nwidth {width}\nmap\n{}\n", rows.join("\n"))
}

fn map_of(rows: &[&str]) -> Map {
    Map::from(&GridMap::read(map_text(rows).as_bytes()).unwrap())
}

fn crowd_on(map: &Map, agents: usize, cell_size: f32) -> Crowd {
    Crowd::new(
        &Ground::Map(map.clone()),
        &Trips::Wandering,
        Settings { agents, cell_size, threads: 1, seed: 1 },
    )
    .unwrap()
}

/// A Moving AI benchmark file.
fn benchmark(name: &str) -> Option<File> {
    public_data(&format!("movingai/{name}"))
}

/// These files are kept outside the repository.
fn public_data(name: &str) -> Option<File> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    // Not `eprintln!`, which the test harness would hide.
    let skip = |_: &_| crate::complain(&format!("skipped: {} is absent", path.display()));
    File::open(&path).inspect_err(skip).ok()
}
