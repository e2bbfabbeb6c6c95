//! Building a graph from shapes, and asking it.

use mass::Random;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AlongLanes, DynamicTags, LaneDirection, LanePoint, LaneProfile, LaneTags, TagFilter, ZoneGraph,
    ZonePolygon, ZoneShapes,
};

use crate::streets::*;

const WALKED: TagFilter = TagFilter::any(LaneTags::PEDESTRIAN);
const DRIVEN: TagFilter = TagFilter::any(LaneTags::CAR);

fn point(graph: &ZoneGraph, name: &str, along: f32) -> LanePoint {
    LanePoint { lane: graph.lane_named(name).unwrap(), along }
}

#[test]
fn a_profile_lays_its_lanes_from_right_to_left() {
    let graph = road("two", 100.0);
    let [right, left] = ["road_0", "road_1"].map(|name| graph.lane_named(name).unwrap());
    assert_eq!(graph[right].at(40.0).position, Vec3::new(40.0, -1.6, 0.0));
    assert_eq!((graph[right].left(), graph[right].right()), (Some(left), None));
    assert_eq!((graph[left].right(), graph[left].width()), (Some(right), 3.2));
}

#[test]
fn a_polygon_links_each_arriving_lane_to_the_other_streets() {
    let graph = crossroads(true);
    let arriving = graph.lane_named("west_2").unwrap();
    let mut reached: Vec<_> =
        graph[arriving].next().iter().map(|&it| graph[graph[it].next()[0]].name()).collect();
    reached.sort_unstable();
    assert_eq!(reached, ["east_1", "north_1", "south_1"]);
    for (id, lane) in graph.lanes() {
        for &next in lane.next() {
            assert!(graph[next].previous().contains(&id));
            assert!(lane.at(lane.length()).position.distance(graph[next].at(0.0).position) < 0.01);
        }
    }
    let crossings = graph.lanes().filter(|it| it.1.tags().contains(LaneTags::CROSSING));
    assert_eq!(crossings.filter(|it| it.1.light().is_some()).count(), 8);
}

#[test]
fn the_nearest_lane_is_that_of_a_full_search() {
    let (graph, mut random) = (crossroads(false), Random::new(1));
    for (nth, filter) in (0..200).zip([WALKED, DRIVEN.without(LaneTags::JUNCTION)].iter().cycle()) {
        let at = Vec2::new(random.range(-1.0..1.0), random.range(-1.0..1.0)) * (3 * nth) as f32;
        let passing = graph.lanes().filter(|it| filter.passes(it.1.tags()));
        let least = passing.map(|it| it.1.nearest(at).1).fold(f32::INFINITY, f32::min);
        let found = graph.nearest(at, f32::INFINITY, *filter).unwrap();
        assert!(
            (graph[found.lane].at(found.along).position.truncate().distance(at) - least).abs()
                < 0.01
        );
        assert_eq!(graph.nearest(at, 0.99 * least, *filter), None);
    }
    assert_eq!(graph.nearest(Vec2::NAN, 5.0, WALKED), None);
    assert_eq!(graph.nearest(Vec2::ZERO, f32::INFINITY, TagFilter::any(LaneTags::custom(3))), None);
}

#[test]
fn a_route_minds_static_and_dynamic_tags() {
    let (graph, mut dynamic) = (fork(), DynamicTags::default());
    let (from, to) = (point(&graph, "in_0", 5.0), point(&graph, "out_0", 10.0));
    let [short, long] = ["short_0", "long_0"].map(|name| graph.lane_named(name).unwrap());
    let takes = |dynamic: &DynamicTags| {
        graph.route(from, to, WALKED, dynamic).map(|it| it.lanes.contains(&short))
    };
    assert!((graph.route(from, to, WALKED, &dynamic).unwrap().length - 85.0).abs() < 0.1);
    assert!((graph.route(to, from, WALKED, &dynamic).unwrap().length - 85.0).abs() < 0.1);
    assert_eq!(graph.route(from, to, DRIVEN, &dynamic), None);
    dynamic.set(&graph, short, LaneTags::DANGEROUS);
    assert_eq!(takes(&dynamic), Some(false));
    dynamic.set(&graph, long, LaneTags::CLOSED);
    assert_eq!(takes(&dynamic), Some(true));
    dynamic.set(&graph, short, LaneTags::CLOSED);
    assert_eq!(takes(&dynamic), None);
}

