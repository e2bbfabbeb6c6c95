//! The people that every library is given, and the count of their overlaps.

use mass::{Entity, Random};
use mass_gameplay::SpatialHash;
use mass_gameplay::glam::Vec2;

/// People to the square metre.
const DENSITY: f32 = 0.5;

pub(crate) const RADIUS: f32 = 0.2;

#[derive(Clone, Copy)]
pub(crate) struct Person {
    pub start: Vec2,
    pub goal: Vec2,
    pub speed: f32,
}

/// The side of the square that holds that many, in metres.
pub(crate) fn side(count: usize) -> f32 {
    (count as f32 / DENSITY).sqrt()
}

/// Spread evenly over a square, clear of each other and in no order, each bound for a random point of it.
pub(crate) fn people(count: usize) -> Vec<Person> {
    let (mut random, side) = (Random::new(1), side(count));
    let columns = (count as f32).sqrt().ceil() as usize;
    let spacing = side / columns as f32;
    let mut people: Vec<Person> = (0..count)
        .map(|index| {
            let corner = Vec2::new((index % columns) as f32, (index / columns) as f32) * spacing;
            let mut point =
                |from: f32, to: f32| Vec2::new(random.range(from..to), random.range(from..to));
            let (start, goal) = (corner + point(RADIUS, spacing - RADIUS), point(0.0, side));
            Person { start, goal, speed: random.range(1.14..1.54) }
        })
        .collect();
    (1..count).for_each(|index| people.swap(index, random.below(index + 1)));
    people
}

/// How many of the people overlap another by more than a fifth of a radius.
pub(crate) fn overlapping(positions: &[Vec2]) -> usize {
    let (mut hash, anyone) = (SpatialHash::default(), anyone());
    hash.fill(positions.iter().map(|&position| (anyone, position)));
    positions.iter().filter(|&&at| hash.in_radius(at, 1.8 * RADIUS).nth(1).is_some()).count()
}

fn anyone() -> Entity {
    mass::World::new().spawn(())
}

#[test]
fn only_those_who_overlap_are_counted() {
    let row = [0.0, 0.35, 5.0, 5.37].map(|x| Vec2::X * x);
    assert_eq!(overlapping(&row), 2);
    let starts: Vec<Vec2> = people(1000).iter().map(|person| person.start).collect();
    assert_eq!(overlapping(&starts), 0);
}
