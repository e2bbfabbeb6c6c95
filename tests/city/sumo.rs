//! Reading SUMO networks.

use std::io::{Read, Write};

use mass::Random;
use mass_gameplay::{LaneTags, Light, ZoneGraph};

const NET: &str = include_str!("fixture.net.xml");

fn read(text: impl AsRef<[u8]>) -> Result<ZoneGraph, String> {
    ZoneGraph::read_sumo(text.as_ref()).map_err(|error| error.to_string())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn lanes_have_their_permissions_links_and_right_of_way() {
    let graph = read(NET).unwrap();
    let id = |name| graph.lane_named(name).unwrap();
    assert_eq!(graph.named_lanes(), 6);
    assert_eq!(graph[id("west_0")].tags(), LaneTags::CAR | LaneTags::BUS);
    assert_eq!(graph[id("east_0")].tags(), LaneTags::PEDESTRIAN);
    assert_eq!(graph[id("east_1")].tags(), LaneTags::VEHICLES);
    assert_eq!((graph[id("west_0")].length(), graph[id("west_0")].width()), (95.0, 3.2));
    assert_eq!(graph[id("east_1")].at(47.5).position.z, 1.0);
    assert_eq!(graph[id("südweg_0")].next(), [id(":j_1_0")]);
    assert_eq!(graph[id("east_1")].previous(), [id(":j_0_0"), id(":j_1_0")]);
    assert_eq!(graph[id(":j_1_0")].yields_to(), [id(":j_0_0")]);
    assert_eq!(graph[id(":j_0_0")].yields_to(), []);
    assert_eq!(graph[id(":j_1_0")].light().unwrap().light, 1);
}

#[test]
fn the_last_program_runs_from_its_offset() {
    let graph = read(NET).unwrap();
    let [program] = graph.light_programs() else { panic!("there is one controller") };
    assert_eq!(program.phases[0].lights, [Light::Green, Light::Yield]);
    assert_eq!(
        [4.0, 5.0, 26.0].map(|time| program.phase_at(time)),
        [(1, 1.0), (0, 20.0), (1, 2.0)]
    );
}

#[test]
fn a_network_without_internal_lanes_gets_ways_across_its_junctions() {
    let text = NET.replace(r#"via=":j_0_0""#, "").replace(r#"via=":j_1_0""#, "");
    let graph = read(text).unwrap();
    let across = &graph[graph[graph.lane_named("west_0").unwrap()].next()[0]];
    assert_eq!((across.length(), across.light().unwrap().light), (10.0, 0));
    assert_eq!(across.next(), [graph.lane_named("east_1").unwrap()]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = "\u{feff}".encode_utf16().chain(NET.encode_utf16()).flat_map(u16::to_le_bytes);
    let expected = format!("{:?}", read(NET).unwrap());
    for bytes in [
        gzip(NET.as_bytes()),
        utf16.clone().collect(),
        utf16.chain([b'\n']).collect(),
        NET.replace("UTF-8", "iso-8859-1").into_bytes(),
        NET.replace("UTF-8", "iso-8859-1").chars().map(|it| it as u8).collect(),
        format!("\u{feff}{}", NET.replace('\n', "\r\n")).into_bytes(),
        NET.replace('"', "'")
            .replace(" shape=", "\n\tshape = ")
            .replace('ü', "&#252;")
            .into_bytes(),
    ] {
        assert!(format!("{:?}", read(bytes).unwrap()) == expected);
    }
}

#[test]
fn a_broken_file_gets_the_line_and_the_cause() {
    for (from, to, expected) in [
        (r#"speed="8""#, r#"speed="fast""#, "line 13: `speed` of <lane> must be a number"),
        (r#"speed="8""#, r#"speed="NaN""#, "line 13: `speed` of <lane> must be a number"),
        (r#" shape="0,0 95,0""#, "", "line 10: <lane> lacks the attribute `shape`"),
        ("0,0 95,0", "0,0 95;0", "line 10: `shape` of <lane> has `95;0`"),
        ("0,0 95,0", "0,0 1e30,0", "line 10: the point"),
        (r#"id="east_1""#, r#"id="east_0""#, "line 17: there is a lane `east_0` already"),
        (r#"from="west""#, r#"from="wets""#, "line 31: there is no edge `wets`"),
        (r#"via=":j_0_0""#, r#"via=":k""#, "line 31: there is no lane `:k`"),
        (
            r#"toLane="1" dir="r""#,
            r#"toLane="7" dir="r""#,
            "line 33: the edge `east` has no lane 7",
        ),
        (r#"linkIndex="0""#, r#"linkIndex="2""#, "line 31: `linkIndex` is 2, and `j` has 2 lights"),
        (
            r#"tl="j" linkIndex="0""#,
            r#"tl="k" linkIndex="0""#,
            "line 31: there is no <tlLogic> `k`",
        ),
        (r#"state="yr""#, r#"state="y""#, "line 24: `state` of <phase> must be 2 letters"),
        (r#"duration="3""#, r#"duration="0""#, "line 24: `duration` of <phase>"),
        ("</junction>", "</edge>", "line 29: this is not XML"),
        ("</net>", "<edge id=", "line 34: this tag never ends: the file is cut short"),
        ("</net>", "", "line 33: the file ends inside <net>"),
        ("<net ", "<routes ", "line 2: a SUMO network is one <net>, and this is a <routes>"),
        ("</net>", &"<a>".repeat(100), "line 34: the elements nest over 64 deep"),
    ] {
        for text in [NET.replace(from, to), NET.replace(from, to).replace('\n', "\r\n")] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
    assert!(read("").unwrap_err().contains("it has no <net>"));
    assert!(read(&gzip(NET.as_bytes())[..200]).unwrap_err().contains("damaged or cut short"));
}

#[test]
fn an_endless_source_is_refused() {
    let error = ZoneGraph::read_sumo(NET.as_bytes().chain(std::io::repeat(b' '))).unwrap_err();
    assert_eq!(error.to_string(), "the network is larger than the limit of 256 MiB");
}

#[test]
fn damage_never_causes_a_panic() {
    let (mut random, mut refused) = (Random::new(7), 0);
    for _ in 0..300 {
        let mut bytes = NET.as_bytes().to_vec();
        for _ in 0..2 {
            let place = random.below(bytes.len());
            bytes[place] = b"0019-, \"_j"[random.below(10)];
        }
        refused += usize::from(read(bytes).is_err());
    }
    assert!((100..300).contains(&refused), "{refused}");
}

#[test]
fn what_would_grow_far_beyond_its_text_is_refused() {
    for (from, to, expected) in [
        ("0,0 95,0", "0,0 ".repeat(50_001), "line 10: `shape` of <lane> has more than 50000"),
        ("west_0 s", "a ".repeat(1025), "line 26: `incLanes` of <junction> has more than 1024"),
        ("west_0", "w".repeat(4097), "line 10: `id` of <lane> must be at most 4096 bytes"),
    ] {
        let error = read(NET.replace(from, &to)).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_junction_with_endless_rights_of_way_is_refused() {
    // Each of the 1,024 links has four lanes, since the one across leads to itself.
    let each = |count, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<String>();
    let lane = |id: &str| format!("<lane id='{id}' speed='9' shape='0,0 9,0'/>");
    let link =
        |n| format!("<connection from='a' to='a' fromLane='{}' toLane='0' via='x'/>", n % 16);
    let text = format!(
        "<net><edge id='a'>{}</edge><edge id='x' function='internal'>{}</edge>{}
        <connection from='x' to='x' fromLane='0' toLane='0'/>
        <junction id='j' incLanes='{}'>{}</junction></net>",
        each(16, &|n| lane(&format!("a{n}"))),
        lane("x"),
        each(1024, &link),
        each(16, &|n| format!("a{n} ")),
        each(500, &|n| format!("<request index='{n}' response='{}'/>", "1".repeat(1024))),
    );
    assert!(read(text).unwrap_err().starts_with("line 3: more than 8000000 pairs"));
}

#[test]
fn a_width_of_minus_one_is_the_default_at_any_precision() {
    let graph = read(NET.replace(r#"width="3""#, r#"width="-1.0000""#)).unwrap();
    assert_eq!(graph[graph.lane_named("südweg_0").unwrap()].width(), 3.2);
}
