//! Files as people save them.

use std::fs;

use mass_gameplay::limits;
use mass_gameplay::prelude::*;

use crate::cast::*;

const CLEAN: &str = "# Zoë\n[walker]\nspeed = 1.5\n\n[assorted]\nName = \"Zoë\"\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<(Speed, Name), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("it.toml"), bytes).unwrap();
    let content = catalog().config_files(folder.path()).build().map_err(|it| it.to_string())?;
    let mut world = mass::Simulation::builder().plugin(content).build().unwrap().into_world();
    let it = Spawn::of("it").one(&mut world).unwrap();
    Ok((world.get::<Speed>(it).unwrap().clone(), world.get::<Name>(it).unwrap().clone()))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn line_ends_marks_spacing_and_encodings_change_nothing() {
    let marked = format!("\u{feff}{CLEAN}");
    for bytes in [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        CLEAN.replace(" = ", "\t=  ").replace('\n', " \n\t").into_bytes(),
        CLEAN.replace('ë', "e\u{308}").into_bytes(),
        CLEAN.trim_end().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.clone().into_bytes(),
        format!("\u{feff}{marked}").into_bytes(),
        format!("# \u{fffd}\n{CLEAN}").into_bytes(),
    ] {
        assert_eq!(read(bytes), Ok((Speed(1.5), Name("Zoë".into()))));
    }
}

#[test]
fn what_cannot_be_read_names_its_line_and_cause() {
    for (bytes, line, cause) in [
        (b"\n\nassorted.Name = 'Zo\xeb'".to_vec(), ":3:", "not UTF-8"),
        (utf16(CLEAN, u16::to_le_bytes), ":", "save it as UTF-8"),
        (b"\xff\xfea\0\x00\xd8".to_vec(), ":", "broken UTF-16"),
        (b"\xff\xfea\0a".to_vec(), ":", "broken UTF-16"),
        (CLEAN.replace("1.5", "1,5").into_bytes(), ":3:", "decimal point"),
        (CLEAN.replace("1.5", "-1").replace('\n', "\r\n").into_bytes(), ":3:", "zero or more"),
        (CLEAN.replace("\"Zoë\"", "“Zoë”").into_bytes(), ":6:", "straight quotes"),
        (CLEAN.replace("speed ", "speed\u{a0}").into_bytes(), ":3:", "no-break"),
        (CLEAN.replace("Name", "Prénom").into_bytes(), ":6:", "in quotes"),
        (CLEAN.replace("1.5", "1\nspeed = 2").into_bytes(), ":4:", "duplicate"),
        (format!("```toml\n{CLEAN}```").into_bytes(), ":1:", "Markdown fence"),
        (vec![b' '; limits::FILE_BYTES + 1], ":", "limit of 4 MiB"),
    ] {
        let fault = read(bytes).unwrap_err();
        assert!(fault.contains(&format!("it.toml{line} ")) && fault.contains(cause), "{fault}");
    }
}

#[test]
fn an_accented_file_name_is_the_same_name_in_either_spelling() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pa\u{302}tissier.toml"), "walker.speed = 2").unwrap();
    let family = catalog().config_files(folder.path()).config_toml("élève", "parent = 'pâtissier'");
    let mut world = simulation(family).into_world();
    let pupil = Spawn::of("e\u{301}lève").one(&mut world).unwrap();
    assert_eq!(world.get(pupil), Some(&Speed(2.0)));
}

#[test]
fn a_folder_gives_its_toml_files_and_no_hidden_ones() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.toml", ""), ("B.TOML", ""), ("._a.toml", "\0"), ("notes.md", "# ?")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let content = catalog().config_files(folder.path()).build().unwrap();
    assert_eq!(content.templates().iter().map(|it| it.name()).collect::<Vec<_>>(), ["B", "a"]);
}

#[test]
fn a_missing_path_is_a_fault() {
    let folder = tempfile::tempdir().unwrap();
    let faults = faults(catalog().spawner_files(folder.path().join("absent")));
    assert!(faults.len() == 1 && faults[0].contains("absent: cannot read"), "{faults:?}");
}

#[test]
fn a_missing_folder_is_not_called_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let faults = faults(catalog().config_files(folder.path().join("absent")));
    assert!(faults[0].ends_with("there is no such file or folder"), "{faults:?}");
}

#[test]
fn naming_a_config_in_a_subfolder_says_why_it_was_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let monsters = folder.path().join("monsters");
    fs::create_dir(&monsters).unwrap();
    fs::write(monsters.join("orc.toml"), "transform = true").unwrap();
    let top = || catalog().config_files(folder.path());
    let spawner = "count = 1\nconfigs.orc = 1\ngenerators = [{ current_location = true }]";
    let users = || top().spawner_toml("s", spawner).config_toml("chief", "parent = 'orc'");

    let mut messages = faults(users());
    let error = Spawn::of("orc").one(&mut simulation(top()).into_world()).unwrap_err();
    messages.push(error.to_string());
    assert_eq!(messages.len(), 3, "{messages:?}");
    assert!(messages.iter().all(|it| it.contains("orc.toml is in a subfolder")), "{messages:?}");
    users().config_files(monsters).build().unwrap();
}
