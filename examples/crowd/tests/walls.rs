use fastrand::Rng;

use super::{benchmark, crowd_on, map_of};
use crate::crowd::{Crowd, Sighting, inside_walls};
use crate::ground::{Map, Terrain};
use crate::motion::{Vector, Walls, scatter};

fn rubble(width: usize, height: usize, rng: &mut Rng) -> Map {
    let cell = |_| if rng.u8(..3) == 0 { Terrain::Tree } else { Terrain::Street };
    Map::new(width, (0..width * height).map(cell).collect())
}

/// Every cell under the box around a step is free, even with a millimetre of rounding.
#[track_caller]
fn assert_clear(map: &Map, cell_size: f32, from: Vector, to: Vector) {
    let span = |a: f32, b: f32| {
        let cell = |metres: f64| (metres / f64::from(cell_size)).floor() as i32;
        cell(f64::from(a.min(b)) - 0.001)..=cell(f64::from(a.max(b)) + 0.001)
    };
    for column in span(from.x, to.x) {
        for row in span(from.y, to.y) {
            assert!(map.is_walkable(column, row), "{from:?} to {to:?}, cell size {cell_size}");
        }
    }
}

fn assert_stays_clear(mut crowd: Crowd, map: &Map, cell_size: f32, frames: u32) {
    let mut before = crowd.sightings();
    for _ in 0..frames {
        crowd.step().unwrap();
        let after = crowd.sightings();
        for (from, to) in before.iter().zip(&after) {
            assert_clear(map, cell_size, from.position, to.position);
        }
        before = after;
    }
}

#[test]
fn no_step_of_any_length_touches_a_wall_or_cuts_a_corner() {
    let mut rng = Rng::with_seed(5);
    // The long maps reach the largest coordinates that are allowed.
    for (cell_size, width) in
        [(0.01, 4096), (0.1, 9), (0.3, 9), (0.7, 4096), (2.0, 9), (7.9, 4096), (1000.0, 32)]
    {
        let map = rubble(width, 5, &mut rng);
        let walls = Walls::new(&map, cell_size);
        for mut position in scatter(&map, &walls, 100, &mut rng) {
            for _ in 0..400 {
                let length = cell_size * [0.03, 0.3, 5.0][rng.usize(..3)];
                let step = Vector::new(rng.f32() - 0.5, rng.f32() - 0.5) * length;
                let next = walls.slide(position, step);
                assert_clear(&map, cell_size, position, next);
                position = next;
            }
        }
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
    let Some(map) = benchmark("Berlin_1_256.map") else { return };
    assert_stays_clear(crowd_on(&map, 5_000, 0.5), &map, 0.5, 20);
}

#[test]
fn the_report_counts_agents_in_walls_and_off_the_map() {
    let crowd = [1.0, 3.0, 5.0, -0.5, f32::NAN].map(|x| Sighting {
        position: Vector::new(x, 1.0),
        velocity: Vector::ZERO,
        destination: 0,
    });
    assert_eq!(inside_walls(&crowd, &map_of(&[".@"]), 2.0), 4);
}
