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
