//! The spatial hash, against a search through everything.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{Nearby, SpatialHash};

use crate::walkers::*;

fn sorted(found: impl Iterator<Item = Nearby>) -> Vec<Entity> {
    let mut entities: Vec<_> = found.map(|it| it.entity).collect();
    entities.sort();
    entities
}

#[test]
fn every_query_finds_what_a_full_search_does() {
    let (mut random, mut hash, mut found) = (Random::new(1), SpatialHash::default(), Vec::new());
    let entities = World::new().spawn_batch((0..300).map(|_| ()));
    for size in
        [vec2(0.0, 0.0), vec2(20.0, 20.0), vec2(9000.0, 3.0), vec2(150.0, 200.0), Vec2::splat(1e12)]
    {
        // Whole numbers, so that there are ties and points on borders.
        let mut place = || (vec2(random.range(-1.0..1.0), random.range(-1.0..1.0)) * size).round();
        let all: Vec<_> = entities.iter().map(|&entity| (entity, place())).collect();
        hash.fill(all.iter().copied());
        for range in [0.0, 1.0, 5.0, 60.0, 5000.0, f32::INFINITY].repeat(5) {
            let centre = place();
            let matching = |rule: &dyn Fn(Vec2) -> bool| -> Vec<_> {
                all.iter().filter(|it| rule(it.1)).map(|it| it.0).collect()
            };
            let (min, max) = (centre - range, centre + range / 2.0);
            let boxed = matching(&|it| it.cmpge(min).all() && it.cmple(max).all());
            assert_eq!(sorted(hash.in_box(min, max)), boxed);
            let mut near = matching(&|it| it.distance_squared(centre) <= range * range);
            assert_eq!(sorted(hash.in_radius(centre, range)), near);

            let index = |entity: Entity| entities.binary_search(&entity).unwrap();
            let enemy = |entity| index(entity) % 3 == 0;
            let distance = |entity| all[index(entity)].1.distance_squared(centre);
            near.retain(|&it| enemy(it));
            near.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            assert_eq!(
                hash.nearest(centre, range, enemy).map(|it| it.entity),
                near.first().copied()
            );
            for count in [0, 7, usize::MAX] {
                hash.nearest_k(centre, range, count, enemy, &mut found);
                assert!(found.iter().map(|it| it.entity).eq(near.iter().copied().take(count)));
            }
        }
    }
}

#[test]
fn empty_hashes_and_senseless_queries_find_nothing() {
    let mut hash = SpatialHash::default();
    assert_eq!(hash.nearest(Vec2::ZERO, f32::INFINITY, |_| true), None);
    let entity = World::new().spawn(());
    hash.fill([(entity, Vec2::ZERO), (entity, Vec2::NAN)]);
    assert_eq!(hash.len(), 1);
    assert_eq!(hash.in_box(Vec2::ONE, -Vec2::ONE).count(), 0);
    for (centre, range) in [(Vec2::NAN, 1.0), (Vec2::ZERO, -1.0), (Vec2::ZERO, f32::NAN)] {
        assert_eq!(hash.in_radius(centre, range).count(), 0);
        assert_eq!(hash.nearest(centre, range, |_| true), None);
    }
}

#[test]
fn the_subsystem_follows_the_entities_with_the_trait() {
    let mut sim = street();
    let person = send(&mut sim, "person", Vec2::ZERO, vec2(6.0, 0.0));
    put(&mut sim, "walker", vec2(6.0, 0.0));
    let near_goal = |sim: &Simulation| {
        sorted(sim.world().subsystem::<SpatialHash>().unwrap().in_radius(vec2(6.0, 0.0), 1.0))
    };
    let seen = watch(&mut sim, 6.0, near_goal);
    assert!(seen[0].is_empty() && seen[179] == [person]);
    sim.world_mut().despawn(person).unwrap();
    sim.tick(DT).unwrap();
    assert!(near_goal(&sim).is_empty());
}
