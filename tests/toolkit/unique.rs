use mass::Error;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Clone, Debug, PartialEq)]
#[mass(unique)]
struct Crown(u32);
#[derive(Tag)]
struct Noble;

#[test]
fn a_unique_fragment_is_set_read_and_removed_without_a_handle() {
    let mut world = World::new();
    assert!(world.unique::<Crown>().is_none() && !world.remove_unique::<Crown>());
    let holder = world.set_unique(Crown(1)).unwrap();
    assert_eq!(world.set_unique(Crown(2)).unwrap(), holder);
    world.unique_mut::<Crown>().unwrap().0 += 1;
    assert_eq!((world.unique(), world.unique_entity::<Crown>()), (Some(&Crown(3)), Some(holder)));
    assert!(world.remove_unique::<Crown>());
    assert!(world.unique::<Crown>().is_none() && world.is_empty());
}

#[test]
fn removing_it_spares_a_holder_that_has_more() {
    let mut world = World::new();
    let king = world.spawn((Crown(1), Noble));
    assert!(world.remove_unique::<Crown>());
    assert!(world.has::<Noble>(king) && !world.has::<Crown>(king));
}

#[test]
fn a_second_holder_is_refused_naming_both() {
    let mut world = World::new();
    assert!(matches!(world.try_spawn_batch([1, 2].map(Crown)), Err(Error::NotUnique { .. })));
    let (king, rival) = (world.spawn(Crown(1)), world.spawn(Noble));
    assert_names(world.insert(rival, Crown(2)).unwrap_err(), &[&"Crown", &king, &rival]);
    assert!(matches!(world.try_spawn(Crown(2)), Err(Error::NotUnique { .. })));
    assert!(matches!(world.clone_entity(king), Err(Error::NotUnique { .. })));
    assert_eq!(world.query::<&Crown>().single().unwrap(), &Crown(1));
}

#[test]
fn a_second_holder_by_command_is_a_fault_and_the_first_keeps_it() {
    let mut world = World::new();
    let (rival, king) = (world.spawn(Noble), world.spawn(Crown(1)));
    let mut commands = Commands::new();
    commands.insert(rival, Crown(2));
    assert_names(world.apply(&mut commands).unwrap_err(), &[&"Crown", &king, &rival]);
    assert_eq!(world.unique(), Some(&Crown(1)));
}

#[test]
fn one_flush_can_pass_it_on() {
    let mut world = World::new();
    let (king, heir) = (world.spawn(Crown(1)), world.spawn(Noble));
    let mut commands = Commands::new();
    commands.remove::<Crown>(king);
    commands.insert(heir, Crown(2));
    world.apply(&mut commands).unwrap();
    assert_eq!(world.unique_entity::<Crown>(), Some(heir));
}

#[test]
fn each_world_has_its_own() {
    let mut worlds = [World::new(), World::new()];
    worlds.iter_mut().zip(1..).for_each(|(world, nth)| _ = world.spawn(Crown(nth)));
    assert_eq!(worlds.each_ref().map(World::unique), [Some(&Crown(1)), Some(&Crown(2))]);
}

#[test]
fn setting_it_by_command_leaves_one_holder_with_the_last_value() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    [1, 2].into_iter().for_each(|nth| commands.set_unique(Crown(nth)));
    world.apply(&mut commands).unwrap();
    assert_eq!((world.len(), world.unique()), (1, Some(&Crown(2))));
}
