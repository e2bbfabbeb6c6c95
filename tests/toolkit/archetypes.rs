use mass::prelude::*;
use mass::{Archetype, Error, TypeInfo};

use crate::message::{assert_names, panic_of};

#[derive(Fragment, Default, Clone, Debug, PartialEq)]
struct Position(u64);
#[derive(Fragment, Clone, Debug, PartialEq)]
struct Wings(u8);
#[derive(Tag, Clone)]
struct Perched;
#[derive(SharedFragment, Clone, Debug, PartialEq)]
#[mass(key)]
struct Species(u8);
#[derive(Subsystem, Default)]
struct Seen(Vec<u64>);

fn birds(world: &mut World) -> Archetype {
    world.add_archetype("birds", &Composition::of::<Position>(), Some(1024)).unwrap()
}

fn name_and_size(world: &World, entity: Entity) -> (Option<String>, usize) {
    let report = world.archetype_report(world.archetype_of(entity).unwrap()).unwrap();
    (report.name, report.chunk_bytes)
}

#[observer(add = Position)]
fn see(position: &Position, seen: &mut Seen) {
    seen.0.push(position.0);
}

#[test]
fn an_archetype_is_found_again_by_its_name() {
    let mut world = World::new();
    let birds = birds(&mut world);
    assert_eq!(world.archetype_named("birds"), Some(birds));
    assert_eq!(world.archetype_named("fish"), None);
}

#[test]
fn a_run_time_composition_makes_the_same_entities_as_a_type_list() {
    let mut world = World::new();
    let types = Composition::new().with(TypeInfo::of::<Perched>()).with(TypeInfo::of::<Position>());
    assert_eq!(types, Composition::of::<(Position, Perched)>());
    let archetype = world.add_archetype("perched", &types, None).unwrap();
    let bird = world.spawn_in(archetype, [()]).unwrap()[0];
    assert_eq!(world.get(bird), Some(&Position(0)));
    assert!(world.has::<Perched>(bird));
    assert_eq!(world.archetype_of(bird), Some(archetype));
}

#[test]
fn a_name_is_given_once() {
    let mut world = World::new();
    let first = birds(&mut world);
    assert_names(world.add_archetype("birds", &Composition::new(), None).unwrap_err(), &[&"birds"]);
    assert_eq!(world.archetype_named("birds"), Some(first));
}

#[test]
fn a_chunk_size_out_of_range_is_refused() {
    for bytes in [0, 255, (16 << 20) + 1, usize::MAX] {
        let mut world = World::new();
        let error = world.add_archetype("odd", &Composition::new(), Some(bytes)).unwrap_err();
        assert_names(error, &[&bytes]);
        assert_eq!(world.archetype_named("odd"), None);
        assert_names(World::builder().chunk_bytes(bytes).build().unwrap_err(), &[&bytes]);
    }
}

#[test]
fn a_subsystem_cannot_be_part_of_an_archetype() {
    let types = Composition::new().with(TypeInfo::of::<Seen>());
    assert_names(World::new().add_archetype("odd", &types, None).unwrap_err(), &[&"Seen"]);
}

#[test]
fn an_archetype_without_a_size_takes_that_of_the_world() {
    let mut world = World::builder().chunk_bytes(2048).build().unwrap();
    let archetype = world.add_archetype("plain", &Composition::of::<Position>(), None).unwrap();
    assert_eq!(world.archetype_report(archetype).unwrap().chunk_bytes, 2048);
}

#[test]
fn the_chunk_size_bounds_the_slices_of_a_query() {
    let mut world = World::new();
    let birds = birds(&mut world);
    world.spawn_in(birds, (0..1000).map(Position)).unwrap();
    let longest = world.query::<&[Position]>().iter().map(<[_]>::len).max();
    let bytes = longest.unwrap() * (size_of::<Position>() + size_of::<Entity>());
    assert!((900..=1024).contains(&bytes), "{bytes}");
}

#[test]
fn the_largest_chunk_size_holds_more_rows_than_16_bits_can_count() {
    let mut world = World::new();
    let huge = world.add_archetype("huge", &Composition::of::<Position>(), Some(16 << 20)).unwrap();
    let entities = world.spawn_in(huge, (0..70_000).map(Position)).unwrap();
    assert!(entities.iter().zip(0..).all(|(&it, nth)| world.get(it) == Some(&Position(nth))));
}

#[test]
fn name_and_size_carry_over_to_a_tag_and_a_shared_value() {
    let mut world = World::new();
    let birds = birds(&mut world);
    let flock = world.spawn_in(birds, (0..200).map(Position)).unwrap();
    let expected = (Some("birds".to_owned()), 1024);

    world.insert(flock[0], Species(1)).unwrap();
    assert_eq!(name_and_size(&world, flock[0]), expected);
    world.tag_batch::<Perched>(&flock).unwrap();
    assert!(flock.iter().all(|&bird| name_and_size(&world, bird) == expected));
    world.remove_batch::<(Perched, Species)>(&flock).unwrap();
    assert!(flock.iter().all(|&bird| world.archetype_of(bird) == Some(birds)));
}

