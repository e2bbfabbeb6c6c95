//! How entities lie in chunks: sizes, alignment, growth, moves and merges.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use mass::ArchetypeReport;
use mass::prelude::*;

use crate::cast::*;
use crate::drops::{Counted, Drops};
use crate::failure::assert_names;

fn report(world: &World, entity: Entity) -> ArchetypeReport {
    world.archetype_report(world.archetype_of(entity).unwrap()).unwrap()
}

fn numbered(i: u32) -> (A, Name) {
    (A(i), Name(i.to_string()))
}

/// The nth handle has `numbered(n)` if it is alive, by look-up and by iteration.
#[track_caller]
fn assert_intact(world: &World, entities: &[Entity]) {
    let mut living = 0;
    for (i, &entity) in (0..).zip(entities).filter(|(_, entity)| world.contains(**entity)) {
        let (a, name) = numbered(i);
        assert_eq!((world.get(entity), world.get(entity)), (Some(&a), Some(&name)));
        living += 1;
    }
    let query = world.query::<(Entity, &A)>();
    assert!(query.iter().all(|(entity, a)| entities[a.0 as usize] == entity));
    assert_eq!((query.count(), world.len()), (living, living));
}

fn rows_in_a_small_chunk() -> u32 {
    let mut world = small_chunks();
    let entity = world.spawn(numbered(0));
    report(&world, entity).entities_per_chunk as u32
}

#[test]
fn a_chunk_takes_at_most_128_kib_and_uses_nearly_all_of_it() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..20_000).map(|i| (A(i), B(i))));
    let report = report(&world, entities[0]);
    assert_eq!((report.chunk_bytes, report.chunks), (128 << 10, 3));
    let largest = world.query::<&[A]>().iter().map(<[A]>::len).max().unwrap();
    assert!((127 << 10..=128 << 10).contains(&(largest * 16)), "{largest} rows");
}

#[test]
fn every_column_starts_on_a_64_byte_boundary_in_every_size_class() {
    #[derive(Fragment)]
    struct Odd([u8; 3]);

    let mut world = World::new();
    for i in 0..10_000 {
        world.spawn((Odd([0; 3]), A(i)));
        for (odd, a) in world.query::<(&[Odd], &[A])>() {
            assert_eq!((odd.as_ptr().addr() % 64, a.as_ptr().addr() % 64), (0, 0));
        }
    }
}

#[test]
fn over_aligned_values_are_aligned_wherever_they_are_seen() {
    #[derive(Fragment, Clone)]
    #[repr(align(64))]
    struct Empty;
    #[derive(Fragment, Clone)]
    #[repr(align(4096))]
    struct Page(u32);
    #[derive(SharedFragment, Clone)]
    #[mass(key)]
    #[repr(align(4096))]
    struct SharedPage(u32);
    #[derive(ChunkFragment, Clone, Default)]
    #[repr(align(4096))]
    struct ChunkPage(u32);

    fn check<T>(value: &T) {
        assert_eq!(std::hint::black_box(std::ptr::from_ref(value).addr()) % align_of::<T>(), 0);
    }
    impl Drop for Empty {
        fn drop(&mut self) {
            check(self);
        }
    }
    impl Drop for Page {
        fn drop(&mut self) {
            check(self);
        }
    }

    let bundle = |i| (Name::default(), Empty, Page(i), SharedPage(i % 2), ChunkPage(0));
    let (mut world, mut commands) = (World::new(), Commands::new());
    let entities = world.spawn_batch((0..70).map(bundle));
    commands.spawn(bundle(70));
    commands.insert(entities[1], bundle(1));
    commands.insert(entities[2], Empty);
    commands.despawn(entities[0]);
    world.apply(&mut commands).unwrap();

    let query = world.query::<(Entity, &Empty, &Page, &SharedPage, &ChunkPage)>();
    for (entity, empty, page, shared, chunk) in &query {
        check(empty);
        check(page);
        check(shared);
        check(chunk);
        check(world.get::<Empty>(entity).unwrap());
        assert_eq!(page.0 % 2, shared.0);
    }
    assert_eq!(query.count(), 70);
}

