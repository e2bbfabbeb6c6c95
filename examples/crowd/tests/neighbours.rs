use fastrand::Rng;

use crate::motion::{Neighbours, REACH, Vector, steering};

#[test]
fn everyone_within_reach_is_found_once() {
    let mut rng = Rng::with_seed(3);
    // A small table on a wide map wraps around many times.
    for (sized_for, width, height) in
        [(300, 12.0, 9.0), (1, 40.0, 4.0), (1, 1.0, 60.0), (300, 1.0, 1.0)]
    {
        let mut point = || Vector::new(rng.f32() * width, rng.f32() * height);
        let points: Vec<_> = (0..300).map(|_| point()).collect();
        let mut neighbours = Neighbours::new(sized_for, width);
        neighbours.rebuild(points.iter().copied());
        for &centre in &points {
            let is_near = |other: Vector| (other - centre).length() < REACH;
            let mut found = 0;
            neighbours.around(centre, |batch| {
                let lanes = batch.x.iter().zip(batch.y).take(batch.len as usize);
                found += lanes.filter(|&(&x, &y)| is_near(Vector::new(x, y))).count();
            });
            assert_eq!(found, points.iter().filter(|&&other| is_near(other)).count());
        }
    }
}

#[test]
fn agents_on_the_same_spot_part() {
    let spot = Vector::new(1.0, 1.0);
    let mut neighbours = Neighbours::new(2, 4.0);
    neighbours.rebuild([spot, spot].into_iter());
    let [first, second] = [1, 2].map(|seed| {
        let crowding =
            steering::crowding(&neighbours, spot, Vector::ZERO, &mut Rng::with_seed(seed));
        steering::adjust(Vector::ZERO, Vector::ZERO, &crowding, 0.1)
    });
    assert!((first - second).length() > 0.01);
}
