//! User code that panics inside a call of the toolkit.

use std::sync::Arc;

use mass::Value;
use mass::prelude::*;

use crate::message::panic_of;

#[derive(Fragment, Clone)]
struct Owner(Arc<()>);

#[derive(Fragment)]
struct Brittle;

impl Default for Brittle {
    fn default() -> Self {
        panic!("no default")
    }
}

impl Clone for Brittle {
    fn clone(&self) -> Self {
        panic!("no clone")
    }
}

#[derive(Fragment)]
struct Ticket {
    #[mass(primary_index)]
    number: u32,
}

#[test]
fn a_panicking_default_spawns_nothing_and_drops_the_given_values_once() {
    let (mut world, token) = (World::new(), Arc::new(()));
    let (owner, types) = (|| Owner(Arc::clone(&token)), Composition::of::<Brittle>());
    let archetype = world.add_archetype("brittle", &types, None).unwrap();
    assert_eq!(panic_of(|| world.spawn_in(archetype, [owner(), owner()])), "no default");
    assert_eq!(panic_of(|| world.create::<Entity>(archetype, 3, owner(), drop)), "no default");
    assert_eq!(panic_of(|| world.spawn_dynamic(&types, [Value::new(owner())])), "no default");
    assert_eq!((world.len(), Arc::strong_count(&token)), (0, 1));
}

#[test]
fn a_panicking_clone_changes_nothing_and_drops_the_other_clones() {
    let (mut world, token) = (World::new(), Arc::new(()));
    let (original, bare) = (world.spawn((Owner(Arc::clone(&token)), Brittle)), world.spawn(()));
    assert_eq!(panic_of(|| world.clone_entity(original)), "no clone");
    let bundle = (Owner(Arc::clone(&token)), Brittle);
    assert_eq!(panic_of(|| world.insert_batch(&[bare, original], bundle)), "no clone");
    assert_eq!((world.len(), world.has::<Owner>(bare), Arc::strong_count(&token)), (2, false, 2));
}

#[test]
fn an_index_is_right_after_a_processor_panics_halfway() {
    #[processor]
    fn renumber(ticket: &mut Ticket) {
        assert!(ticket.number != 2, "unlucky");
        ticket.number += 10;
    }
    let mut world = World::new();
    let all = world.spawn_batch([1, 2].map(|number| Ticket { number }));
    assert_eq!(panic_of(|| world.run::<renumber>(1.0)), "unlucky");
    assert_eq!(
        [1, 11, 2].map(|it| Ticket::by_number(&world, &it)),
        [None, Some(all[0]), Some(all[1])]
    );
}

#[test]
fn indexes_groups_and_links_agree_with_the_world_after_an_observer_panics() {
    #[observer(add = Ticket, remove = Ticket)]
    fn object(_: Entity) {
        panic!("objection");
    }
    let mut world = World::new();
    let mut events = world.signal_reader::<Collected<With<Ticket>>>();
    let (parent, child) = (world.spawn(()), world.spawn(()));
    world.set_parent(child, parent).unwrap();
    world.observe::<object>();
    assert_eq!(panic_of(|| world.insert(parent, Ticket { number: 1 })), "objection");
    assert_eq!(panic_of(|| world.despawn(parent)), "objection");
    assert!(world.has::<Ticket>(parent) && world.parent(child) == Some(parent));
    assert_eq!(Ticket::by_number(&world, &1), Some(parent));
    assert_eq!(events.read(&mut world).unwrap().len(), 1);
}

#[test]
fn a_cascade_goes_on_after_a_drop_panics() {
    #[derive(Fragment)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("boom");
        }
    }
    let mut world = World::new();
    let line = [world.spawn(Bomb), world.spawn(Bomb), world.spawn(())];
    world.set_parent(line[1], line[0]).unwrap();
    world.set_parent(line[2], line[1]).unwrap();
    assert_eq!(panic_of(|| world.despawn(line[0])), "boom");
    assert!(world.is_empty());
}

#[test]
fn a_computed_index_misses_no_entity_after_its_key_function_panics() {
    #[derive(Fragment)]
    struct Share(u32);
    let mut world = World::new();
    world.add_index(|share: &Share| 100 / share.0).unwrap();
    panic_of(|| world.spawn_batch([1, 0, 2].map(Share)));
    let (broken, _) = world.query::<(Entity, &Share)>().iter().find(|it| it.1.0 == 0).unwrap();
    world.despawn(broken).unwrap();
    assert_eq!([100_u32, 50].map(|key| world.index::<Share>().find_all(&key).len()), [1, 1]);
}
