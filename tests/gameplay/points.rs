//! Generators, filters and scores.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{AtTag, DistanceToTag, Error, Generator, Grid, Points};

use crate::cast::*;

fn run(catalog: Catalog, query: &str, origin: Transform) -> Vec<Vec3> {
    let sim = simulation(catalog.query_toml("q", query));
    let query = sim.world().subsystem::<PointQueries>().unwrap().get("q").unwrap();
    let points = query.points(&mut Site::new(origin, Random::new(1))).unwrap();
    points.iter().map(|point| point.position).collect()
}

fn points(query: &str) -> Vec<Vec3> {
    run(catalog(), query, Transform::default())
}

fn sorted(points: Vec<Vec3>) -> Vec<[i32; 2]> {
    let mut points: Vec<_> =
        points.iter().map(|it| it.truncate().round().as_ivec2().into()).collect();
    points.sort();
    points
}

#[test]
fn a_grid_is_centred_on_the_origin_and_turned_with_it() {
    let origin = Transform::at(Vec3::X * 10.0).turned(90.0);
    let grid = run(catalog(), "grid = { size = [4, 2], spacing = 2 }\noffset = [100, 0]", origin);
    assert_eq!(sorted(grid), [[9, 98], [9, 100], [9, 102], [11, 98], [11, 100], [11, 102]]);
    assert_eq!(points("grid = { size = [1, 0.9], spacing = 0.1 }").len(), 11 * 10);
}

#[test]
fn round_shapes_keep_their_bounds_and_their_spacing() {
    for (query, radii, degrees, least) in [
        ("circle = { radius = 5, spacing = 1 }", 5.0..=5.0, 180.0, 31),
        ("circle = { radius = 0.2, spacing = 1 }", 0.2..=0.2, 180.0, 1),
        ("donut = { inner = 2, outer = 6, spacing = 1 }", 2.0..=6.0, 180.0, 120),
        ("donut = { inner = 0, outer = 1, spacing = 1 }", 0.0..=1.0, 180.0, 7),
        ("cone = { range = 8, angle = 90, spacing = 1 }", 1.0..=8.0, 45.0, 55),
        ("cone = { range = 3, angle = 359, spacing = 1 }", 1.0..=3.0, 180.0, 35),
    ] {
        let points = points(query);
        assert!(points.len() >= least, "{query}: {}", points.len());
        for (nth, point) in points.iter().enumerate() {
            assert!((radii.start() - 1e-4..=radii.end() + 1e-4).contains(&point.length()));
            assert!(point.y.atan2(point.x).abs().to_degrees() <= degrees + 1e-3, "{query}");
            assert!(points[..nth].iter().all(|other| other.distance(*point) > 0.999), "{query}");
        }
    }
}

#[test]
fn given_places_come_shuffled() {
    let places: Vec<_> = (0..20).map(|x| [x, 0]).collect();
    let points = points(&format!("places = {places:?}"));
    assert!(!points.is_sorted_by_key(|point| point.x as i32));
    assert_eq!(sorted(points), places);
}

#[test]
fn a_composite_joins_its_parts_after_their_own_filters() {
    let query = "composite = [
        { current_location = true, offset = [0, 7] },
        { places = [[1, 0], [9, 0]], rules = [{ distance = true, max = 5 }] },
    ]";
    assert_eq!(sorted(points(query)), [[0, 7], [1, 0]]);
}

#[test]
fn rules_filter_and_put_the_best_first() {
    let query = "places = [[1, 0], [2, 0], [3, 0], [4, 0], [-3, 0]]
        rules = [{ angle = true, max = 90 }, { distance = true, min = 2 }, { distance_to = [3.2, 0], weight = -1 }]";
    assert_eq!(points(query), [Vec3::X * 3.0, Vec3::X * 4.0, Vec3::X * 2.0]);
}

#[test]
fn tagged_entities_give_places_and_distances() {
    let (mut world, mut random) = (World::new(), Random::new(3));
    let mut place =
        || Vec3::new(random.range(-20.0..20.0), random.range(-20.0..20.0), random.f32());
    let wells: Vec<_> = (0..60).map(|_| place()).collect();
    world.spawn_batch(wells.iter().map(|&at| (Transform::at(at), Well)));
    world.spawn(Transform::default());
    let mut site = Site::in_world(&world, Transform::default(), Random::new(1));

    let at = PointQuery::new(AtTag::of::<Well>()).points(&mut site).unwrap();
    assert!(at.len() == 60 && at.iter().all(|point| wells.contains(&point.position)));

    let grid = PointQuery::new(Grid::new(Vec2::splat(50.0), 1.0));
    let by_tree = grid.clone().filter(DistanceToTag::of::<Well>(), 2.0..=4.0);
    let nearest = move |it: &Transform| {
        wells.iter().map(|w| w.distance(it.position)).fold(f32::MAX, f32::min)
    };
    let [by_tree, by_search] = [by_tree, grid.filter(nearest, 2.0..=4.0)].map(|query| {
        sorted(query.points(&mut site).unwrap().iter().map(|it| it.position).collect())
    });
    assert!(by_tree.len() > 100 && by_tree == by_search);
}

#[test]
fn a_query_that_needs_the_world_says_so() {
    let mut site = Site::new(Transform::default(), Random::new(1));
    assert!(matches!(PointQuery::new(AtTag::of::<Well>()).best(&mut site), Err(Error::NoWorld)));
}

#[test]
fn a_faulty_query_in_rust_is_refused_when_run() {
    let mut site = Site::new(Transform::default(), Random::new(1));
    let query = PointQuery::new(Grid::new(Vec2::ONE, 0.0));
    let error = query.best(&mut site).unwrap_err().to_string();
    assert_eq!(error, "query: `Grid.spacing`: must be more than zero, not 0");
}

#[derive(serde::Deserialize)]
struct Line {
    length: u64,
}

impl Generator for Line {
    fn generate(&self, _: &mut Site, points: &mut Points) -> Result<(), Error> {
        points.extend((0..self.length).map(|x| Transform::at(Vec3::X * x as f32)))
    }
}

#[test]
fn a_users_generator_works_from_a_file() {
    let line = run(catalog().generator::<Line>("line"), "line.length = 3", Transform::default());
    assert_eq!(sorted(line), [[0, 0], [1, 0], [2, 0]]);
}

#[test]
fn an_endless_generator_is_stopped_at_the_limit() {
    let mut site = Site::new(Transform::default(), Random::new(1));
    let endless = PointQuery::new(Line { length: u64::MAX });
    assert!(matches!(endless.best(&mut site), Err(Error::TooManyPoints)));
}
