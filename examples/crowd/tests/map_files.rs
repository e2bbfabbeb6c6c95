use super::{benchmark, map_of, map_text};
use crate::ground::{Regions, read, town};

const ROWS: [&str; 2] = [".GS@", "OTW."];

fn error(text: &str) -> String {
    format!("{:#}", read(text.as_bytes()).unwrap_err())
}

#[test]
fn only_dot_g_and_s_are_walkable() {
    let map = map_of(&ROWS);
    assert_eq!((map.width(), map.height()), (4, 2));
    assert_eq!(map.walkable_cells().collect::<Vec<_>>(), [0, 1, 2, 7]);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = map_text(&ROWS);
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let files: [Vec<u8>; _] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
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
        assert_eq!(read(&file[..]).unwrap(), map_of(&ROWS), "{file:?}");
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
    let error = read(std::io::repeat(b'.')).unwrap_err();
    assert!(error.to_string().contains("limit of 16 MiB"));
}

#[test]
fn cells_that_touch_at_a_corner_are_separate_regions() {
    let regions = Regions::of(&map_of(&["..@", "@@.", ".@."]));
    assert_eq!(regions.iter().collect::<Vec<_>>(), [&[0, 1][..], &[5, 8], &[6]]);
}

#[test]
fn the_town_is_one_region() {
    assert_eq!(Regions::of(&town()).iter().count(), 1);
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
        assert_eq!((map.width(), map.height(), map.walkable_cells().count()), (side, side, ground));
    }
}

#[test]
fn berlin_has_its_ten_regions() {
    let Some(map) = benchmark("Berlin_1_256.map") else { return };
    let mut sizes: Vec<_> = Regions::of(&map).iter().map(<[u32]>::len).collect();
    sizes.sort_unstable();
    assert_eq!(sizes[8..], [603, 46_880]);
}
