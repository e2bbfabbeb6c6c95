use std::fs;
use std::hash::Hasher;
use std::path::Path;

use clap::Parser;
use indicatif::ProgressBar;
use tempfile::TempDir;

use super::map_text;
use crate::flags::Flags;
use crate::output::Report;
use crate::output_file::OutputFile;

/// Long and thin, so that its picture is quick to draw.
const STRIP: [&str; 2] =
    ["....@...................................", "........................................"];

fn folder_with_map(rows: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.map"), map_text(rows)).unwrap();
    folder
}

/// Runs on the folder's map. A word that starts with `~/` is a path in the folder.
fn run(folder: &TempDir, flags: &str) -> Result<Report, String> {
    let agents = if flags.contains("--scen") { "" } else { "--agents 5" };
    let line = format!("crowd --map ~/a.map --out ~/a.png {agents} --frames 4 {flags}");
    let words = line.split_whitespace().map(|word| match word.strip_prefix("~/") {
        Some(name) => folder.path().join(name).into_os_string(),
        None => word.into(),
    });
    let flags = Flags::try_parse_from(words).map_err(|error| error.to_string())?;
    crate::run(&flags, ProgressBar::hidden()).map_err(|error| format!("{error:#}"))
}

fn files(folder: &Path) -> Vec<std::ffi::OsString> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names
}

fn json(report: &Report) -> serde_json::Value {
    let mut out = Vec::new();
    crate::print(report, true, &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

#[test]
fn the_trace_the_picture_and_the_report_agree() {
    let folder = folder_with_map(&STRIP);
    let report = json(&run(&folder, "--trace ~/a.csv --trace-every 2").unwrap());
    assert_eq!(files(folder.path()), ["a.csv", "a.map", "a.png"]);

    let trace = fs::read_to_string(folder.path().join("a.csv")).unwrap();
    let mut rows = trace.lines();
    assert_eq!(rows.next(), Some("frame,agent,x,y"));
    let mut hasher = fnv::FnvHasher::default();
    for frame in [0, 2, 4] {
        hasher = fnv::FnvHasher::default();
        for agent in 0..5 {
            let position = rows.next().unwrap().strip_prefix(&format!("{frame},{agent},"));
            for number in position.unwrap().split(',') {
                hasher.write(&number.parse::<f32>().unwrap().to_le_bytes());
            }
        }
    }
    assert_eq!(rows.next(), None);
    assert_eq!(report["checksum"], format!("{:016x}", hasher.finish()));
    assert_eq!([&report["agents"], &report["frames"], &report["inside_walls"]], [5, 4, 0]);
    assert!(report["ms_per_frame"].is_f64() && report["ms_per_processor"]["integrate"].is_f64());

    let picture = std::io::Cursor::new(fs::read(folder.path().join("a.png")).unwrap());
    png::Decoder::new(picture).read_info().unwrap().finish().unwrap();
}

#[test]
fn no_agents_and_no_frames_are_a_run_like_any_other() {
    let report = json(&run(&folder_with_map(&STRIP), "--frames 0").unwrap());
    assert_eq!(report["ms_per_frame"], 0.0);
    let report = json(&run(&folder_with_map(&[&"@".repeat(40)]), "--agents 0").unwrap());
    assert_eq!(report["agents"], 0);
}

#[test]
fn a_bad_request_is_refused_before_the_run_and_changes_no_file() {
    let folder = folder_with_map(&STRIP);
    fs::write(folder.path().join("a.png"), "old").unwrap();
    for (flags, message) in [
        ("--cell NaN", "from 0.01 to 1000"),
        ("--cell -1", "from 0.01 to 1000"),
        ("--cell 0", "from 0.01 to 1000"),
        ("--cell inf", "from 0.01 to 1000"),
        ("--cell 1000", "would reach 40000 m"),
        ("--agents -1", "--agents"),
        ("--agents 10000001", "--agents"),
        ("--agents 30000 --trace ~/a.csv", "the limit is 20224"),
        ("--threads 0", "--threads"),
        ("--trace ~/a.csv --trace-every 0", "--trace-every"),
        ("--trace-every 5", "--trace <FILE.csv>"),
        ("--map ~/b.map", "cannot read"),
        ("--scen ~/b.scen", "cannot read"),
        ("--scen ~/a.map", "line 1: expected `version 1`"),
        ("--out ~/none/a.png", "cannot write"),
        ("--out ~/none/", "cannot write"),
        ("--trace ~/.", "cannot write"),
        ("--out ~/./a.map", "--map and --out name the same file"),
        ("--trace ~/a.map", "--map and --trace name the same file"),
        ("--out ~/b --trace ~/./b", "--out and --trace name the same file"),
    ] {
        let error = run(&folder, flags).err().expect(flags);
        assert!(error.contains(message), "{flags}: {error}");
        assert_eq!(files(folder.path()), ["a.map", "a.png"]);
        assert_eq!(fs::read(folder.path().join("a.png")).unwrap(), b"old");
        assert_eq!(fs::read_to_string(folder.path().join("a.map")).unwrap(), map_text(&STRIP));
    }
}

#[test]
fn a_scenario_sets_the_number_of_agents_and_its_unreachable_goals_are_counted() {
    let folder = folder_with_map(&[&format!("..@{}", ".".repeat(37))]);
    let trips = "version 1\n0 a.map 40 1 0 0 1 0 1\n0 a.map 40 1 0 0 9 0 0\n0 a.map 40 1 4 0 9 0 5";
    fs::write(folder.path().join("a.scen"), trips).unwrap();
    let report = json(&run(&folder, "--scen ~/a.scen").unwrap());
    assert_eq!([&report["agents"], &report["unreachable"]], [3, 1]);
    let report = json(&run(&folder, "--scen ~/a.scen --agents 1").unwrap());
    assert_eq!([&report["agents"], &report["unreachable"]], [1, 0]);
    for (flags, message) in [("--agents 4", "only 3 rows"), ("--trace ~/a.scen", "the same file")] {
        let error = run(&folder, &format!("--scen ~/a.scen {flags}")).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn agents_need_a_walkable_cell() {
    let error = run(&folder_with_map(&["@T"]), "").err().unwrap();
    assert!(error.contains("no walkable cell"), "{error}");
}

#[test]
fn a_file_appears_only_when_it_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let mut file = OutputFile::prepare(&path).unwrap();
    file.write(|out| std::io::Write::write_all(out, &[7; 100_000])).unwrap();
    assert!(!path.exists());
    file.publish().unwrap();
    assert_eq!(fs::read(path).unwrap(), [7; 100_000]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let report = run(&folder_with_map(&STRIP), "").unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    crate::print(&report, false, writer).unwrap();
}
