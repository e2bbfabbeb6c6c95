//! Handles, and the calls on one entity or a batch of them.

use std::collections::HashSet;

use mass::prelude::*;
use mass::{Error, Status};

use crate::cast::*;
use crate::drops::{Counted, Drops};
use crate::failure::{assert_names, panic_text};

#[test]
fn a_handle_takes_eight_bytes_and_survives_a_trip_through_its_bits() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
    let entity = World::new().spawn(());
    assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    assert_eq!(Entity::from_bits(0), None);
}

#[test]
fn a_spawned_entity_has_its_bundle_and_nothing_else() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Red, team(2), Tally(3)));
    assert_eq!((world.len(), world.contains(entity)), (1, true));
    assert_eq!(world.get(entity), Some(&A(1)));
    assert_eq!(world.get(entity), Some(&team(2)));
    assert_eq!(world.get(entity), Some(&Tally(3)));
    assert!(world.has::<Red>(entity) && world.has::<A>(entity) && world.has::<Team>(entity));
    assert!(!world.has::<Blue>(entity) && !world.has::<B>(entity));
    assert_eq!(world.get_mut::<B>(entity), None);
}

#[test]
fn an_entity_without_fragments_lives_gains_and_loses_them() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..20_000).map(|_| ()));
    world.insert(entities[7], A(7)).unwrap();
    assert_eq!(all_a(&world), [7]);
    world.remove::<A>(entities[7]).unwrap();
    assert_eq!(world.query::<Entity>().count(), 20_000);
    assert_eq!(world.despawn_batch(&entities), 20_000);
    assert!(world.is_empty());
}

#[test]
fn bundles_nest_and_hold_sixteen_members() {
    #[derive(Fragment)]
    struct N<const I: u8>(u8);

    let mut world = World::new();
    #[rustfmt::skip]
    let entity = world.spawn((
        N::<0>(0), N::<1>(1), N::<2>(2), N::<3>(3), N::<4>(4), N::<5>(5), N::<6>(6), N::<7>(7),
        N::<8>(8), N::<9>(9), N::<10>(10), N::<11>(11), N::<12>(12), N::<13>(13), N::<14>(14),
        (A(15), ((), (Red, Name("inner".into())))),
    ));
    let query = world.query::<(&N<0>, (&N<14>, (&A, &Name)))>();
    let (first, (last, (a, name))) = query.get(entity).unwrap();
    assert_eq!((first.0, last.0, a.0, name.0.as_str()), (0, 14, 15, "inner"));
}

#[test]
fn insert_adds_what_is_absent_and_overwrites_what_is_present() {
    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn((A(1), drops.value()));
    world.insert(entity, (B(2), drops.value())).unwrap();
    assert_eq!((world.get(entity), world.get(entity)), (Some(&A(1)), Some(&B(2))));
    assert_eq!((world.get::<Counted>(entity).unwrap().id, drops.alive()), (1, 1));
}

#[test]
fn set_only_overwrites_and_insert_if_absent_only_adds() {
    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn(A(1));
    world.set(entity, (A(2), drops.value())).unwrap();
    assert_eq!((world.get(entity), world.has::<Counted>(entity)), (Some(&A(2)), false));
    world.insert_if_absent(entity, (A(3), drops.value())).unwrap();
    world.insert_if_absent(entity, drops.value()).unwrap();
    assert_eq!(world.get(entity), Some(&A(2)));
    assert_eq!((world.get::<Counted>(entity).unwrap().id, drops.alive()), (1, 1));
}

#[test]
fn remove_drops_what_is_present_and_skips_what_is_absent() {
    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn((A(1), Red, drops.value()));
    world.remove::<(Counted, B, Red, Team)>(entity).unwrap();
    assert_eq!((world.get(entity), world.has::<Red>(entity)), (Some(&A(1)), false));
    assert_eq!(drops.alive(), 0);
}

#[test]
fn swap_tags_does_nothing_when_the_first_tag_is_absent() {
    let mut world = World::new();
    let entities = [world.spawn(Red), world.spawn(()), world.spawn((Red, Blue))];
    entities.iter().for_each(|&entity| world.swap_tags::<Red, Blue>(entity).unwrap());
    let tags = entities.map(|entity| (world.has::<Red>(entity), world.has::<Blue>(entity)));
    assert_eq!(tags, [(false, true), (false, false), (false, true)]);
}

#[test]
fn every_call_on_a_dead_entity_fails_names_it_and_drops_its_payload() {
    let (mut world, drops) = (World::new(), Drops::default());
    let dead = world.spawn(A(1));
    world.despawn(dead).unwrap();
    for result in [world.despawn(dead), world.insert(dead, drops.value()), world.remove::<A>(dead)]
    {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::Dead { entity, .. } if entity == dead));
        assert_names(error, &[&dead.to_string()]);
    }
    assert!(!world.contains(dead) && !world.has::<A>(dead) && world.get_mut::<A>(dead).is_none());
    assert_eq!(drops.alive(), 0);
}

#[test]
fn a_handle_kept_across_reuse_of_its_slot_is_never_valid_again() {
    let (mut world, mut stale) = (World::new(), HashSet::new());
    for round in 0..300 {
        let entity = world.spawn(A(round));
        assert_eq!(entity.index(), 0);
        assert!(stale.iter().all(|&old| !world.contains(old) && world.get::<A>(old).is_none()));
        world.despawn(entity).unwrap();
        assert!(stale.insert(entity));
    }
}

#[test]
fn a_handle_from_another_context_is_refused() {
    let mut game = World::builder().context("Game", 1).build().unwrap();
    let mut menu = World::builder().context("Menu", 2).build().unwrap();
    let (own, foreign) = (game.spawn(A(1)), menu.spawn(A(2)));
    assert_eq!((own.index(), own.serial()), (foreign.index(), foreign.serial()));
    assert_eq!(game.get::<A>(foreign), None);
    assert!(matches!(game.despawn(foreign), Err(Error::ForeignEntity { .. })));
    assert!(game.contains(own));
}

