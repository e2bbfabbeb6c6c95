//! The generators that look at the map.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Error, NavGrid, Perceived};

use crate::cast::*;
use crate::maps::grid_of;

const YARD: [&str; 3] = ["...@.", ".@.@.", "...@."];

fn at(x: f32, y: f32) -> Transform {
    Transform::at(Vec3::new(x, y, 0.0))
}

fn cells(world: &World, query: &PointQuery, origin: Transform) -> Result<Vec<[i32; 2]>, Error> {
    let points = query.points(&mut Site::in_world(world, origin, Random::new(1)))?;
    let mut cells: Vec<_> =
        points.iter().map(|it| it.position.truncate().as_ivec2().into()).collect();
    cells.sort_unstable();
    Ok(cells)
}

fn yard(query: &str) -> (World, PointQuery) {
    let mut world = simulation(catalog().query_toml("q", query)).into_world();
    world.insert_subsystem(grid_of(&YARD));
    let query = world.subsystem::<PointQueries>().unwrap().get("q").unwrap().clone();
    (world, query)
}

#[test]
fn a_pathing_grid_has_only_the_points_that_can_be_reached_from_the_origin() {
    let (world, query) = yard("pathing_grid = { size = [20, 20], spacing = 1 }");
    let ring = [[0, 0], [0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1], [2, 2]];
    assert_eq!(cells(&world, &query, at(0.5, 0.5)).unwrap(), ring);
    assert_eq!(cells(&world, &query, at(4.5, 0.5)).unwrap(), [[4, 0], [4, 1], [4, 2]]);
    assert!(cells(&world, &query, at(1.5, 1.5)).unwrap().is_empty());
}

#[test]
fn a_site_without_a_world_can_be_given_the_map() {
    let (_, query) = yard("pathing_grid = { size = [20, 20], spacing = 1 }");
    let grid = grid_of(&["..@."]);
    let points = query.points(&mut Site::new(at(0.5, 0.5), Random::new(1)).on(&grid));
    assert_eq!(points.unwrap().len(), 2);
}

#[test]
fn a_viewer_perceives_within_its_range_its_field_of_view_and_its_line_of_sight() {
    for (fields, heading, expected) in [
        ("range = 9", 0.0, &[[0, 2], [2, 0]][..]),
        ("range = 9, through_walls = true", 0.0, &[[0, 2], [2, 0], [2, 2], [4, 0]]),
        ("range = 2.5, through_walls = true", 0.0, &[[0, 2], [2, 0]]),
        ("range = 9, angle = 60", 0.0, &[[2, 0]]),
        ("range = 9, angle = 60", 80.0, &[[0, 2]]),
        ("range = 9, angle = 170", 225.0, &[]),
    ] {
        let (mut world, query) = yard(&format!("perceived = {{ tag = 'Well', {fields} }}"));
        let wells = [at(0.5, 0.5), at(2.5, 0.5), at(0.5, 2.5), at(2.5, 2.5), at(4.5, 0.5)];
        world.spawn_batch(wells.map(|place| (place, Well)));
        world.spawn(at(1.5, 0.5));
        assert_eq!(
            cells(&world, &query, at(0.5, 0.5).turned(heading)).unwrap(),
            expected,
            "{fields}"
        );
    }
}

#[test]
fn a_missing_map_and_wrong_fields_are_named() {
    let (mut world, query) = yard("pathing_grid = { size = [2, 2], spacing = 1 }");
    world.remove_subsystem::<NavGrid>();
    for query in [query, PointQuery::new(Perceived::of::<Well>(5.0, 90.0))] {
        assert!(matches!(cells(&world, &query, at(0.5, 0.5)), Err(Error::NoNavGrid)));
    }
    let wrong = catalog()
        .query_toml("a", "pathing_grid = { size = [2, 2], spacing = 0 }")
        .query_toml("b", "perceived = { tag = 'Wel', range = -1, angle = 400 }");
    let found = faults(wrong).join("\n");
    for field in ["pathing_grid.spacing", "perceived.tag", "perceived.range", "perceived.angle"] {
        assert!(found.contains(field), "{found}");
    }
}
