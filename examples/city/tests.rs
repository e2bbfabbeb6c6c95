//! The command line, from the flags to the files.

use std::fs;

use clap::Parser;
use indicatif::ProgressBar;
use serde_json::Value;

use crate::flags::Flags;

const NET: &str = include_str!("../../tests/city/fixture.net.xml");

/// The report and the trace of two seconds, on that network or else in a town of two junctions.
fn run(net: Option<&str>, more: &str) -> Result<(Value, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let [out, trace, file] =
        ["a.png", "a.csv", "a.xml"].map(|it| folder.path().join(it).display().to_string());
    fs::write(&file, net.unwrap_or_default()).unwrap();
    let ground = if net.is_some() { ["--net", &file] } else { ["--intersections", "2"] };
    let given =
        ["city", "--seconds", "2", "--out", &out, "--trace", &trace].into_iter().chain(ground);
    let flags =
        Flags::try_parse_from(given.chain(more.split_whitespace())).map_err(|it| it.to_string())?;
    let report = crate::run(&flags, ProgressBar::hidden()).map_err(|it| format!("{it:#}"))?;
    assert!(fs::read(out).unwrap().starts_with(b"\x89PNG"));
    Ok((report, fs::read_to_string(trace).unwrap()))
}

#[test]
fn the_trace_has_everyone_once_a_second_whatever_the_threads() {
    let crowd = "--pedestrians 20 --vehicles 25 --parked 10";
    let (report, trace) = run(None, &format!("{crowd} --threads 1")).unwrap();
    assert!(trace.starts_with("time,kind,id,x,y,speed,lane\n0,vehicle,"));
    let rows = |kind| trace.lines().filter(|row| row.starts_with(&format!("2,{kind},"))).count();
    assert_eq!(["vehicle", "trailer", "pedestrian", "parked"].map(rows), [25, 1, 20, 10]);
    assert_eq!(report["signals"], 2);
    assert_eq!(
        run(None, &format!("{crowd} --threads 3")).unwrap().0["checksum"],
        report["checksum"]
    );
}

#[test]
fn a_network_without_sidewalks_runs_its_vehicles_and_says_so() {
    let net = NET.replace(r#"allow="pedestrian""#, r#"allow="bicycle""#);
    let (report, trace) = run(Some(&net), "--vehicles 3 --parked 0").unwrap();
    assert!(report["notes"][0].as_str().unwrap().contains("no sidewalks"));
    assert_eq!((trace.lines().count(), &report["lanes"]), (10, &6.into()));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    assert!(run(Some(&NET[..400]), "").unwrap_err().contains("a.xml: line "));
    assert!(run(None, "--seconds -1").unwrap_err().contains("seconds from 0"));
}

#[test]
fn the_town_grows_with_its_people() {
    let large = "city --pedestrians 35000 --vehicles 17000 --parked 45000";
    assert_eq!(Flags::parse_from(large.split(' ')).junctions(), 1200);
}

#[test]
#[ignore = "a soak; `.ci/soak` runs it"]
#[cfg(target_os = "linux")]
fn soak_memory_after_an_hour_is_within_a_twentieth_of_that_after_ten_minutes() {
    use crate::city::{City, Settings};

    let settings =
        Settings { pedestrians: 1000, vehicles: 300, parked: 600, lod: true, threads: 2, seed: 1 };
    let mut city = City::new(crate::town::Town::new(30).unwrap().graph, settings).unwrap();
    let mut kib_after = |minutes: u32| {
        (0..minutes * 60 * 30).for_each(|_| city.simulation.tick(1.0 / 30.0).unwrap());
        let summary = fs::read_to_string("/proc/self/smaps_rollup").unwrap();
        let line = summary.lines().find_map(|line| line.strip_prefix("Anonymous:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
    };
    let (early, late) = (kib_after(10), kib_after(50));
    println!("{early} KiB at minute 10, and {late} KiB at minute 60");
    assert!(late.abs_diff(early) * 20 <= early);
}
