//! Looks for overlaps, from the footprints alone.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Radius, Trailer, Vehicle, VehicleBody};

fn corners(at: &Transform, body: &VehicleBody) -> [Vec2; 4] {
    let half = Vec2::new(body.length, body.width) / 2.0;
    let signs = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(Vec2::from);
    signs.map(|sign| at.position.truncate() + at.forward.rotate(half * sign))
}

/// Whether a side of the first has all of the second beyond it.
fn parted(a: [Vec2; 4], b: [Vec2; 4]) -> bool {
    (0..4).any(|nth| b.iter().all(|&it| (a[(nth + 1) % 4] - a[nth]).perp_dot(it - a[nth]) <= 0.0))
}

/// The place of a vehicle or a trailer that overlaps another, a parked one or a person.
pub fn overlap(world: &World) -> Option<Vec3> {
    let query = world.query::<(&Transform, &VehicleBody, Option<&Vehicle>, Option<&Trailer>)>();
    let present = query.iter().filter(|(.., vehicle, trailer)| {
        vehicle.is_none_or(|it| it.place().is_some())
            && trailer.is_none_or(|it| it.place().is_some())
    });
    let mut bodies: Vec<_> = present.map(|it| (*it.0, Ok(*it.1))).collect();
    bodies.extend(world.query::<(&Transform, &Radius)>().iter().map(|it| (*it.0, Err(it.1.0))));
    bodies.sort_by(|a, b| a.0.position.x.total_cmp(&b.0.position.x));
    for (nth, a) in bodies.iter().enumerate() {
        let near = bodies[..nth].iter().rev().take_while(|b| a.0.position.x - b.0.position.x < 6.0);
        let offset = |b: &Transform| (a.0.position - b.position).abs();
        for b in near.filter(|b| offset(&b.0).y < 6.0 && offset(&b.0).z < 3.0) {
            let touch = match (a, b) {
                ((a, Ok(first)), (b, Ok(second))) => {
                    let (a, b) = (corners(a, first), corners(b, second));
                    !parted(a, b) && !parted(b, a)
                }
                ((at, Ok(body)), (person, Err(radius)))
                | ((person, Err(radius)), (at, Ok(body))) => {
                    let offset = (person.position - at.position).truncate();
                    let local = Vec2::new(at.forward.dot(offset), at.forward.perp_dot(offset));
                    let outside = local.abs() - Vec2::new(body.length, body.width) / 2.0;
                    outside.max(Vec2::ZERO).length() < *radius
                }
                _ => false,
            };
            if touch {
                return Some(a.0.position);
            }
        }
    }
    None
}

pub fn assert_apart(sim: &Simulation) {
    assert_eq!(overlap(sim.world()), None, "at {} s", sim.world().time().elapsed());
}

#[test]
fn the_audit_sees_overlaps() {
    let world_with = |other: Vec3, person: bool| {
        let (mut world, body) = (World::new(), VehicleBody { length: 4.0, width: 2.0 });
        world.spawn((Transform::default(), body));
        let at = Transform::at(other).turned(90.0);
        if person {
            world.spawn((at, Radius(0.2)))
        } else {
            world.spawn((at, body))
        };
        overlap(&world).is_some()
    };
    assert!(world_with(Vec3::X * 2.9, false) && !world_with(Vec3::X * 3.1, false));
    assert!(world_with(Vec3::Y * 1.1, true) && !world_with(Vec3::Y * 1.3, true));
}
