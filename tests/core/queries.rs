//! Matching, reading and writing through queries that stand alone.

use mass::Error;
use mass::prelude::*;

use crate::cast::*;
use crate::failure::{assert_names, panic_text};
use crate::rendezvous::Rendezvous;

/// Eight entities. In each one's `A`, bit 0 says that it has `B`, bit 1 `Red` and bit 2 `Team`.
fn every_combination() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..8).map(A));
    let with = |bit: u32| entities.iter().copied().filter(move |it| it.index() >> bit & 1 == 1);
    world.insert_each(with(0).map(|it| (it, B(10 * it.index())))).unwrap();
    world.insert_each(with(1).map(|it| (it, Red))).unwrap();
    world.insert_each(with(2).map(|it| (it, team(1)))).unwrap();
    (world, entities)
}

fn passing<F: mass::Filter>() -> Vec<u32> {
    let world = every_combination().0;
    let mut found: Vec<u32> = world.query::<&A>().filtered::<F>().iter().map(|a| a.0).collect();
    found.sort_unstable();
    found
}

#[test]
fn with_requires_fragments_tags_and_shared_fragments() {
    assert_eq!(passing::<With<B>>(), [1, 3, 5, 7]);
    assert_eq!(passing::<With<Red>>(), [2, 3, 6, 7]);
    assert_eq!(passing::<With<Team>>(), [4, 5, 6, 7]);
    assert_eq!(passing::<With<(B, Team)>>(), [5, 7]);
}

#[test]
fn without_excludes_fragments_tags_and_shared_fragments() {
    assert_eq!(passing::<Without<B>>(), [0, 2, 4, 6]);
    assert_eq!(passing::<Without<Red>>(), [0, 1, 4, 5]);
    assert_eq!(passing::<Without<Team>>(), [0, 1, 2, 3]);
    assert_eq!(passing::<Without<(B, Team)>>(), [0, 2]);
}

