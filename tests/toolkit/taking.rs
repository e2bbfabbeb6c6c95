//! Taking values out of an entity, and entities out of a world.

use std::sync::Arc;

use mass::prelude::*;

use crate::message::assert_names;

/// It has no `Clone`.
#[derive(Fragment, Debug, PartialEq)]
struct Cargo(u32, Arc<()>);
#[derive(Fragment, Debug, PartialEq)]
struct Name(#[mass(primary_index)] u32);
#[derive(SharedFragment, Clone, Debug, PartialEq)]
#[mass(const, key)]
struct Flag(u32);
#[derive(Tag)]
#[mass(toggle)]
struct Anchored;
#[derive(Tag)]
struct Old;

#[observer(remove = Cargo, add = Cargo)]
fn inspect(cargo: &mut Cargo) {
    cargo.0 += 1;
}

#[test]
fn a_taken_value_is_what_the_remove_observers_have_left() {
    let (mut world, owner) = (World::new(), Arc::new(()));
    let ships = world.spawn_batch((0..3).map(|it| (Cargo(it * 10, owner.clone()), Name(it))));
    world.observe::<inspect>();
    assert_eq!(world.take::<Cargo>(ships[1]).unwrap().map(|it| it.0), Some(11));
    assert_eq!(world.take::<Cargo>(ships[1]).unwrap(), None);
    assert_eq!(world.take::<Name>(ships[0]).unwrap(), Some(Name(0)));
    assert_eq!((Name::by_0(&world, &0), world.get::<Cargo>(ships[2]).unwrap().0), (None, 20));
    assert_eq!(Arc::strong_count(&owner), 3);
    world.despawn(ships[2]).unwrap();
    assert!(world.take::<Cargo>(ships[2]).is_err());
}

#[test]
fn an_entity_moves_to_another_world_with_all_that_it_has() {
    let (mut sea, mut harbour, owner) = (World::new(), World::new(), Arc::new(()));
    let ship = sea.spawn((Cargo(0, owner.clone()), Name(7), Flag(3), Anchored, Old));
    let boat = sea.spawn_child(ship, Flag(3)).unwrap();
    let types = sea.entity(ship).unwrap().composition();
    [&mut sea, &mut harbour].into_iter().for_each(World::observe::<inspect>);

    let moored = sea.move_to(ship, &mut harbour).unwrap();
    assert_eq!(harbour.entity(moored).unwrap().composition(), types);
    assert_eq!((harbour.get::<Cargo>(moored).unwrap().0, harbour.get(moored)), (2, Some(&Flag(3))));
    assert_eq!((Name::by_0(&sea, &7), Name::by_0(&harbour, &7)), (None, Some(moored)));
    assert_eq!((sea.query::<Entity>().entities(), sea.parent(boat)), (vec![boat], None));
    drop(sea);
    assert_eq!(Arc::strong_count(&owner), 2);
}

#[test]
fn a_move_that_the_other_world_refuses_changes_nothing() {
    #[derive(Fragment)]
    #[mass(context = Sea)]
    struct Wake;
    let (mut sea, mut harbour) =
        (World::builder().context("Sea", 1).build().unwrap(), World::new());
    harbour.spawn(Name(7));
    let (twin, sailing) = (sea.spawn(Name(7)), sea.spawn(Wake));
    assert_names(sea.move_to(twin, &mut harbour).unwrap_err(), &[&"Name"]);
    assert_names(sea.move_to(sailing, &mut harbour).unwrap_err(), &[&"Wake"]);
    assert_eq!((sea.len(), harbour.len()), (2, 1));
}

#[test]
fn a_moved_entity_brings_its_chunk_fragment() {
    #[derive(ChunkFragment, Clone, Default)]
    struct Alarm(u8);
    let (mut here, mut there) = (World::new(), World::new());
    let entity = here.spawn(Alarm(7));
    let moved = here.move_to(entity, &mut there).unwrap();
    assert_eq!(there.get::<Alarm>(moved).unwrap().0, 7);
}