#[test]
fn a_route_changes_lanes_but_never_drives_backwards() {
    let (graph, none) = (road("two", 100.0), DynamicTags::default());
    let (from, to) = (point(&graph, "road_0", 20.0), point(&graph, "road_1", 70.0));
    let route = graph.route(from, to, DRIVEN, &none).unwrap();
    assert_eq!((route.lanes, route.length), (vec![from.lane, to.lane], 50.0));
    assert_eq!(graph.route(to, from, DRIVEN, &none), None);
}

#[test]
fn the_generator_keeps_to_its_lanes_and_out_of_junctions() {
    let sim = simulation(crossroads(false), catalog());
    let mut site = Site::in_world(sim.world(), Transform::default(), Random::new(0));
    let points = PointQuery::new(AlongLanes::new(10.0).lanes(DRIVEN)).points(&mut site).unwrap();
    assert_eq!(points.len(), 8 * 11);
    for Transform { position, forward } in points {
        assert!(position.length() > 12.0);
        assert!((forward.perp_dot(position.truncate()) + 1.6).abs() < 0.01, "it keeps right");
    }
}

#[test]
fn shapes_are_read_from_toml() {
    let text = "[profiles.path]\nspeed_limit = 2\nlanes = [{ width = 3, tags = ['pedestrian'], direction = 'both' }]
        [[splines]]\nname = 'a'\nprofile = 'path'\npoints = [[0, 0], [30, 40]]";
    let graph = ZoneShapes::from_toml(text).unwrap().build().unwrap();
    assert_eq!(graph.lanes().map(|it| it.1.length()).collect::<Vec<_>>(), [50.0, 50.0]);
    let folder = tempfile::tempdir().unwrap();
    let (path, wide) = (folder.path().join("town.toml"), "\u{feff}".to_owned() + text);
    assert!(ZoneShapes::from_file(&path).unwrap_err().to_string().contains("town.toml"));
    std::fs::write(&path, Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    assert_eq!(ZoneShapes::from_file(&path).unwrap(), ZoneShapes::from_toml(text).unwrap());
    let empty = ZoneShapes::from_toml("").unwrap().build().unwrap_err();
    assert!(empty.to_string().contains("no spline"));
    let fault = ZoneShapes::from_toml(&text.replace("'pedestrian'", "'pedestrain'"))
        .unwrap_err()
        .to_string();
    assert!(fault.contains(":3:") && fault.contains("did you mean `pedestrian`"), "{fault}");
}

#[test]
fn a_broken_shape_is_named() {
    let line = [[0.0, 0.0], [9.0, 0.0]];
    let thin = LaneProfile::new(5.0).lane(-1.0, LaneTags::CAR, LaneDirection::Forward);
    for (shapes, expected) in [
        (shapes().spline(spline("a", "stret", &line)), "did you mean `street`"),
        (shapes().spline(spline("a", "path", &line[..1])), "`a`: it needs two points"),
        (shapes().spline(spline("a", "path", &[[0.0, 0.0], [f32::NAN, 0.0]])), "not within"),
        (
            shapes().spline(spline("a", "path", &line)).spline(spline("a", "one", &line)),
            "has that name",
        ),
        (shapes().polygon(ZonePolygon::new("p", [Vec2::ZERO])), "`p`: it must have 3"),
        (shapes().profile("thin", thin), "`thin`: a lane must be"),
    ] {
        let error = shapes.build().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
