//! Spawning and destroying, directly and through commands.

use std::sync::Arc;

use mass::prelude::*;

use crate::counter::in_steady_state;

const COUNT: u32 = 1_000;

#[derive(Fragment)]
struct Position([u32; 3]);
#[derive(Fragment)]
struct Texture(Arc<()>);
#[derive(Tag)]
struct Bullet;

/// Its chunks are small, so that each round fills and empties many.
fn world() -> World {
    World::builder().chunk_bytes(4096).build().unwrap()
}

fn one_by_one<B: Bundle>(mut world: World, bundle: impl Fn(u32) -> B) -> usize {
    let mut all = Vec::new();
    in_steady_state(|| {
        all.extend((0..COUNT).map(|nth| world.spawn(bundle(nth))));
        assert_eq!(world.len(), COUNT as usize);
        all.drain(..).for_each(|entity| world.despawn(entity).unwrap());
        world.flush().unwrap();
    })
}

#[test]
fn spawning_and_destroying_one_by_one_allocates_nothing() {
    let texture = Arc::new(());
    let bullet = |nth| (Position([nth; 3]), Texture(Arc::clone(&texture)), Bullet);
    assert_eq!(one_by_one(world(), bullet), 0);
    assert_eq!(one_by_one(World::new(), bullet), 0);
}

#[test]
fn spawning_with_shared_values_that_are_held_allocates_nothing() {
    #[derive(SharedFragment)]
    #[mass(key)]
    struct Calibre(u32);
    let mut world = world();
    let calibres = [0, 1, 2].map(|nth| world.share(Calibre(nth)));
    let by_handle = |nth| (Position([nth; 3]), calibres[nth as usize % 3].clone());
    assert_eq!(one_by_one(world, by_handle), 0);

    let mut world = self::world();
    let _held = [0, 1, 2].map(|nth| world.share(Calibre(nth)));
    assert_eq!(one_by_one(world, |nth| (Position([nth; 3]), Calibre(nth % 3))), 0);
}

#[test]
fn spawning_and_destroying_in_batches_allocates_nothing() {
    let (mut world, mut all) = (world(), Vec::new());
    let count = in_steady_state(|| {
        world.extend((0..COUNT).map(|nth| (Position([nth; 3]), Bullet))).unwrap();
        all.clear();
        all.extend(world.query::<Entity>().iter());
        assert_eq!(world.despawn_batch(&all), COUNT as usize);
        world.flush().unwrap();
    });
    assert_eq!(count, 0);
}

#[test]
fn spawning_and_destroying_through_commands_allocates_nothing() {
    let (mut world, mut commands, texture) = (world(), Commands::new(), Arc::new(()));
    let count = in_steady_state(|| {
        world.query::<Entity>().iter().for_each(|entity| commands.despawn(entity));
        commands.spawn_batch((0..COUNT).map(|nth| Position([nth; 3])));
        (0..COUNT).for_each(|_| commands.build(world.reserve(), Texture(Arc::clone(&texture))));
        world.apply(&mut commands).unwrap();
        assert_eq!(world.len(), 2 * COUNT as usize);
    });
    assert_eq!(count, 0);
}

#[test]
fn linking_and_a_cascading_destroy_allocate_nothing() {
    let mut world = world();
    let count = in_steady_state(|| {
        let parent = world.spawn(Bullet);
        for nth in 0..COUNT {
            let child = world.spawn(Position([nth; 3]));
            world.set_parent(child, parent).unwrap();
        }
        world.despawn(parent).unwrap();
        assert!(world.is_empty());
    });
    assert_eq!(count, 0);
}

#[test]
fn spawning_and_destroying_with_a_primary_key_allocates_nothing() {
    #[derive(Fragment)]
    struct Serial {
        #[mass(primary_index)]
        number: u32,
    }
    assert_eq!(one_by_one(world(), |number| Serial { number }), 0);
}

#[test]
fn spawning_and_destroying_with_an_indexed_field_allocates_nothing() {
    #[derive(Fragment)]
    struct Side {
        #[mass(index)]
        number: u32,
    }
    assert_eq!(one_by_one(world(), |nth| Side { number: nth % 4 }), 0);
}

#[test]
fn spawning_and_destroying_a_large_crowd_allocates_nothing() {
    let (mut world, mut all) = (World::new(), Vec::new());
    let mut round = || {
        world.extend((0..100_000).map(|nth| Position([nth; 3]))).unwrap();
        all.clear();
        world.query::<&[Entity]>().iter().for_each(|chunk| all.extend_from_slice(chunk));
        assert_eq!(world.despawn_batch(&all), 100_000);
        world.flush().unwrap();
    };
    (0..2).for_each(|_| round());
    assert_eq!(crate::counter::Counter::start().during(round), 0);
}
