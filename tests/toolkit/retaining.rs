use mass::Error;
use mass::prelude::*;

fn is_reused(world: &mut World, entity: Entity) -> bool {
    world.flush().unwrap();
    world.spawn_batch([(); 5]).iter().any(|new| new.index() == entity.index())
}

#[test]
fn a_slot_is_not_reused_until_its_last_guard_goes() {
    let mut world = World::new();
    let entity = world.spawn(());
    let (first, second) = (world.retain(entity, "a").unwrap(), world.retain(entity, "b").unwrap());
    world.despawn(entity).unwrap();
    assert!(!world.contains(entity) && !is_reused(&mut world, entity));
    drop(first);
    assert!(world.retain_count(entity) == 1 && !is_reused(&mut world, entity));
    std::thread::spawn(|| drop(second)).join().unwrap();
    assert!(is_reused(&mut world, entity) && !world.contains(entity));
}

#[test]
fn a_guard_that_is_taken_again_before_a_flush_still_holds() {
    let mut world = World::new();
    let entity = world.spawn(());
    drop(world.retain(entity, "first").unwrap());
    let again = world.retain(entity, "again").unwrap();
    world.despawn(entity).unwrap();
    assert!(!is_reused(&mut world, entity));
    assert_eq!(again.entity(), entity);
}

#[test]
fn a_slot_that_was_let_go_twice_is_reused_once() {
    let mut world = World::new();
    let entity = world.spawn(());
    (0..2).for_each(|_| drop(world.retain(entity, "brief").unwrap()));
    world.despawn(entity).unwrap();
    world.flush().unwrap();
    assert_eq!([(); 2].map(|()| world.spawn(()).index()), [0, 1]);
}

#[test]
fn only_a_living_entity_can_be_retained() {
    let mut world = World::new();
    let entity = world.spawn(());
    world.despawn(entity).unwrap();
    assert!(matches!(world.retain(entity, "late"), Err(Error::Dead { .. })));
}

#[test]
fn leaks_are_counted_and_in_the_recording_mode_name_their_owners() {
    for (record, owners) in [(false, vec![]), (true, vec!["radar", "camera"])] {
        let mut world = World::builder().record_owners(record).build().unwrap();
        let (dead, living) = (world.spawn(()), world.spawn(()));
        let mut guards =
            Vec::from(["radar", "sound", "camera"].map(|it| world.retain(dead, it).unwrap()));
        guards[1] = world.retain(living, "sound").unwrap();
        world.despawn(dead).unwrap();
        let leaks = world.leaks().into_iter().map(|leak| (leak.entity, leak.count, leak.owners));
        assert_eq!(Vec::from_iter(leaks), [(dead, 2, owners)]);
        drop(guards);
        assert_eq!(world.leaks(), []);
    }
}

#[test]
fn the_order_of_dropping_guards_does_not_decide_the_next_handles() {
    let next_handles = |reversed| {
        let mut world = World::new();
        let all = world.spawn_batch([(); 4]);
        let mut guards = Vec::from_iter(all.iter().map(|&it| world.retain(it, "test").unwrap()));
        world.despawn_batch(&all);
        if reversed {
            guards.reverse();
        }
        drop(guards);
        world.flush().unwrap();
        world.spawn_batch([(); 4])
    };
    assert_eq!(next_handles(false), next_handles(true));
}
