use fastrand::Rng;
use mass_gameplay::GridMap;
use mass_gameplay::glam::Vec2;

use super::{benchmark, crowd_on, map_of};
use crate::crowd::{Crowd, Sighting, inside_walls};
use crate::ground::{Map, Terrain};

fn rubble(width: usize, height: usize, rng: &mut Rng) -> Map {
    let cell = |_| if rng.u8(..3) == 0 { Terrain::Tree } else { Terrain::Street };
    Map::new(width, (0..width * height).map(cell).collect())
}

/// Nobody is in a wall, and no step cuts through one.
fn assert_stays_clear(mut crowd: Crowd, map: &Map, cell_size: f32, frames: u32) {
    let grid = map.grid(cell_size).unwrap();
    let mut before = crowd.sightings();
    for _ in 0..frames {
        crowd.step().unwrap();
        let after = crowd.sightings();
        assert_eq!(inside_walls(&after, map, cell_size), 0);
        for (from, to) in before.iter().zip(&after) {
            assert!(grid.line_of_sight(from.position, to.position), "{from:?} to {to:?}");
        }
        before = after;
    }
}

#[test]
fn a_crush_pushes_nobody_into_a_wall() {
    let map = rubble(7, 4, &mut Rng::with_seed(6));
    for (cell_size, agents) in [(0.05, 60), (0.3, 90), (1.0, 400)] {
        assert_stays_clear(crowd_on(&map, agents, cell_size), &map, cell_size, 40);
    }
}

#[test]
fn nobody_in_berlin_is_inside_a_wall() {
    let Some(file) = benchmark("Berlin_1_256.map") else { return };
    let map = Map::from(&GridMap::read(file).unwrap());
    assert_stays_clear(crowd_on(&map, 5_000, 0.5), &map, 0.5, 20);
}

#[test]
fn the_report_counts_agents_in_walls_and_off_the_map() {
    let crowd = [1.0, 3.0, 5.0, -0.5, f32::NAN]
        .map(|x| Sighting { position: Vec2::new(x, 1.0), ..Sighting::default() });
    assert_eq!(inside_walls(&crowd, &map_of(&[".@"]), 2.0), 4);
}
