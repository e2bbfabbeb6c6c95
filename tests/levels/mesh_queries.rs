//! What a mesh answers without agents, and what volumes do to it.

use mass::prelude::*;
use mass::{DebugCanvas, DebugFilter, DebugLayer};
use mass_gameplay::glam::{vec2, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

const BELOW: Vec3 = vec3(30.0, 15.0, 0.0);
const DECK: Vec3 = vec3(30.0, 15.0, 4.0);
const ROOF: Vec3 = vec3(30.0, 15.0, 9.0);

#[test]
fn the_nearest_point_is_on_the_nearest_floor_and_within_the_range() {
    let mesh = house();
    for (z, floor) in [(-50.0, BELOW), (1.9, BELOW), (2.2, DECK), (80.0, ROOF)] {
        assert!(mesh.nearest(BELOW.with_z(z), f32::INFINITY).unwrap().distance(floor) < 0.1, "{z}");
    }
    let beside = vec3(-3.0, 5.0, 0.0);
    assert!(mesh.nearest(beside, 4.0).unwrap().distance(vec3(0.4, 5.0, 0.0)) < 0.2);
    assert_eq!([3.0, -1.0, f32::NAN].map(|range| mesh.nearest(beside, range)), [None; 3]);
    assert_eq!(mesh.nearest(Vec3::NAN, f32::INFINITY), None);
    assert!(mesh.nearest(Vec3::splat(1e6), f32::INFINITY).is_some());
}

#[test]
fn a_path_to_the_floor_above_leads_over_the_ramp_and_an_error_says_why_there_is_none() {
    let mesh = house();
    let path = mesh.path(BELOW, DECK).unwrap();
    assert!(
        (39.0..45.0).contains(&path.length()) && path.points().iter().any(|it| it.x < 10.0),
        "{path:?}"
    );
    assert_eq!(mesh.path(vec3(1.0, 1.0, 0.0), vec3(39.0, 9.0, 0.0)).unwrap().points().len(), 2);
    assert!(matches!(mesh.path(BELOW, ROOF), Err(NavError::UnreachableOnMesh { .. })));
    assert!(
        matches!(mesh.path(BELOW, vec3(5.0, 5.0, 4.0)), Err(NavError::OffMesh { point, .. }) if point.x == 5.0)
    );
}

#[test]
fn a_ray_follows_the_ground_up_the_ramp_and_stops_at_the_border() {
    let (mesh, foot) = (house(), vec3(3.0, 15.0, 0.0));
    let reached = mesh.ray(foot, DECK.truncate()).unwrap();
    assert!(reached.normal.is_none() && reached.end.distance(DECK) < 0.1, "{reached:?}");
    let stopped = mesh.ray(foot, vec2(60.0, 15.0)).unwrap();
    assert!(
        stopped.end.distance(vec3(35.6, 15.0, 4.0)) < 0.25 && stopped.normal.unwrap().x < -0.99,
        "{stopped:?}"
    );
    assert_eq!([DECK, BELOW, ROOF].map(|it| mesh.line_of_sight(foot, it)), [true, false, false]);
    assert_eq!(mesh.ray(vec3(-9.0, 0.0, 0.0), Vec2::ZERO), None);
}

#[test]
fn random_points_cover_the_floors_by_their_size_and_near_ones_can_be_reached() {
    let (mesh, random) = (house(), &mut Random::new(1));
    let points: Vec<_> = (0..3000).map(|_| mesh.random_point(random).unwrap()).collect();
    assert!(points.iter().all(|&it| mesh.nearest(it, 0.01).is_some()));
    // The deck has about 138 of the mesh's 1,320 square metres.
    let on_deck = points.iter().filter(|it| (it.z - 4.0).abs() < 0.2).count();
    assert!((260..380).contains(&on_deck), "{on_deck}");
    let near: Vec<_> =
        (0..100).map(|_| mesh.random_point_near(DECK, 3.0, random).unwrap()).collect();
    assert!(near.iter().all(|it| it.truncate().distance(DECK.truncate()) <= 3.0 && it.z < 5.0));
    assert!(near.iter().any(|it| it.z < 1.0) && near.iter().any(|it| it.z > 3.0));
}

#[test]
fn a_volume_blocks_only_its_own_floor_until_it_is_removed() {
    let mut mesh = house();
    let before: Vec<_> = mesh.polygons().collect();
    let door = mesh
        .add_volume(NavVolume::blocked([vec2(24.0, 0.0), vec2(24.0, 30.0)], 4.0..=6.0))
        .unwrap();
    assert!(!mesh.connects(BELOW, DECK) && mesh.connects(BELOW, vec3(22.0, 15.0, 4.0)));
    assert!(mesh.remove_volume(door).is_some() && mesh.remove_volume(door).is_none());
    assert!(mesh.connects(BELOW, DECK) && mesh.polygons().eq(before));
}

fn distance_to_triangle(point: Vec2, [a, b, c]: [Vec2; 3]) -> f32 {
    let sides = [(a, b), (b, c), (c, a)];
    let turns = sides.map(|(from, to)| (to - from).perp_dot(point - from) > 0.0);
    let rim = sides.map(|(from, to)| WallEdge::new(from, to).nearest(point).distance(point));
    if turns == [turns[0]; 3] && (b - a).perp_dot(c - a) != 0.0 {
        0.0
    } else {
        rim.into_iter().fold(f32::MAX, f32::min)
    }
}

#[test]
fn after_any_volumes_the_ground_is_what_they_leave_and_lines_across_it_are_free_exactly_there() {
    let (mut free_lines, mut paths) = (0, 0);
    for seed in 0..12 {
        let (mut mesh, random) = (house(), &mut Random::new(seed));
        let point = |random: &mut Random| {
            // Whole numbers put many corners on each other's sides.
            let point = vec2(random.range(1.0..39.0), random.range(1.0..10.0));
            if seed % 2 == 0 { point.round() } else { point }
        };
        let (mud, mut blocked) = (mesh.add_area(NavArea::new("mud")).unwrap(), Vec::new());
        for nth in 0..16 {
            let first = point(random);
            let triangle =
                [first, first + point(random) % 4.0, first - (point(random) % 4.0).perp()];
            let volume = if nth % 2 == 0 {
                NavVolume::blocked(triangle, 0.0..=1.0)
            } else {
                NavVolume::area(triangle, 0.0..=1.0, mud)
            };
            mesh.add_volume(volume).unwrap();
            blocked.extend((nth % 2 == 0).then_some(triangle));
        }
        let room = |point: Vec2| {
            blocked.iter().map(|&it| distance_to_triangle(point, it)).fold(f32::MAX, f32::min)
        };
        let room_along = |a: Vec2, b: Vec2| {
            (0..=100).map(|nth| room(a.lerp(b, nth as f32 / 100.0))).fold(f32::MAX, f32::min)
        };
        for _ in 0..60 {
            let a = point(random) + 0.013;
            let b = (a + (point(random) % 9.0 - 4.0)).clamp(Vec2::ONE, vec2(39.0, 10.0));
            let is_ground = mesh.nearest(a.extend(0.0), 0.005).is_some();
            assert!(if is_ground { room(a) > 0.28 } else { room(a) < 0.35 }, "seed {seed}: {a}");
            if room(a) > 0.35 && room(b) > 0.35 {
                let is_free = mesh.line_of_sight(a.extend(0.0), b.extend(0.0));
                assert!(
                    if is_free { room_along(a, b) > 0.28 } else { room_along(a, b) < 0.4 },
                    "seed {seed}: {a} to {b}"
                );
                free_lines += usize::from(is_free);
                for path in mesh.path(a.extend(0.0), b.extend(0.0)).iter().inspect(|_| paths += 1) {
                    assert!(
                        path.points()
                            .windows(2)
                            .all(|it| room_along(it[0].truncate(), it[1].truncate()) > 0.28),
                        "seed {seed}: {path:?}"
                    );
                }
            }
        }
    }
    assert!(free_lines > 200 && paths > free_lines + 30, "{free_lines}, {paths}");
}

#[test]
fn a_volume_that_makes_no_sense_is_refused() {
    let mut mesh = house();
    for (volume, message) in [
        (NavVolume::blocked([], 0.0..=1.0), "needs a point"),
        (NavVolume::area([Vec2::ZERO, Vec2::X], 0.0..=1.0, AreaId::GROUND), "needs three"),
        (NavVolume::blocked([Vec2::NAN], 0.0..=1.0), "within 32,768 m"),
        (NavVolume::blocked([Vec2::ZERO], f32::NAN..=1.0), "the lower one first"),
        (NavVolume::blocked(std::iter::repeat(Vec2::ZERO), 0.0..=1.0), "64 points"),
    ] {
        let error = mesh.add_volume(volume).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(mesh.volumes().count(), 0);
}

#[derive(Tag)]
struct Prey;

#[test]
fn the_generators_give_each_floor_that_can_be_reached_and_see_along_one() {
    let mut world = World::new();
    world.insert_subsystem(house());
    world.spawn_batch([BELOW, DECK, ROOF].map(|it| (Transform::at(it), Prey)));
    let site = || Site::in_world(&world, Transform::at(vec3(31.0, 15.5, 4.0)), Random::new(1));
    let heights = |query: PointQuery| {
        let mut heights: Vec<_> = query
            .points(&mut site())
            .unwrap()
            .iter()
            .map(|it| it.position.z.round() as i32)
            .collect();
        heights.sort_unstable();
        heights
    };
    assert_eq!(
        heights(PointQuery::new(PathingGrid::new(Vec2::ONE, 1.0))),
        [0, 0, 0, 0, 4, 4, 4, 4]
    );
    assert_eq!(heights(PointQuery::new(Perceived::of::<Prey>(20.0, 360.0))), [4]);
}

#[test]
fn a_debugger_is_shown_the_mesh_the_links_the_areas_and_the_route() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, ""));
        field.paint([2.0, 2.0, 6.0, 4.0], NavArea::new("mud"));
        field.link(NavLink::one_way(vec3(3.0, 30.0, 0.0), vec3(3.0, 35.0, 0.0)));
        let mut filter = DebugFilter::default();
        filter.followed.push(field.send([10.0, 10.0], [40.0, 30.0]));
        run(&mut field.0, 3);
        let canvas = DebugCanvas::new(filter);
        [DebugLayer::Scenery, DebugLayer::Overlay]
            .into_iter()
            .for_each(|layer| field.0.world().debug_paint(layer, &canvas));
        let shapes = canvas.take();
        let count = |category| shapes.iter().filter(|it| it.category == category).count();
        assert!(count("links") == 2 && count("routes") >= 3, "{kind:?}, {method}");
        assert!(if kind == Kind::Grid {
            count("areas") == 2
        } else {
            count("navigation mesh") > 10
        });
    }
}