#[test]
fn a_zero_sized_fragment_is_dropped_once_for_each_entity() {
    static ALIVE: AtomicIsize = AtomicIsize::new(0);
    #[derive(Fragment)]
    struct Ghost;
    impl Drop for Ghost {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }
    let ghost = || {
        ALIVE.fetch_add(1, Relaxed);
        Ghost
    };

    let (mut world, mut commands) = (small_chunks(), Commands::new());
    let entities = world.spawn_batch((0..300).map(|_| ghost()));
    commands.despawn_batch(&entities[..100]);
    commands.insert(entities[150], (ghost(), Red));
    commands.insert(entities[151], ghost());
    commands.remove::<Ghost>(entities[152]);
    world.apply(&mut commands).unwrap();
    assert_eq!(ALIVE.load(Relaxed), 199);
    drop(world);
    assert_eq!(ALIVE.load(Relaxed), 0);
}

#[test]
fn a_fragment_of_one_mebibyte_works_on_every_route() {
    #[derive(Fragment)]
    struct Huge([u8; 1 << 20]);

    let run = || {
        let mut world = World::new();
        let first = world.spawn(Huge([1; 1 << 20]));
        world.spawn_batch((2..4).map(|i| Huge([i; 1 << 20])));
        let mut commands = Commands::new();
        commands.spawn(Huge([4; 1 << 20]));
        commands.insert(first, A(0));
        world.apply(&mut commands).unwrap();
        world.insert(first, Huge([5; 1 << 20])).unwrap();
        let query = world.query::<&Huge>();
        query.iter().map(|huge| (huge.0[0], huge.0[(1 << 20) - 1])).collect::<Vec<_>>()
    };
    // A debug build copies a value at each call that passes it on.
    let thread = std::thread::Builder::new().stack_size(24 << 20).spawn(run).unwrap();
    let mut ends = thread.join().unwrap();
    ends.sort_unstable();
    assert_eq!(ends, [(2, 2), (3, 3), (4, 4), (5, 5)]);
}

#[test]
fn three_hundred_fragment_types_fit_in_one_world_and_on_one_entity() {
    #[derive(Fragment)]
    struct N<const TENS: u32, const ONES: u32>(u32);

    macro_rules! each {
        ($step:ident: $($tens:literal)*) => {$(
            $step!($tens: 0 1 2 3 4 5 6 7 8 9);
        )*};
        ($step:ident) => {
            each!($step: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29);
        };
    }
    let mut world = World::new();
    let entity = world.spawn(());
    macro_rules! insert {
        ($tens:literal: $($ones:literal)*) => {
            world.insert(entity, ($(N::<$tens, $ones>([$tens, $ones].iter().fold(0, |n, digit| n * 10 + digit)),)*)).unwrap()
        };
    }
    each!(insert);
    assert_eq!(report(&world, entity).composition.types().len(), 300);
    let query = world.query::<(&N<0, 0>, &N<6, 4>, &N<12, 8>, &N<25, 6>, &N<29, 9>)>();
    let (a, b, c, d, e) = query.get(entity).unwrap();
    assert_eq!([a.0, b.0, c.0, d.0, e.0], [0, 64, 128, 256, 299]);
}

#[test]
fn the_first_chunk_starts_small_and_keeps_its_values_as_it_grows() {
    let mut world = World::new();
    let mut entities = vec![world.spawn(numbered(0))];
    assert!(report(&world, entities[0]).wasted_bytes < 1024);
    entities.extend((1..5000).map(|i| world.spawn(numbered(i))));
    assert_eq!(report(&world, entities[0]).chunks, 2);
    assert_intact(&world, &entities);
}

#[test]
fn ten_thousand_shared_variants_do_not_take_a_full_chunk_each() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..10_000).map(|i| (A(i), Speed(i))));
    let report = report(&world, entities[0]);
    assert_eq!(report.variants, 10_000);
    assert!(report.wasted_bytes < 10_000 * 1024, "{report}");
}

#[test]
fn batches_that_end_around_a_chunk_boundary_fill_chunks_densely() {
    let full = rows_in_a_small_chunk();
    for first in [0, 1, full - 1, full, full + 1] {
        for second in [0, 1, full - 1, full, full + 1, 2 * full] {
            let mut world = small_chunks();
            let mut entities = world.spawn_batch((0..first).map(numbered));
            entities.extend(world.spawn_batch((first..first + second).map(numbered)));
            assert_intact(&world, &entities);
            let chunks = world.query::<&[A]>().iter().count() as u32;
            assert_eq!(chunks, (first + second).div_ceil(full));
        }
    }
}

