//! Snapshots on disk.

use std::fs;
use std::path::{Path, PathBuf};

use mass::prelude::*;

use crate::route::assert_says;
use crate::sample;

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("snapshots").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn assert_loads(bytes: &[u8]) {
    let mut sim = sample::empty();
    sim.load_bytes(bytes).unwrap();
    sample::assert_is_filled(&mut sim);
}

#[test]
fn files_of_version_1_still_load() {
    assert_loads(include_bytes!("fixtures/version-1.mass"));
    assert_loads(include_bytes!("fixtures/version-1.json"));
}

#[test]
fn json_loads_as_editors_save_it() {
    let text =
        format!("\u{feff}{}\r\n", include_str!("fixtures/version-1.json").replace('\n', "\r\n\t"));
    assert_loads(text.as_bytes());
    assert_loads(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_loads(&text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
}

#[test]
fn the_extension_chooses_the_format_and_loading_goes_by_the_contents() {
    let folder = empty_folder("extension");
    for (name, start) in [("a.JSON", "{"), ("a.mass", "MASSSNAP"), ("a", "MASSSNAP")] {
        sample::filled().save(folder.join(name)).unwrap();
        assert!(fs::read(folder.join(name)).unwrap().starts_with(start.as_bytes()));
        fs::rename(folder.join(name), folder.join("other.json")).unwrap();
        let mut sim = sample::empty();
        sim.load(folder.join("other.json")).unwrap();
        sample::assert_is_filled(&mut sim);
    }
}

#[test]
fn saving_replaces_the_file_whole_or_not_at_all() {
    #[derive(Fragment)]
    struct Unsavable;

    let folder = empty_folder("atomic");
    let (path, mut world) = (folder.join("save"), World::new());
    world.save(&path).unwrap();
    let (first, earlier) = (fs::read(&path).unwrap(), folder.join("earlier"));
    fs::hard_link(&path, &earlier).unwrap();

    world.spawn(());
    world.save(&path).unwrap();
    let [second, read] = [&path, &earlier].map(|it| fs::read(it).unwrap());
    assert!(read == first && second != first, "the earlier file was written in place");

    world.spawn(Unsavable);
    assert_says(world.save(&path), "`Unsavable`");
    assert_eq!(fs::read(&path).unwrap(), second);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn saving_through_a_link_writes_the_file_behind_it() {
    let folder = empty_folder("link");
    fs::write(folder.join("real"), "old").unwrap();
    std::os::unix::fs::symlink("real", folder.join("link")).unwrap();
    sample::filled().save(folder.join("link")).unwrap();
    assert_loads(&fs::read(folder.join("real")).unwrap());
}

#[test]
fn errors_name_the_file() {
    let (folder, mut world) = (empty_folder("errors"), World::new());
    assert_says(world.load(folder.join("missing")), "missing");
    assert_says(world.save(folder.join("nowhere/save")), "nowhere");
    assert_says(world.save(&folder), "not a regular file");
    fs::write(folder.join("notes"), "hello").unwrap();
    assert_says(world.load(folder.join("notes")), "notes: this is not a Mass snapshot");
}
