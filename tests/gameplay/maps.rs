//! The maps that the tests of navigation walk on.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use mass_gameplay::{GridMap, NavGrid, Scenario};

pub fn map_text(rows: &[&str]) -> String {
    let (height, width) = (rows.len(), rows[0].len());
    format!("type octile\nheight {height}\nwidth {width}\nmap\n{}\n", rows.join("\n"))
}

pub fn map_of(rows: &[&str]) -> GridMap {
    GridMap::read(map_text(rows).as_bytes()).unwrap()
}

/// With cells of 1 m.
pub fn grid_of(rows: &[&str]) -> NavGrid {
    NavGrid::new(&map_of(rows), 1.0).unwrap()
}

/// The Moving AI benchmarks are kept outside the repository.
fn open(name: &str) -> Option<File> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/movingai").join(name);
    // Not `eprintln!`, which the test harness would hide.
    let skip = |_: &_| _ = writeln!(std::io::stderr(), "skipped: {} is absent", path.display());
    File::open(&path).inspect_err(skip).ok()
}

pub fn benchmark(name: &str) -> Option<GridMap> {
    Some(GridMap::read(open(name)?).unwrap())
}

/// Each benchmark scenario that is there, with its map in cells of 1 m.
pub fn scenarios() -> impl Iterator<Item = (NavGrid, Scenario)> {
    let files = [
        ("arena.map", "arena.map.scen", 160),
        ("random-32-32-10.map", "random-32-32-10-random-1.scen", 461),
    ];
    files.into_iter().filter_map(|(map, trips, rows)| {
        let map = benchmark(map)?;
        let scenario = Scenario::read(open(trips)?, &map).unwrap();
        assert_eq!(scenario.rows.len(), rows);
        Some((NavGrid::new(&map, 1.0).unwrap(), scenario))
    })
}