#[test]
fn a_bundle_that_names_a_type_twice_is_refused_and_nothing_leaks() {
    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn(A(1));
    let twice = || (drops.value(), (B(0), drops.value()));

    assert_names(world.try_spawn(twice()).unwrap_err(), &["`Counted`", "twice"]);
    assert_names(world.try_spawn_batch([twice(), twice()]).unwrap_err(), &["`Counted`"]);
    assert_names(world.insert(entity, twice()).unwrap_err(), &["`Counted`"]);
    assert_names(world.insert_batch(&[entity], twice()).unwrap_err(), &["`Counted`"]);
    assert_names(world.remove::<(A, A)>(entity).unwrap_err(), &["`A`"]);
    assert_names(panic_text(|| world.spawn(twice())), &["`Counted`"]);
    assert_names(panic_text(|| world.spawn_batch([twice()])), &["`Counted`"]);
    assert_names(panic_text(|| world.spawn((Red, Red))), &["`Red`"]);

    assert_eq!((world.len(), world.get(entity), world.has::<B>(entity)), (1, Some(&A(1)), false));
    assert_eq!(drops.alive(), 0);
}

#[test]
fn spawn_batch_returns_the_handles_in_the_order_of_the_bundles() {
    let mut world = small_chunks();
    let plain = world.spawn_batch((0..500).map(A));
    let shared = world.spawn_batch((0..500).map(|i| (A(i), team(i % 7))));
    for entities in [plain, shared] {
        assert!(entities.iter().map(|&entity| world.get::<A>(entity).unwrap().0).eq(0..500));
    }
}

#[test]
fn a_size_hint_that_lies_spawns_exactly_what_is_yielded() {
    struct Liar<I>(I, usize);
    impl<I: Iterator> Iterator for Liar<I> {
        type Item = I::Item;
        fn next(&mut self) -> Option<I::Item> {
            self.0.next()
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    for (yielded, claimed) in [(300, 0), (300, 1), (300, 299), (3, 5000), (0, 9), (3, usize::MAX)] {
        let mut world = small_chunks();
        let plain = world.spawn_batch(Liar((0..yielded).map(A), claimed));
        let shared =
            world.spawn_batch(Liar((yielded..2 * yielded).map(|i| (A(i), team(0))), claimed));
        assert_eq!([plain.len(), shared.len(), world.len() / 2], [yielded as usize; 3]);
        assert!(all_a(&world).into_iter().eq(0..2 * yielded));
    }
}

#[test]
fn spawn_batch_stops_at_the_first_end_of_an_iterator_that_would_resume() {
    for end in 0..150 {
        let (mut world, mut next) = (small_chunks(), 0..);
        world.spawn_batch(std::iter::from_fn(|| next.next().filter(|&i| i != end).map(A)));
        assert_eq!(world.len(), end as usize);
    }
}

#[test]
fn a_batch_changes_each_live_entity_once_despite_repeats_and_dead_handles() {
    let (mut world, drops) = (World::new(), Drops::default());
    let e = world.spawn_batch((0..4).map(A));
    world.despawn(e[3]).unwrap();
    let batch = [e[1], e[3], e[0], e[1], e[1], e[3]];

    assert_eq!(world.insert_batch(&batch, drops.value()).unwrap(), 2);
    assert_eq!((world.query::<&Counted>().count(), drops.alive()), (2, 2));
    assert_eq!(world.tag_batch::<Red>(&batch).unwrap(), 2);
    assert_eq!(world.swap_tags_batch::<Red, Blue>(&batch).unwrap(), 2);
    assert_eq!(world.query::<()>().filtered::<With<Blue>>().count(), 2);
    assert_eq!(world.remove_batch::<Counted>(&batch).unwrap(), 2);
    assert_eq!(world.despawn_batch(&batch), 2);
    assert_eq!((all_a(&world), drops.alive()), (vec![2], 0));
}

#[test]
fn of_two_bundles_for_one_entity_in_a_batch_the_later_stays() {
    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn(());
    assert_eq!(world.insert_each([(entity, drops.value()), (entity, drops.value())]).unwrap(), 1);
    assert_eq!((world.get::<Counted>(entity).unwrap().id, drops.alive()), (1, 1));
}

#[test]
fn a_reserved_handle_is_told_apart_from_a_dead_one() {
    let mut world = World::new();
    let (reserved, released) = (world.reserve(), world.reserve());
    world.release(released).unwrap();
    assert_eq!((world.status(reserved), world.status(released)), (Status::Reserved, Status::Dead));
    assert!(matches!(world.insert(reserved, A(0)), Err(Error::Reserved { .. })));
    assert!(matches!(world.insert(released, A(0)), Err(Error::Dead { .. })));
    assert_eq!((world.len(), world.query::<Entity>().count()), (0, 0));

    world.build(reserved, A(1)).unwrap();
    assert_eq!((world.status(reserved), world.get(reserved)), (Status::Alive, Some(&A(1))));
    assert!(matches!(world.build(reserved, A(2)), Err(Error::NotReserved { .. })));
    assert!(matches!(world.build(released, A(2)), Err(Error::NotReserved { .. })));
}

#[test]
fn dropping_the_world_drops_every_value_once() {
    let (mut world, drops) = (small_chunks(), Drops::default());
    world.spawn_batch(
        (0..200).map(|i| (drops.value(), crate::drops::CountedShared(i % 3, drops.value()))),
    );
    assert_eq!(drops.alive(), 203);
    drop(world);
    assert_eq!(drops.alive(), 0);
}
