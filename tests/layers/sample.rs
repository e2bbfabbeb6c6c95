//! The check itself, on a small crate in which `low` must not import from `high`.

use crate::order::{Layers, faults};

const LAYERS: Layers = &[("base", &["low"]), ("top", &["high"])];

const LIB: &str = "
    mod high;
    mod low;
    #[cfg(test)]
    mod tests;
    pub use glam;
    pub use high::{Tower, inner::{Flag as Banner}};
    pub use low::Ground;
    pub mod prelude { pub use crate::{Ground, Tower}; }";

const HIGH: &str = "use crate::Ground; #[macro_export] macro_rules! shout { () => {} }";

/// The faults when `low/mod.rs` and `low/deep.rs` hold this code.
fn faults_with(layers: Layers, low: &str, deep: &str) -> Vec<String> {
    faults(layers, &|file| match file {
        "lib.rs" => Some(LIB.to_owned()),
        "high.rs" => Some(HIGH.to_owned()),
        "low/mod.rs" => Some(format!("mod deep; {low}")),
        "low/deep.rs" => Some(deep.to_owned()),
        _ => None,
    })
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (code, path) in [
        ("use crate::high::Tower;", "high::Tower"),
        ("use crate::Tower;", "Tower"),
        ("use crate::Banner as Cloth;", "Banner"),
        ("use crate::{Ground, high::{inner::{Flag}}};", "high::inner::Flag"),
        ("use crate::high::{self};", "high"),
        ("use {std::fmt, super::high};", "high"),
        ("use super::*;", "*"),
        ("use crate::prelude::Tower;", "prelude::Tower"),
        ("use crate::prelude::*;", "prelude::*"),
        ("mod inline { use super::super::Tower; }", "Tower"),
        ("fn f() { let _ = crate::Tower::new::<u8>(); }", "Tower::new"),
        ("struct S(Vec<crate::low::Of<crate::Tower>>);", "Tower"),
        ("impl Ground { fn f() { assert!(super::high::STANDS); } }", "high::STANDS"),
        ("#[processor(after = crate::high::build)] fn f() {}", "high::build"),
        ("macro_rules! m { () => { $crate::Tower } }", "Tower"),
        ("fn f() { crate::shout!(); }", "shout"),
        ("#[cfg(not(test))] use crate::Tower;", "Tower"),
    ] {
        let fault = format!("low/mod.rs imports `crate::{path}` from the later `high` (top)");
        assert_eq!(faults_with(LAYERS, code, ""), [fault], "{code}");
    }
}

#[test]
fn every_upward_import_is_reported_with_its_file() {
    let faults = faults_with(LAYERS, "use crate::{Banner, Tower};", "use super::super::high;");
    let files: Vec<_> = faults.iter().filter_map(|it| it.split(' ').next()).collect();
    assert_eq!(files, ["low/deep.rs", "low/mod.rs", "low/mod.rs"]);
}

#[test]
fn comments_tests_and_downward_imports_are_no_faults() {
    let low = "
        /// Beneath a [`Tower`](crate::Tower).
        pub(crate) struct Ground; // crate::high
        use crate::{glam::Vec2, prelude::Ground};
        impl Ground { #[cfg(test)] fn f() -> crate::Tower {} }
        #[cfg(test)]
        mod tests { use crate::Tower; }";
    // From here `super` is `low`, so this is another `high`.
    let deep = "use super::{high, *}; pub(super) fn f() {}";
    assert_eq!(faults_with(LAYERS, low, deep), [""; 0]);
}

#[test]
fn the_order_within_a_layer_counts() {
    let faults = faults_with(&[("all", &["high", "low"])], "", "");
    assert_eq!(faults, ["high.rs imports `crate::Ground` from the later `low` (all)"]);
}

#[test]
fn the_table_must_list_exactly_the_modules() {
    assert_eq!(
        faults_with(&[("base", &["low", "gone"])], "", ""),
        ["the module `high` is missing from the table", "the table has `gone`, which is no module"]
    );
}
