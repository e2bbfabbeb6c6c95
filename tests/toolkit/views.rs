use mass::Error;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Clone, Debug, PartialEq)]
struct Health(u32);
#[derive(Fragment, Clone, Debug, PartialEq)]
struct Bag(Vec<u8>);
#[derive(Tag)]
struct Hero;
#[derive(SharedFragment, Debug, PartialEq)]
#[mass(key)]
struct Guild(u8);

#[test]
fn a_view_reads_and_writes_several_values_of_one_entity() {
    let mut world = World::new();
    let other = world.spawn((Health(1), Hero, Guild(3)));
    let hero = world.spawn((Health(10), Hero, Guild(3)));
    let mut view = world.entity_mut(hero).unwrap();
    view.get_mut::<Health>().unwrap().0 -= u32::from(view.get::<Guild>().unwrap().0);
    assert!(view.id() == hero && view.has::<Hero>() && view.get_mut::<Bag>().is_none());
    assert_eq!(world.entity(hero).unwrap().get(), Some(&Health(7)));
    assert_eq!(world.entity(other).unwrap().get(), Some(&Health(1)));
}

#[test]
fn a_dead_entity_has_no_view() {
    let mut world = World::new();
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    assert_names(world.entity(dead).unwrap_err(), &[&dead]);
    assert_names(world.entity_mut(dead).unwrap_err(), &[&dead]);
}

#[test]
fn a_single_result_needs_exactly_one_match() {
    let mut world = World::new();
    let count = |world: &World| match world.query::<&Health>().single() {
        Err(Error::NotSingle { count, .. }) => Some(count),
        _ => None,
    };
    assert_eq!(count(&world), Some(0));
    world.spawn(Health(1));
    world.query_mut::<&mut Health>().single_mut().unwrap().0 += 1;
    assert_eq!(world.query::<&Health>().single().unwrap(), &Health(2));
    world.spawn((Health(1), Hero));
    assert_eq!(count(&world), Some(2));
}

#[test]
fn several_distinct_entities_are_written_at_once() {
    let mut world = World::new();
    let (a, b) = (world.spawn(Health(1)), world.spawn((Health(2), Hero)));
    let mut query = world.query_mut::<&mut Health>();
    let [first, second] = query.get_many_mut([a, b]).unwrap();
    std::mem::swap(first, second);
    assert_eq!((world.get(a), world.get(b)), (Some(&Health(2)), Some(&Health(1))));
}

#[test]
fn several_entities_must_be_distinct_alive_and_matching() {
    let mut world = World::new();
    let (a, dead, bare) = (world.spawn(Health(1)), world.spawn(Health(2)), world.spawn(()));
    world.despawn(dead).unwrap();
    let mut query = world.query_mut::<&mut Health>();
    assert!(matches!(query.get_many_mut([a, a]), Err(Error::SameEntity { .. })));
    assert!(matches!(query.get_many_mut([a, dead]), Err(Error::Dead { .. })));
    assert!(matches!(query.get_many_mut([a, bare]), Err(Error::NoMatch { .. })));
}

#[test]
fn a_clone_has_fragments_of_its_own_and_the_same_tags_and_shared_values() {
    let mut world = World::new();
    let heroes = world.add_archetype("heroes", &Composition::of::<Hero>(), None).unwrap();
    let hero = world.spawn_in(heroes, [(Bag(vec![1]), Guild(2))]).unwrap()[0];
    let twin = world.clone_entity(hero).unwrap();
    world.get_mut::<Bag>(hero).unwrap().0.push(2);
    assert_eq!(world.get(twin), Some(&Bag(vec![1])));
    assert_eq!(world.archetype_of(twin), world.archetype_of(hero));
    assert_eq!(world.members(&world.shared_of::<Guild>(hero).unwrap()).unwrap(), [hero, twin]);
}

#[test]
fn a_fragment_without_clone_stops_the_cloning() {
    #[derive(Fragment)]
    struct Soul;
    let mut world = World::new();
    let hero = world.spawn((Health(1), Soul));
    assert_names(world.clone_entity(hero).unwrap_err(), &[&"Soul", &"Clone"]);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_generic_fragment_whose_parameter_is_bound_by_clone_is_cloned() {
    #[derive(Fragment, Clone, Debug, PartialEq)]
    struct Previous<T: Clone + Send + Sync + 'static>(T);
    let mut world = World::new();
    let original = world.spawn(Previous(3_u8));
    let twin = world.clone_entity(original).unwrap();
    assert_eq!(world.get(twin), Some(&Previous(3_u8)));
}