#[test]
fn the_last_row_keeps_its_own_values_when_it_is_swapped_into_a_hole() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..5).map(numbered));
    world.despawn(entities[0]).unwrap();
    world.insert(entities[1], B(0)).unwrap();
    assert_intact(&world, &entities);
    assert_eq!(world.query::<&A>().iter().map(|a| a.0).collect::<Vec<_>>(), [4, 3, 2, 1]);
}

#[test]
fn any_subset_of_a_chunk_can_move_or_go_in_one_batch() {
    for mask in 0..256 {
        let mut world = World::new();
        let entities = world.spawn_batch((0..8).map(numbered));
        let pick = |mask: u32| (0..8).filter(move |i| mask >> i & 1 == 1).map(|i| entities[i]);
        let chosen: Vec<Entity> = pick(mask).collect();
        world.insert_batch(&chosen, B(0)).unwrap();
        assert_intact(&world, &entities);
        assert_eq!(world.query::<&B>().entities(), chosen);
        world.despawn_batch(&pick(mask * 37 % 256).collect::<Vec<_>>());
        assert_intact(&world, &entities);
    }
}

#[test]
fn a_batch_that_spills_over_the_target_chunk_gives_each_entity_its_own_value() {
    let count = 4 * rows_in_a_small_chunk();
    for (step, backwards) in [(1, false), (2, false), (3, false), (1, true), (2, true)] {
        let mut world = small_chunks();
        let entities = world.spawn_batch((0..count).map(numbered));
        let mut pairs: Vec<_> = entities.iter().copied().zip((0..).map(B)).step_by(step).collect();
        if backwards {
            pairs.reverse();
        }
        let moved = pairs.len();
        assert_eq!(world.insert_each(pairs).unwrap(), moved);
        assert_intact(&world, &entities);
        assert_eq!(world.query::<(&A, &B)>().iter().filter(|(a, b)| a.0 == b.0).count(), moved);
    }
}

#[test]
fn a_tag_change_on_whole_chunks_copies_nothing() {
    let mut world = small_chunks();
    let entities = world.spawn_batch((0..5 * rows_in_a_small_chunk()).map(numbered));
    let places = |world: &World| -> Vec<*const A> {
        entities.iter().map(|&entity| std::ptr::from_ref(world.get(entity).unwrap())).collect()
    };
    let before = places(&world);

    world.tag_batch::<Red>(&entities).unwrap();
    assert_eq!(places(&world), before);
    let mut commands = Commands::new();
    entities.iter().for_each(|&entity| commands.swap_tags::<Red, Blue>(entity));
    world.apply(&mut commands).unwrap();
    assert_eq!(places(&world), before);

    assert_eq!(world.query::<&A>().filtered::<(With<Blue>, Without<Red>)>().entities(), entities);
    assert_intact(&world, &entities);
}

#[test]
fn entities_keep_their_shared_values_when_their_whole_chunk_gains_a_tag() {
    let mut world = small_chunks();
    world.spawn_batch((0..400).map(|i| (A(i), team(i % 2), Speed(i % 3))));
    let all = world.query::<&A>().entities();
    world.tag_batch::<Red>(&all).unwrap();
    world.flush().unwrap();
    let tagged = world.query::<(&A, &Team, &Speed)>().filtered::<With<Red>>();
    assert_eq!(tagged.count(), 400);
    assert!(tagged.iter().all(|(a, team, speed)| (team.id, speed.0) == (a.0 % 2, a.0 % 3)));
}

#[test]
fn a_flush_merges_sparse_chunks_and_keeps_every_value() {
    let (mut world, drops, full) = (small_chunks(), Drops::default(), rows_in_a_small_chunk());
    let entities = world.spawn_batch((0..20 * full).map(|i| (numbered(i), drops.value())));
    let doomed: Vec<Entity> = entities.iter().copied().filter(|it| it.index() % 10 != 0).collect();
    world.despawn_batch(&doomed);
    let sparse = report(&world, entities[0]);
    world.flush().unwrap();
    let merged = report(&world, entities[0]);

    assert!(sparse.chunks >= 20, "{sparse}");
    assert_eq!(merged.chunks, merged.entities.div_ceil(merged.entities_per_chunk));
    assert_intact(&world, &entities);
    assert!(world.query::<(&A, &Counted)>().iter().all(|(a, it)| a.0 as usize == it.id));
    assert_eq!(drops.alive(), world.len());
}

