//! The configs on the modules' front pages in the reference, which rustdoc does not run.

use std::fs;

use mass_gameplay::Catalog;

#[test]
fn every_config_on_a_front_page_builds() {
    let mut count = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../mass-gameplay/src")).unwrap()
    {
        let file = entry.unwrap().path().join("mod.rs");
        let Ok(source) = fs::read_to_string(&file) else { continue };
        let page: String =
            source.split_inclusive('\n').filter_map(|it| it.strip_prefix("//!")).collect();
        for block in page.split("```toml").skip(1) {
            let config = block.split("```").next().unwrap();
            if let Err(faults) = Catalog::new().config_toml("example", config).build() {
                panic!("{}: {faults}", file.display());
            }
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} configs were found");
}
