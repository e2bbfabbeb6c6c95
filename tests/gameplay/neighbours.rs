//! The search of avoidance misses nobody, whatever the sizes and wherever its cells are cut.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{Radius, Velocity};

use crate::walkers::{DT, get, put, send, set, street};

fn radius(random: &mut Random) -> f32 {
    [0.1, 0.2, 0.2, 0.45, 0.6, 1.9, 3.0, 9.0][random.below(8)] * random.range(0.9..1.1)
}

#[test]
fn two_of_any_size_are_pushed_apart_if_they_nearly_touch() {
    let (mut sim, mut random) = (street(), Random::new(3));
    let mut pair = |nth: u16| {
        let at = vec2(f32::from(nth % 30), f32::from(nth / 30)) * 70.0 + random.range(0.0..9.0);
        let (radii, gap) =
            ([(); 2].map(|()| radius(&mut random)), [0.06, 1.6][usize::from(nth % 2)]);
        let apart = Vec2::from_angle(random.range(0.0..6.3));
        let both =
            [at, at + apart * (radii[0] + radii[1] + gap)].map(|at| put(&mut sim, "person", at));
        (0..2).for_each(|it| set(&mut sim, both[it], Radius(radii[it])));
        (both, apart, gap)
    };
    let pairs: Vec<_> = (0..900).map(&mut pair).collect();
    sim.tick(DT).unwrap();
    for (both, apart, gap) in pairs {
        let speeds = both.map(|it| get::<Velocity>(&sim, it).0.dot(apart));
        let is_right =
            if gap < 1.0 { speeds[0] < -0.01 && speeds[1] > 0.01 } else { speeds == [0.0; 2] };
        assert!(is_right, "{speeds:?} at a gap of {gap}");
    }
}

#[test]
fn an_agent_feels_the_same_wherever_the_rest_of_the_world_is() {
    let velocities = |others: &[Vec2]| {
        let (mut sim, mut random) = (street(), Random::new(5));
        let mut walker = |nth: u16| {
            let mut point = || vec2(random.range(0.0..30.0), random.range(0.0..30.0));
            let agent = send(&mut sim, "person", point(), point());
            set(&mut sim, agent, Velocity(point() * 0.1 - 1.5));
            set(&mut sim, agent, Radius(if nth < 9 { radius(&mut random) / 3.0 } else { 0.2 }));
            agent
        };
        let all: Vec<_> = (0..2000).map(&mut walker).collect();
        others.iter().for_each(|&at| _ = put(&mut sim, "person", at));
        sim.tick(DT).unwrap();
        Vec::from_iter(all.iter().map(|&it| get::<Velocity>(&sim, it).0))
    };
    let alone = velocities(&[]);
    for others in [[vec2(-10.3, -11.7), vec2(45.0, 0.0)], [vec2(-9e3, 50.2), vec2(4e4, -7e4)]] {
        assert!(velocities(&others).iter().zip(&alone).all(|(a, b)| a.distance(*b) < 1e-3));
    }
}
