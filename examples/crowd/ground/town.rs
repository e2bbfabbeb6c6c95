//! The built-in town: blocks of houses, avenues that meet in round squares, a park and a river.
//!
//! Lengths here are in cells. Curves are polynomials, because `sin` differs between platforms.

use fastrand::Rng;

use super::{Map, Terrain};

const WIDTH: usize = 400;
const HEIGHT: usize = 250;

type Point = (f32, f32);

/// Centre and radius. Each square has a fountain.
const SQUARES: [(Point, f32); 4] =
    [((150.0, 84.0), 24.0), ((326.0, 52.0), 17.0), ((52.0, 214.0), 15.0), ((296.0, 206.0), 17.0)];

/// Ends and half width. An avenue crosses the river on a bridge.
const AVENUES: [(Point, Point, f32); 8] = [
    ((0.0, 84.0), (400.0, 84.0), 6.0),
    ((150.0, 0.0), (150.0, 250.0), 7.0),
    ((66.0, 0.0), (272.0, 206.0), 6.0),
    ((234.0, 0.0), (20.0, 214.0), 6.0),
    ((326.0, 0.0), (326.0, 250.0), 6.0),
    ((52.0, 0.0), (52.0, 250.0), 6.0),
    ((0.0, 214.0), (400.0, 214.0), 5.0),
    ((216.0, 84.0), (216.0, 250.0), 5.0),
];

pub fn town() -> Map {
    let mut cells = vec![Terrain::Street; WIDTH * HEIGHT];
    divide(&mut cells, [0, 0], [WIDTH, HEIGHT], &mut Rng::with_seed(7));
    for (cell, terrain) in cells.iter_mut().enumerate() {
        let point = ((cell % WIDTH) as f32 + 0.5, (cell / WIDTH) as f32 + 0.5);
        *terrain = landmark(point).unwrap_or(*terrain);
    }
    // Nobody should be shut in a courtyard.
    let grid = Map::new(WIDTH, cells.clone()).grid(1.0).expect("the town is within the limits");
    let largest = grid.regions().map(|cells| cells.len()).max();
    for cell in grid.regions().filter(|cells| Some(cells.len()) != largest).flatten() {
        cells[cell.y as usize * WIDTH + cell.x as usize] = Terrain::Tree;
    }
    Map::new(WIDTH, cells)
}

/// Splits a district with a street, again and again, until only blocks are left.
fn divide(cells: &mut [Terrain], low: [usize; 2], high: [usize; 2], rng: &mut Rng) {
    let size = [high[0] - low[0], high[1] - low[1]];
    let axis = usize::from(size[1] > size[0]);
    if size[axis] < 30 {
        return build_block(cells, low, size, rng);
    }
    let street = if size[axis] > 60 { 6 } else { 4 };
    let at = low[axis] + (size[axis] - street) * rng.u32(40..=60) as usize / 100;
    let (mut first_high, mut second_low) = (high, low);
    (first_high[axis], second_low[axis]) = (at, at + street);
    divide(cells, low, first_high, rng);
    divide(cells, second_low, high, rng);
}

/// Houses around a garden.
fn build_block(cells: &mut [Terrain], low: [usize; 2], size: [usize; 2], rng: &mut Rng) {
    const HOUSE: usize = 5;
    let lots = size.map(|side| (side / HOUSE).max(1));
    let roofs: Vec<u8> = (0..lots[0] * lots[1]).map(|_| rng.u8(..)).collect();
    for y in 0..size[1] {
        for x in 0..size[0] {
            let lot = [x * lots[0] / size[0], y * lots[1] / size[1]];
            let is_garden = (0..2).all(|axis| (1..lots[axis] - 1).contains(&lot[axis]));
            let roof = roofs[lot[1] * lots[0] + lot[0]];
            cells[(low[1] + y) * WIDTH + low[0] + x] =
                if is_garden { Terrain::Tree } else { Terrain::Building { roof } };
        }
    }
}

/// Whatever is laid over the blocks at a point.
fn landmark(point: Point) -> Option<Terrain> {
    for (centre, radius) in SQUARES {
        match distance(point, centre) / radius {
            ..0.2 => return Some(Terrain::Water),
            ..1.0 => return Some(Terrain::Street),
            _ => {}
        }
    }
    if AVENUES
        .iter()
        .any(|&(from, to, half_width)| distance_to_segment(point, from, to) < half_width)
    {
        return Some(Terrain::Street);
    }
    match (point.1 - river_row(point.0)).abs() {
        ..9.0 => Some(Terrain::Water),
        ..16.0 => Some(Terrain::Street),
        _ => park(point),
    }
}

fn river_row(column: f32) -> f32 {
    let t = column / WIDTH as f32 * 2.0 - 1.0;
    150.0 - 42.0 * t + 46.0 * t * t * t - 12.0 * t * t
}

fn park((x, y): Point) -> Option<Terrain> {
    if !(236.0..320.0).contains(&x) || !(14.0..78.0).contains(&y) {
        return None;
    }
    let in_pond = distance((x * 0.6, y), (272.0 * 0.6, 44.0)) < 9.0;
    let mut plot = Rng::with_seed((x / 8.0) as u64 * 1000 + (y / 8.0) as u64);
    let trunk = (2.0 + plot.f32() * 4.0, 2.0 + plot.f32() * 4.0);
    let under_tree = plot.bool() && distance((x % 8.0, y % 8.0), trunk) < 1.8;
    Some(match (in_pond, under_tree) {
        (true, _) => Terrain::Water,
        (_, true) => Terrain::Tree,
        _ => Terrain::Lawn,
    })
}

fn distance(a: Point, b: Point) -> f32 {
    let (x, y) = (a.0 - b.0, a.1 - b.1);
    (x * x + y * y).sqrt()
}

fn distance_to_segment(point: Point, from: Point, to: Point) -> f32 {
    let (x, y) = (to.0 - from.0, to.1 - from.1);
    let along = ((point.0 - from.0) * x + (point.1 - from.1) * y) / (x * x + y * y);
    let along = along.clamp(0.0, 1.0);
    distance(point, (from.0 + x * along, from.1 + y * along))
}