#[test]
fn any_of_needs_one_type_from_each_of_its_lists() {
    assert_eq!(passing::<AnyOf<(B, Red, Team)>>(), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(passing::<(AnyOf<(B, Red)>, AnyOf<(Red, Team)>)>(), [2, 3, 5, 6, 7]);
    assert_eq!(passing::<(AnyOf<(B, Red)>, Without<Red>)>(), [1, 5]);
}

#[test]
fn a_type_that_the_world_has_never_seen_counts_as_absent() {
    assert!(passing::<With<Blue>>().is_empty());
    assert_eq!(passing::<Without<Blue>>().len(), 8);
    assert_eq!(passing::<AnyOf<(Blue, Red)>>(), [2, 3, 6, 7]);
}

#[test]
fn filters_in_a_tuple_or_a_chain_must_all_hold() {
    assert_eq!(passing::<(With<B>, (Without<Red>, With<Team>))>(), [5]);
    let (world, entities) = every_combination();
    let chained = world.query::<&B>().filtered::<Without<Red>>().filtered::<With<Team>>();
    assert_eq!(chained.entities(), [entities[5]]);
}

#[test]
fn option_and_has_match_everything_and_tell_what_is_there() {
    let world = every_combination().0;
    let query = world.query::<(&A, Option<&B>, Has<Red>, Option<&Team>, Has<Team>, Has<B>)>();
    assert_eq!(query.count(), 8);
    for (a, b, red, team, has_team, has_b) in &query {
        assert_eq!(b.copied(), (a.0 & 1 != 0).then_some(B(10 * a.0)));
        assert_eq!((has_b.get(), red.get()), (a.0 & 1 != 0, a.0 & 2 != 0));
        assert_eq!((team.is_some(), has_team.get()), (a.0 & 4 != 0, a.0 & 4 != 0));
    }
}

#[test]
fn get_finds_only_living_entities_that_match() {
    let (mut world, e) = every_combination();
    world.despawn(e[5]).unwrap();
    let mut query = world.query_mut::<&mut B>().filtered::<Without<Red>>();
    query.get_mut(e[1]).unwrap().0 += 1;
    assert_eq!([1, 0, 3, 5].map(|i| query.get(e[i]).copied()), [Some(B(11)), None, None, None]);
    assert_eq!([1, 0, 3, 5].map(|i| query.get_mut(e[i]).is_some()), [true, false, false, false]);
}

#[test]
fn every_way_of_writing_reaches_each_match_once() {
    let mut world = small_chunks();
    world.spawn_batch((0..500).map(|_| A(0)));
    world.spawn_batch((0..300).map(|i| (A(0), B(0), team(i % 4))));
    world.query_mut::<&mut A>().iter_mut().for_each(|a| a.0 += 1);
    for a in world.query_mut::<&mut A>() {
        a.0 += 10;
    }
    world.query_mut::<&mut A>().for_each(|a| a.0 += 100);
    world.query_mut::<&mut A>().par_for_each(|a| a.0 += 1000);
    world.query_mut::<&mut [A]>().iter_mut().flatten().for_each(|a| a.0 += 10_000);
    world.query_mut::<&mut [A]>().par_for_each(|all| all.iter_mut().for_each(|a| a.0 += 100_000));
    world.query_mut::<Option<&mut B>>().iter_mut().flatten().for_each(|b| b.0 += 1);
    assert_eq!(all_a(&world), [111_111; 800]);
    assert_eq!(world.query::<&B>().iter().filter(|b| b.0 == 1).count(), 300);
}

#[test]
fn an_iterator_that_was_started_folds_and_counts_only_the_rest() {
    let mut world = small_chunks();
    world.spawn_batch((0..200).map(A));
    let query = world.query::<&A>();
    for taken in 0..=200 {
        let rest = || {
            let mut items = query.iter();
            (0..taken).for_each(|_| _ = items.next());
            items
        };
        assert_eq!(rest().count(), 200 - taken as usize);
        assert!(rest().size_hint().0 <= 200 - taken as usize);
        assert_eq!(rest().map(|a| a.0).sum::<u32>(), (taken..200).sum::<u32>());
    }
}

#[test]
fn the_slices_of_a_chunk_line_up_and_count_still_counts_entities() {
    let mut world = small_chunks();
    let entities = world.spawn_batch((0..300).map(A));
    world.insert_each((0..100).map(|i| (entities[i as usize], B(i)))).unwrap();
    let query = world.query::<(&[Entity], &[A], Option<&[B]>)>();
    assert_eq!(query.count(), 300);
    for (handles, a, b) in &query {
        assert!(handles.iter().eq(a.iter().map(|a| &entities[a.0 as usize])));
        assert_eq!(b.is_some(), a[0].0 < 100);
        assert!(b.is_none_or(|b| b.iter().map(|b| b.0).eq(a.iter().map(|a| a.0))));
    }
}

#[test]
fn for_each_lends_shared_and_chunk_fragments_to_each_entity_in_turn() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..9).map(|i| (A(i), team(i % 2), Tally(0))));
    world.query_mut::<(&A, &mut Team, &mut Tally)>().for_each(|(a, team, tally)| {
        team.score += a.0;
        tally.0 += 1;
    });
    let seen = |entity| world.query::<(&Team, &Tally)>().get(entity).map(|it| (it.0.score, it.1.0));
    assert_eq!([seen(entities[0]), seen(entities[1])], [Some((20, 5)), Some((16, 4))]);
}

#[test]
fn a_query_sees_archetypes_and_chunks_that_came_after_its_last_use() {
    let mut world = World::new();
    assert!(all_a(&world).is_empty());
    let first = world.spawn(A(0));
    assert_eq!(all_a(&world), [0]);
    world.spawn((A(1), Red, team(1)));
    world.spawn_batch((2..100).map(A));
    world.remove::<A>(first).unwrap();
    assert!(all_a(&world).into_iter().eq(1..100));
}

#[test]
fn a_query_that_aliases_is_refused_naming_the_type() {
    let mut world = World::new();
    world.spawn((A(0), team(0)));
    assert_names(world.try_query_mut::<(&mut A, &A)>().unwrap_err(), &["`A`"]);
    assert_names(world.try_query_mut::<(&mut A, (Option<&mut A>,))>().unwrap_err(), &["`A`"]);
    assert_names(world.try_query_mut::<(&mut Team, &Team)>().unwrap_err(), &["`Team`"]);
    assert_names(panic_text(|| world.query_mut::<(&mut [A], &[A])>().count()), &["`A`"]);
    assert_eq!(world.query::<(&A, &A)>().count(), 1);
}