#[test]
fn a_flush_shrinks_a_chunk_that_is_nearly_empty() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..3000).map(numbered));
    world.despawn_batch(&entities[3..]);
    world.flush().unwrap();
    assert!(report(&world, entities[0]).wasted_bytes < 4096);
    assert_intact(&world, &entities);
}

#[test]
fn chunks_stay_well_filled_through_ten_thousand_frames_of_random_tags() {
    let (mut world, mut commands) = (small_chunks(), Commands::new());
    let entities = world.spawn_batch((0..1000).map(numbered));
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for frame in 0..10_000 {
        // Now and then a run is long enough to take whole chunks along.
        let len = if frame % 50 == 0 { 200 } else { 3 };
        let run = &entities[below(entities.len() - len)..][..len];
        match below(4) {
            0 => commands.tag_batch::<Red>(run),
            1 => commands.tag_batch::<Blue>(run),
            2 => commands.remove_batch::<Red>(run),
            _ => commands.remove_batch::<Blue>(run),
        }
        world.apply(&mut commands).unwrap();
        if frame % 20 == 0 {
            for report in world.occupancy() {
                let needed = report.entities.div_ceil(report.entities_per_chunk);
                assert!(report.chunks * 2 <= needed * 3, "in frame {frame}: {report}");
            }
        }
    }
    assert_intact(&world, &entities);
}

#[test]
fn a_named_archetype_keeps_its_name_and_chunk_size_when_it_gains_a_shared_value() {
    let mut world = World::new();
    let birds = world.add_archetype("birds", &Composition::of::<A>(), Some(2048)).unwrap();
    let flock = world.spawn_in(birds, (0..500).map(A)).unwrap();
    world.insert_batch(&flock, team(1)).unwrap();
    let report = report(&world, flock[0]);
    assert_eq!((report.name.as_deref(), report.chunk_bytes), (Some("birds"), 2048));
    assert!(world.query::<(&[A], &Team)>().iter().all(|(a, _)| a.len() * 12 <= 2048));
}

#[test]
fn a_chunk_size_out_of_range_is_refused() {
    assert_names(World::builder().chunk_bytes(0).build().unwrap_err(), &["0 bytes"]);
    let added = World::new().add_archetype("vast", &Composition::new(), Some(usize::MAX));
    assert_names(added.unwrap_err(), &["out of range"]);
}

#[test]
fn the_largest_chunk_size_reaches_every_row() {
    let mut world = World::builder().chunk_bytes(16 << 20).build().unwrap();
    let entities = world.spawn_batch((0..66_000).map(A));
    assert!((65_000..66_000).all(|i| world.get(entities[i as usize]) == Some(&A(i))));
}

#[test]
fn a_chunk_fragment_is_one_value_for_each_chunk_and_starts_from_default() {
    let mut world = small_chunks();
    let archetype = world.add_archetype("tallied", &Composition::of::<Tally>(), None).unwrap();
    let entities = world.spawn_in(archetype, (0..200).map(A)).unwrap();
    world.get_mut::<Tally>(entities[0]).unwrap().0 = 9;
    assert_eq!(world.get(entities[1]), Some(&Tally(9)));
    assert_eq!(world.get(entities[199]), Some(&Tally(0)));
}

#[test]
fn a_chunk_fragment_outlasts_growth_and_a_tag_change_of_its_chunk() {
    let mut world = World::new();
    let first = world.spawn((A(0), Tally(7)));
    (1..500).for_each(|i| _ = world.spawn((A(i), Tally::default())));
    let all = world.query::<&A>().entities();
    world.tag_batch::<Red>(&all).unwrap();
    assert_eq!(world.get(first), Some(&Tally(7)));
}

#[test]
fn a_chunk_fragment_is_dropped_with_its_chunk() {
    #[derive(ChunkFragment, Default)]
    struct Cache(Option<Counted>);

    let (mut world, drops) = (small_chunks(), Drops::default());
    let entities = world.spawn_batch((0..600).map(|i| (A(i), Cache(Some(drops.value())))));
    assert_eq!(drops.alive(), report(&world, entities[0]).chunks);
    let doomed: Vec<Entity> = entities.iter().copied().filter(|it| it.index() % 20 != 0).collect();
    world.despawn_batch(&doomed);
    world.flush().unwrap();
    assert_eq!(drops.alive(), 1);
    world.remove_batch::<Cache>(&entities).unwrap();
    assert_eq!(drops.alive(), 0);
}
