//! Interning, editing and freeing shared values.

use std::collections::HashMap;

use mass::prelude::*;
use mass::{Error, KeyWriter};

use crate::cast::*;
use crate::drops::{CountedShared, Drops};

/// How many distinct values a world makes of these.
fn distinct<T: SharedFragment + Bundle>(values: impl IntoIterator<Item = T>) -> usize {
    let mut world = World::new();
    world.spawn_batch(values);
    world.shared_values::<T>().len()
}

#[test]
fn equal_keys_are_one_value_across_archetypes() {
    let mut world = World::new();
    let entities = [world.spawn(team(1)), world.spawn((team(1), A(0))), world.spawn(team(2))];
    world.get_mut::<Team>(entities[0]).unwrap().score = 5;
    assert_eq!(entities.map(|entity| world.get::<Team>(entity).unwrap().score), [5, 5, 0]);
}

#[test]
fn the_first_value_interned_keeps_its_skipped_fields_and_later_ones_are_dropped() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.spawn(CountedShared(1, drops.value()));
    let later = world.spawn(CountedShared(1, drops.value()));
    assert_eq!((world.get::<CountedShared>(later).unwrap().1.id, drops.alive()), (0, 1));
}

#[test]
fn both_zeros_are_one_key_and_so_are_all_nans() {
    #[derive(SharedFragment)]
    #[mass(key)]
    struct Floats(f32, f64);

    assert_eq!(distinct([Floats(0.0, -0.0), Floats(-0.0, 0.0)]), 1);
    let other_nan = f32::from_bits(0x7fc0_1234);
    assert_eq!(distinct([Floats(f32::NAN, f64::NAN), Floats(other_nan, -f64::NAN)]), 1);
    assert_eq!(distinct([0.0, f32::NAN, f32::INFINITY, 1e-45].map(|x| Floats(x, 0.0))), 4);
}

#[test]
fn keys_that_differ_only_in_where_a_field_ends_stay_apart() {
    #[derive(SharedFragment)]
    #[mass(key)]
    struct Words(String, Vec<String>);

    let words = |first: &str, rest: &[&str]| {
        Words(first.into(), rest.iter().map(ToString::to_string).collect())
    };
    let keys = [words("ab", &[]), words("a", &["b"]), words("", &["a", "b"]), words("", &["ab"])];
    assert_eq!(distinct(keys), 4);
}

#[test]
fn enums_and_derived_structs_are_keys() {
    #[derive(SharedKey)]
    struct Size(u8, #[mass(skip)] u8);
    #[derive(SharedFragment)]
    #[mass(key)]
    enum Shape {
        Point,
        Nothing,
        Ball(Size),
        Cube(Size),
    }

    let mut shapes = vec![Shape::Point, Shape::Nothing, Shape::Cube(Size(1, 0))];
    shapes.extend([Size(1, 0), Size(2, 0), Size(2, 9)].map(Shape::Ball));
    assert!(matches!(shapes[5], Shape::Ball(Size(_, 9))));
    assert_eq!(distinct(shapes), 5);
}

#[test]
fn a_hash_map_is_the_same_key_in_any_order() {
    #[derive(SharedFragment)]
    #[mass(key)]
    struct Prices(HashMap<u32, u32>);

    let prices = |items: Vec<u32>| Prices(items.into_iter().map(|i| (i, i * i)).collect());
    assert_eq!(distinct([prices((0..50).collect()), prices((0..50).rev().collect())]), 1);
    assert_eq!(distinct([prices((0..50).collect()), prices((1..51).collect())]), 2);
}

#[test]
fn a_foreign_type_is_a_key_through_a_function() {
    fn by_sign(order: &std::cmp::Ordering, key: &mut KeyWriter) {
        (*order as i8).write_key(key);
    }
    #[derive(SharedFragment)]
    struct Lean(#[mass(key, with = by_sign)] std::cmp::Ordering);

    assert_eq!(distinct([0, 1, 5, 9].map(|i| Lean(i.cmp(&5)))), 3);
}

#[test]
fn two_types_with_equal_key_bytes_stay_apart() {
    let mut world = World::new();
    let entity = world.spawn((Team { id: 4, score: 9 }, Speed(4)));
    assert_eq!((world.get::<Team>(entity).unwrap().score, world.get(entity)), (9, Some(&Speed(4))));
}

#[test]
fn a_value_keeps_the_identity_that_it_was_interned_with() {
    let mut world = World::new();
    let first = world.spawn(team(1));
    world.get_mut::<Team>(first).unwrap().id = 2;
    let (old_key, new_key) = (world.spawn(team(1)), world.spawn(team(2)));
    assert_eq!(world.shared_of::<Team>(old_key), world.shared_of(first));
    assert_ne!(world.shared_of::<Team>(new_key), world.shared_of(first));
}

#[test]
fn inserting_a_shared_value_switches_only_that_entity_and_that_type() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..3).map(|i| (A(i), team(1), Speed(8))));
    world.insert(entities[1], team(2)).unwrap();
    world.remove::<Team>(entities[2]).unwrap();
    let query = world.query::<(&A, Option<&Team>, &Speed)>();
    let seen = entities.iter().map(|&entity| query.get(entity).unwrap());
    let seen: Vec<_> = seen.map(|(a, team, speed)| (a.0, team.map(|it| it.id), speed.0)).collect();
    assert_eq!(seen, [(0, Some(1), 8), (1, Some(2), 8), (2, None, 8)]);
}