#[test]
fn a_query_that_mixes_grains_or_contradicts_itself_is_refused() {
    let world = World::new();
    assert_names(world.try_query::<(&A, &[B])>().unwrap_err(), &["slice"]);
    assert_names(panic_text(|| world.query::<&A>().filtered::<Without<A>>().count()), &["`A`"]);
}

#[test]
fn several_entities_can_be_written_at_once_but_not_one_twice() {
    let (mut world, e) = every_combination();
    let mut query = world.query_mut::<&mut B>();
    let [first, second] = query.get_many_mut([e[1], e[3]]).unwrap();
    std::mem::swap(first, second);
    assert!(matches!(query.get_many_mut([e[1], e[1]]), Err(Error::SameEntity { .. })));
    assert!(matches!(query.get_many_mut([e[1], e[0]]), Err(Error::NoMatch { .. })));
    assert_eq!(world.get(e[1]), Some(&B(30)));
}

#[test]
fn threads_can_query_one_shared_world_at_once() {
    let mut world = small_chunks();
    world.spawn_batch((0..1000).map(A));
    let rendezvous = Rendezvous::default();
    let sum = || {
        let query = world.query::<&A>();
        rendezvous.meet();
        query.iter().map(|a| a.0).sum::<u32>()
    };
    let sums =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(sum)).map(|it| it.join().unwrap()));
    assert_eq!(sums, [499_500; 4]);
}

#[test]
fn a_parallel_loop_outside_a_processor_uses_the_threads_of_the_simulation() {
    let mut sim = Simulation::builder().threads(2).build().unwrap();
    sim.world_mut().spawn_batch((0..1000).map(A));
    let rendezvous = Rendezvous::default();
    sim.world_mut().query_mut::<&mut A>().par_for_each(|_| rendezvous.meet());
    assert_eq!(rendezvous.threads(), 2);
}

#[test]
fn what_a_query_keeps_for_one_world_is_refused_on_another() {
    let (mut first, mut second) = (World::new(), World::new());
    let (entity, handle, mut cursor) =
        (first.spawn(A(0)), first.share(team(1)), ChangeCursor::new());
    second.spawn((A(0), team(1)));
    assert_eq!(first.query::<&A>().since(&mut cursor).count(), 1);

    assert_names(
        panic_text(|| second.query::<&A>().since(&mut cursor).count()),
        &["another world"],
    );
    assert_names(panic_text(|| second.query::<&A>().sharing(&handle).count()), &["another world"]);
    let spawned = second.spawn_in(first.archetype_of(entity).unwrap(), [A(1)]);
    assert!(matches!(spawned, Err(Error::WrongWorld { .. })));
}

#[test]
fn a_query_cannot_reach_another_type_through_subtyping() {
    #[derive(Fragment)]
    struct Callback<F>(F);
    type Any = Callback<for<'a> fn(&'a u8)>;
    type Static = Callback<fn(&'static u8)>;

    #[processor(manual)]
    fn alias(declared: Query<&Any>, _written: Query<&mut Static>) {
        let coerced: Query<&Static> = declared;
        coerced.filtered::<()>();
    }
    let mut world = World::new();
    let text = crate::failure::panic_text(|| world.run::<alias>(1.0));
    assert_eq!(text, "the query has changed its type");
}

#[test]
fn a_query_whose_type_was_changed_by_subtyping_lends_nothing() {
    #[derive(Fragment)]
    struct Callback<F>(F);
    type Any = Callback<for<'a> fn(&'a u8)>;
    type Static = Callback<fn(&'static u8)>;

    let mut world = World::new();
    let callback: Any = Callback(|_| ());
    let entity = world.spawn(callback);
    let coerced: Query<(Entity, &Static)> = world.query::<(Entity, &Any)>();
    for text in [
        crate::failure::panic_text(|| coerced.get(entity).is_some()),
        crate::failure::panic_text(|| coerced.iter().count()),
    ] {
        assert_eq!(text, "the query has changed its type");
    }
}
