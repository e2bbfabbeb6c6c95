use mass::Error;
use mass::prelude::*;

#[derive(Fragment, Clone, Debug, PartialEq)]
struct Health(u32);
#[derive(Fragment, Clone, Debug, PartialEq)]
struct Armour(u32);
#[derive(Tag, Clone)]
struct Asleep;
#[derive(Tag)]
struct Awake;

/// Makes a batch call directly in one world and as a command in another, on the sleepers among 300
/// entities, and checks each entity by its number.
fn both_ways(
    direct: fn(&mut World, &[Entity]) -> Result<usize, Error>,
    record: fn(&mut Commands, &[Entity]),
    is_right: fn(&World, Entity, u32) -> bool,
) {
    for deferred in [false, true] {
        let mut world = World::builder().chunk_bytes(512).build().unwrap();
        let all = world.spawn_batch((0..300).map(Health));
        for (nth, &entity) in all.iter().enumerate() {
            if nth % 2 == 0 {
                world.insert(entity, Asleep).unwrap();
            }
            if nth % 3 == 0 {
                world.insert(entity, Armour(1)).unwrap();
            }
        }
        let sleepers = world.query::<Entity>().filtered::<With<Asleep>>().entities();
        if deferred {
            let mut commands = Commands::new();
            record(&mut commands, &sleepers);
            world.apply(&mut commands).unwrap();
        } else {
            assert_eq!(direct(&mut world, &sleepers).unwrap(), 150);
        }
        for (entity, nth) in all.into_iter().zip(0..) {
            assert!(is_right(&world, entity, nth), "entity {nth}, deferred: {deferred}");
            assert!(!world.contains(entity) || world.get(entity) == Some(&Health(nth)));
        }
    }
}

fn armour(world: &World, entity: Entity) -> u32 {
    world.get::<Armour>(entity).map_or(0, |armour| armour.0)
}

#[test]
fn a_tag_is_added_to_a_whole_query() {
    both_ways(World::tag_batch::<Awake>, Commands::tag_batch::<Awake>, |world, entity, nth| {
        world.has::<Awake>(entity) == (nth % 2 == 0)
    });
}

#[test]
fn a_tag_and_a_fragment_are_removed_from_a_whole_query() {
    type Both = (Asleep, Armour);
    both_ways(World::remove_batch::<Both>, Commands::remove_batch::<Both>, |world, entity, nth| {
        !world.has::<Asleep>(entity) && world.has::<Armour>(entity) == (nth % 6 == 3)
    });
}

#[test]
fn tags_are_swapped_on_a_whole_query() {
    both_ways(
        World::swap_tags_batch::<Asleep, Awake>,
        Commands::swap_tags_batch::<Asleep, Awake>,
        |world, it, nth| !world.has::<Asleep>(it) && world.has::<Awake>(it) == (nth % 2 == 0),
    );
}

#[test]
fn inserting_adds_or_overwrites() {
    both_ways(
        |world, sleepers| world.insert_batch(sleepers, Armour(9)),
        |commands, sleepers| commands.insert_batch(sleepers, Armour(9)),
        |world, entity, nth| armour(world, entity) == [9, 0, 9, 1, 9, 0][nth as usize % 6],
    );
}

#[test]
fn inserting_if_absent_never_overwrites() {
    both_ways(
        |world, sleepers| world.insert_batch_if_absent(sleepers, Armour(9)),
        |commands, sleepers| commands.insert_batch_if_absent(sleepers, Armour(9)),
        |world, entity, nth| armour(world, entity) == [1, 0, 9, 1, 9, 0][nth as usize % 6],
    );
}

#[test]
fn setting_never_adds() {
    both_ways(
        |world, sleepers| world.set_batch(sleepers, Armour(9)),
        |commands, sleepers| commands.set_batch(sleepers, Armour(9)),
        |world, entity, nth| armour(world, entity) == [9, 0, 0, 1, 0, 0][nth as usize % 6],
    );
}

#[test]
fn a_whole_query_is_destroyed() {
    both_ways(
        |world, sleepers| Ok(world.despawn_batch(sleepers)),
        Commands::despawn_batch,
        |world, entity, nth| world.contains(entity) == (nth % 2 == 1),
    );
}

#[test]
fn a_batch_counts_each_living_entity_once() {
    let mut world = World::new();
    let (living, dead, reserved) = (world.spawn(Asleep), world.spawn(Asleep), world.reserve());
    world.despawn(dead).unwrap();
    let targets = [living, dead, reserved, living];
    assert_eq!(world.insert_batch(&targets, Health(1)).unwrap(), 1);
    assert_eq!(world.swap_tags_batch::<Asleep, Awake>(&targets).unwrap(), 1);
    assert_eq!(world.remove_batch::<Health>(&targets).unwrap(), 1);
    assert_eq!(world.despawn_batch(&targets), 1);
}

#[test]
fn of_two_values_for_one_entity_the_later_stays() {
    let mut world = World::new();
    let (a, b) = (world.spawn(()), world.spawn(()));
    assert_eq!(world.insert_each([(a, Health(1)), (b, Health(2)), (a, Health(3))]).unwrap(), 2);
    assert_eq!((world.get(a), world.get(b)), (Some(&Health(3)), Some(&Health(2))));
}

#[test]
fn swapping_a_tag_for_itself_keeps_it() {
    let mut world = World::new();
    let (sleeper, other) = (world.spawn(Asleep), world.spawn(()));
    world.swap_tags_batch::<Asleep, Asleep>(&[sleeper, other]).unwrap();
    assert!(world.has::<Asleep>(sleeper) && !world.has::<Asleep>(other));
}

#[test]
fn a_refused_batch_changes_nothing() {
    let mut world = World::new();
    let all = world.spawn_batch((0..5).map(Health));
    let result = world.insert_batch(&all, (Armour(1), Asleep, Armour(2)));
    assert!(matches!(result, Err(Error::DuplicateInBundle { .. })));
    assert_eq!(world.query::<Entity>().filtered::<AnyOf<(Armour, Asleep)>>().count(), 0);
}

#[test]
fn each_entity_gets_its_own_value_by_command() {
    let mut world = World::new();
    let (all, mut commands) = (world.spawn_batch([(); 3]), Commands::new());
    commands.insert_each(all.iter().copied().zip((1..).map(Armour)));
    world.apply(&mut commands).unwrap();
    assert!(all.iter().map(|&it| armour(&world, it)).eq(1..=3));
}

#[test]
fn clearing_destroys_every_entity_for_good() {
    let mut world = World::new();
    let old = [world.spawn(()), world.spawn(Health(1))];
    world.clear();
    assert!(world.is_empty());
    world.spawn_batch([(); 2]);
    assert!(old.iter().all(|&it| !world.contains(it)));
}
