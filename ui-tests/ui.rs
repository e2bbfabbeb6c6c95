//! Programs that must not compile, each beside what the compiler says about it.
//!
//! After changing a message, run `TRYBUILD=overwrite cargo test -p mass-ui-tests --test ui`, and
//! read the difference.

use std::fs;
use std::path::PathBuf;

fn cases() -> Vec<PathBuf> {
    let list = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let topics = list(concat!(env!("CARGO_MANIFEST_DIR"), "/refused").into());
    topics.flat_map(list).filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

#[test]
fn mistakes_fail_at_cargo_check() {
    trybuild::TestCases::new().compile_fail("refused/*/*.rs");
}

/// A case marks the line of each of its mistakes with `// error`.
#[test]
fn each_mistake_gives_one_error_on_its_own_line() {
    let cases = cases();
    assert!(!cases.is_empty());
    for case in cases {
        let source = fs::read_to_string(&case).unwrap();
        let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// error"));
        let marked: Vec<usize> = marked.map(|(number, _)| number).collect();

        let output = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let mut lines = output.lines();
        let mut reported = Vec::new();
        while lines.any(|line| line.starts_with("error") || line.starts_with("warning")) {
            let place = lines.find(|line| line.trim_start().starts_with("-->")).unwrap();
            reported.push(place.split(':').nth(1).map_or(0, |number| number.parse().unwrap()));
        }
        reported.sort_unstable();
        assert_eq!(reported, marked, "in {}", case.display());
    }
}

/// Such a line appears only where the `rust-src` component is installed, or differs there.
#[test]
fn no_message_points_into_the_standard_library() {
    for case in cases() {
        let output = fs::read_to_string(case.with_extension("stderr")).unwrap();
        assert!(!output.contains("$RUST") && !output.contains("/rustc/"), "in {}", case.display());
    }
}
