use clap::Parser;

use super::{Flags, Report, run};

fn village(flags: &[&str]) -> Report {
    run(&Flags::parse_from([&["village"], flags].concat())).unwrap()
}

#[test]
fn every_kind_is_spawned_in_its_proportion() {
    let report = village(&["--frames", "10"]);
    let kinds: Vec<_> = report.kinds.iter().map(|(kind, count)| (kind.as_str(), *count)).collect();
    assert_eq!(kinds, [("child", 2000), ("farmer", 8000), ("guard", 20), ("well", 3)]);
}

#[test]
fn a_saved_and_loaded_run_ends_as_an_unbroken_one_on_any_thread_count() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("village.mass");
    let file = file.to_str().unwrap();
    let half = village(&["--frames", "100", "--save", file, "--threads", "1"]);
    let resumed = village(&["--frames", "100", "--load", file, "--threads", "3"]);
    let unbroken = village(&["--frames", "200", "--threads", "2"]);
    assert_eq!(resumed, unbroken);
    assert_ne!(half.checksum, unbroken.checksum);
    assert_eq!((half.kinds["guard"], unbroken.kinds["guard"]), (200, 300));
}