#[test]
fn a_value_is_dropped_by_the_first_flush_after_its_last_entity_goes() {
    let ways: [fn(&mut World, Entity, &Drops); 3] = [
        |world, entity, _| world.despawn(entity).unwrap(),
        |world, entity, _| world.remove::<CountedShared>(entity).unwrap(),
        |world, entity, drops| world.insert(entity, CountedShared(2, drops.value())).unwrap(),
    ];
    for leave in ways {
        let (mut world, drops, others) = (World::new(), Drops::default(), Drops::default());
        let first = world.spawn(CountedShared(1, drops.value()));
        let last = world.spawn((CountedShared(1, drops.value()), Red));
        leave(&mut world, first, &others);
        world.flush().unwrap();
        assert_eq!(drops.alive(), 1);
        leave(&mut world, last, &others);
        world.flush().unwrap();
        assert_eq!(drops.alive(), 0);
    }
}

#[test]
fn a_tick_frees_the_value_whose_last_entity_a_command_destroys() {
    #[processor]
    fn cull(entity: Entity, commands: &mut Commands) {
        commands.despawn(entity);
    }

    let drops = Drops::default();
    let mut sim = Simulation::builder().add::<cull>().build().unwrap();
    sim.world_mut().spawn(CountedShared(1, drops.value()));
    sim.tick(1.0).unwrap();
    assert_eq!(drops.alive(), 0);
}

#[test]
fn a_key_that_was_freed_starts_afresh() {
    let mut world = World::new();
    let first = world.spawn(Team { id: 1, score: 9 });
    world.despawn(first).unwrap();
    world.flush().unwrap();
    let (other, again) = (world.spawn(Speed(3)), world.spawn(team(1)));
    assert_eq!((world.get(other), world.get(again)), (Some(&Speed(3)), Some(&team(1))));
}

#[test]
fn a_handle_keeps_its_value_alive_without_any_entity() {
    let (mut world, drops) = (World::new(), Drops::default());
    let handle = world.share(CountedShared(1, drops.value()));
    let entity = world.spawn(handle.clone());
    assert_eq!(world.members(&handle).unwrap(), [entity]);
    world.despawn(entity).unwrap();
    world.flush().unwrap();
    assert_eq!((world.shared(&handle).unwrap().0, drops.alive()), (1, 1));
    drop(handle);
    world.flush().unwrap();
    assert_eq!(drops.alive(), 0);
}

#[test]
fn a_handle_from_another_world_is_refused_and_nothing_changes() {
    let (mut world, mut other) = (World::new(), World::new());
    let (own, foreign) = (world.share(team(1)), other.share(team(1)));
    let entity = world.spawn(A(0));
    assert!(matches!(world.shared(&foreign), Err(Error::ForeignShared { .. })));
    assert!(matches!(
        world.insert(entity, (B(0), foreign.clone())),
        Err(Error::ForeignShared { .. })
    ));
    assert!(matches!(world.try_spawn_batch([own, foreign]), Err(Error::ForeignShared { .. })));
    assert_eq!((world.len(), world.has::<B>(entity)), (1, false));
}