#[test]
fn entities_of_the_same_types_outside_the_archetype_stay_apart_but_match_the_same_queries() {
    let mut world = World::new();
    let birds = birds(&mut world);
    world.spawn_in(birds, [Position(1)]).unwrap();
    let stone = world.spawn(Position(2));
    assert_eq!(name_and_size(&world, stone), (None, 128 << 10));
    assert_eq!(world.query::<&Position>().count(), 2);
}

#[test]
fn created_entities_are_filled_before_any_observer_runs() {
    let mut world = World::new();
    world.insert_subsystem(Seen::default());
    world.observe::<see>();
    let birds = birds(&mut world);
    let mut next = 1..;
    let fill = |position: &mut Position| position.0 = next.next().unwrap();
    let flock = world.create::<&mut Position>(birds, 300, Species(4), fill).unwrap();
    assert_eq!(world.subsystem::<Seen>().unwrap().0, Vec::from_iter(1..=300));
    assert_eq!(world.get(flock[299]), Some(&Position(300)));
    assert_eq!(world.get(flock[299]), Some(&Species(4)));
}

#[test]
fn filling_columns_reaches_only_the_new_rows() {
    let mut world = World::new();
    let birds = birds(&mut world);
    let elder = world.spawn_in(birds, [Position(1)]).unwrap()[0];
    world.create::<&mut [Position]>(birds, 100, (), |column| column.fill(Position(7))).unwrap();
    assert_eq!(world.get(elder), Some(&Position(1)));
    assert_eq!(world.query::<&Position>().iter().filter(|it| it.0 == 7).count(), 100);
}

#[test]
fn filling_a_column_that_the_archetype_lacks_creates_nothing() {
    let mut world = World::new();
    let birds = birds(&mut world);
    assert_names(world.create::<&mut Wings>(birds, 3, (), |_| ()).unwrap_err(), &[&"Wings"]);
    assert!(world.is_empty());
}

#[test]
fn a_type_without_a_default_needs_a_value() {
    let mut world = World::new();
    let bats = world.add_archetype("bats", &Composition::of::<(Position, Wings)>(), None).unwrap();
    assert_names(world.spawn_in(bats, [Position(1)]).unwrap_err(), &[&"Wings", &"Default"]);
    assert!(world.is_empty());
    let bat = world.spawn_in(bats, [Wings(2)]).unwrap()[0];
    assert_eq!((world.get(bat), world.get(bat)), (Some(&Position(0)), Some(&Wings(2))));
}

#[test]
fn creating_more_entities_than_there_are_handles_is_refused() {
    let mut world = World::new();
    let birds = birds(&mut world);
    assert_names(world.create::<Entity>(birds, usize::MAX, (), drop).unwrap_err(), &[&usize::MAX]);
    assert_eq!(world.create::<Entity>(birds, 0, (), drop).unwrap(), []);
}

#[test]
fn observers_still_hear_of_the_entities_when_filling_panics() {
    let mut world = World::new();
    world.insert_subsystem(Seen::default());
    world.observe::<see>();
    let birds = birds(&mut world);
    assert_eq!(panic_of(|| world.create::<Entity>(birds, 5, (), |_| panic!("no ink"))), "no ink");
    assert_eq!((world.len(), world.subsystem::<Seen>().unwrap().0.len()), (5, 5));
}

#[test]
fn an_archetype_of_another_world_is_refused() {
    let (mut here, mut there) = (World::new(), World::new());
    let (_, foreign) = (birds(&mut here), birds(&mut there));
    assert!(matches!(here.spawn_in(foreign, [()]), Err(Error::WrongWorld { .. })));
    assert!(matches!(here.create::<Entity>(foreign, 1, (), drop), Err(Error::WrongWorld { .. })));
    assert!(matches!(here.archetype_report(foreign), Err(Error::WrongWorld { .. })));
}

#[test]
fn reserved_handles_and_commands_reach_a_named_archetype() {
    let mut world = World::new();
    let (birds, now, later) = (birds(&mut world), world.reserve(), world.reserve());
    world.build_in(now, birds, Species(1)).unwrap();
    assert!(matches!(world.build_in(now, birds, ()), Err(Error::NotReserved { .. })));
    let mut commands = Commands::new();
    commands.insert(later, Position(2));
    commands.build_in(later, birds, ());
    commands.spawn_in(birds, [Position(3)]);
    world.apply(&mut commands).unwrap();
    assert_eq!((world.get(now), world.get(later)), (Some(&Position(0)), Some(&Position(2))));
    let names =
        world.query::<Entity>().entities().into_iter().map(|it| name_and_size(&world, it).0);
    assert_eq!(Vec::from_iter(names.flatten()), ["birds"; 3]);
}
