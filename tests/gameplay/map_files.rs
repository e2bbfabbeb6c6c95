//! Reading `.map` and `.scen` files.

use mass_gameplay::glam::ivec2;
use mass_gameplay::{GridMap, Scenario, Terrain};

use crate::maps::{benchmark, map_of, map_text};

const ROWS: [&str; 2] = [".GS@", "OTW."];
const TRIPS: &str = "version 1\n0\ta.map\t4\t2\t0\t0\t2\t0\t2\n7\ta.map\t4\t2\t3\t1\t1\t0\t2.5\n";

fn error(text: &str) -> String {
    GridMap::read(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn only_dot_g_and_s_are_walkable() {
    let map = map_of(&ROWS);
    assert_eq!((map.width(), map.height()), (4, 2));
    let walkable: Vec<_> = (0..8).filter(|&nth| map.cells()[nth].is_walkable()).collect();
    assert_eq!(walkable, [0, 1, 2, 7]);
    assert_eq!(map.terrain(ivec2(2, 1)), Some(Terrain::Water));
    assert_eq!(map.terrain(ivec2(4, 0)), None);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = map_text(&ROWS);
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let files: [Vec<u8>; _] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).chain([0x1a]).collect(),
        marked.into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\r\r\n").into(),
        clean.replace('\n', " \t\n").into(),
        clean.replace(' ', "\t ").into(),
        clean.trim_end().into(),
        format!("\n{clean}\n \r\n\n").into(),
        format!("{clean}\u{1a}").into(),
        "Type Octile\nWIDTH 4\nHeight 2\nMap\n.GS@\nOTW.".into(),
    ];
    for file in files {
        assert_eq!(GridMap::read(&file[..]).unwrap(), map_of(&ROWS), "{file:?}");
    }
}

#[test]
fn a_broken_map_is_told_by_line_and_cause() {
    let clean = map_text(&ROWS);
    for (good, bad, message) in [
        (&*clean, "", "line 1: the file ends before the header"),
        ("type octile", "version 1", "line 1: expected `type octile`"),
        ("octile", "hex", "line 1: `type` must be `octile`, not \"hex\""),
        ("type octile\n", "", "line 3: `type octile` is missing"),
        ("height 2", "height -2", "line 2: `height` must be a whole number"),
        ("height 2", "height 0", "line 2: `height` must be a whole number"),
        ("width 4", "width 4097", "line 3: `width` must be a whole number from 1 to 4096"),
        ("width 4", "height 2", "line 3: `height` is given twice"),
        ("width 4\n", "", "line 3: `width` is missing"),
        ("2\nwidth 4", "4096\nwidth 4096", "line 4: 4096 x 4096 cells are more than the limit"),
        ("map\n", "", "line 4: expected `type octile`, `height N`, `width N` or `map`"),
        (".GS@", ".GS", "line 5: this row is 3 wide, but `width` is 4"),
        ("OTW.", "OTW..", "line 6: this row is 5 wide"),
        ("OTW.", "OT#.", "line 6: column 3: '#' is not a cell"),
        ("OTW.\n", "", "line 6: the file ends after 1 of the 2 rows"),
        ("OTW.", "OTW.\n\n....", "line 8: there are more rows than the 2"),
    ] {
        for ending in ["\n", "\r\n"] {
            let found = error(&clean.replace(good, bad).replace('\n', ending));
            assert!(found.starts_with(message), "{found}");
        }
    }
}

#[test]
fn an_endless_file_is_refused() {
    let error = GridMap::read(std::io::repeat(b'.')).unwrap_err();
    assert!(error.to_string().contains("limit of 16 MiB"));
}

#[test]
fn the_benchmark_maps_read_with_all_their_ground() {
    for (name, side, ground) in [
        ("Berlin_1_256.map", 256, 47540),
        ("arena.map", 49, 2054),
        ("random-32-32-10.map", 32, 922),
        ("room-64-64-8.map", 64, 3232),
    ] {
        let Some(map) = benchmark(name) else { continue };
        let walkable = map.cells().iter().filter(|it| it.is_walkable()).count();
        assert_eq!((map.width(), map.height(), walkable), (side, side, ground));
    }
}

#[test]
fn a_map_made_in_code_needs_whole_rows() {
    for (width, cells, message) in [
        (2, 3, "3 cells do not fill rows of 2"),
        (0, 0, "0 x 0"),
        (0, 1, "rows of 0"),
        (5000, 5000, "4096"),
    ] {
        let error = GridMap::new(width, vec![Terrain::Ground; cells]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn scenarios_as_people_save_them_read_like_clean_ones() {
    let read = |file: &[u8]| Scenario::read(file, &map_of(&ROWS)).unwrap();
    let clean = read(TRIPS.as_bytes());
    let rows: Vec<_> =
        clean.rows.iter().map(|it| (it.bucket, it.start, it.goal, it.optimal_length)).collect();
    assert_eq!(rows, [(0, ivec2(0, 0), ivec2(2, 0), 2.0), (7, ivec2(3, 1), ivec2(1, 0), 2.5)]);

    let marked = format!("\u{feff}{}", TRIPS.replace('\n', "\r\n"));
    let files: [Vec<u8>; _] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into(),
        TRIPS.replace('\n', "\r").into(),
        TRIPS.replace('\n', "\t\t\n\n").into(),
        TRIPS.replace('\t', "   ").into(),
        TRIPS.replace("a.map", "\"my maps/a 2.map\"").into(),
        TRIPS.replace("a.map", "é.map").chars().map(|latin_1| latin_1 as u8).collect(),
        TRIPS.replace("version 1", "Version 1.0").into(),
        TRIPS.replace("2.5", "2,5").into(),
        TRIPS.replace("2.5", "2,5").replace('\t', ";").into(),
        TRIPS.replace("version 1", "version 1,,,,,,,,").replace('\t', ",").into(),
        TRIPS.trim_end().into(),
    ];
    for file in files {
        assert_eq!(read(&file), clean, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_broken_scenario_is_told_by_line_and_cause() {
    for (good, bad, message) in [
        (TRIPS, "", "line 1: the file is empty"),
        ("version 1\n", "", "line 1: expected `version 1`"),
        ("version 1", "version 2", "line 1: expected `version 1`"),
        ("\t2.5", "", "line 3: this row has 8 of the 9 fields"),
        (
            "7\ta.map\t4",
            "7\ta.map\t5",
            "line 3: this row is for a map of 5 x 2 cells, but the map has 4 x 2",
        ),
        ("3\t1\t1", "3\t0\t1", "line 3: the start (3, 0) is a wall"),
        ("1\t0\t2.5", "1\t2\t2.5", "line 3: the goal (1, 2) is off the map"),
        ("1\t0\t2.5", "1\t4000000000\t2.5", "line 3: the goal (1, 4000000000) is off the map"),
        ("3\t1\t1", "-3\t1\t1", "line 3: the start must be a whole number"),
        ("3\t1\t1", "2.5\t1\t1", "line 3: the start must be a whole number"),
        ("2.5", "NaN", "line 3: the length must be a number"),
    ] {
        let error =
            Scenario::read(TRIPS.replace(good, bad).as_bytes(), &map_of(&ROWS)).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
}
