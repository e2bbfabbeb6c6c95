use std::sync::Arc;

use mass::prelude::*;
use mass::{ArcValue, Error, TypeInfo, Value, ValueMut, ValueRef};

use crate::message::assert_names;

#[derive(Fragment, Clone, Debug, Default, PartialEq)]
struct Speed {
    limit: u32,
}
#[derive(Fragment, Debug, PartialEq)]
struct Label(String);
#[derive(Fragment)]
struct Owner(Arc<()>);
#[derive(Tag)]
struct Parked;
#[derive(SharedFragment, Debug, Default, PartialEq)]
#[mass(const, key)]
struct Model(u8);

const SPEED: &TypeInfo = TypeInfo::of::<Speed>();

#[test]
fn a_type_is_found_by_name_or_path_once_the_world_knows_it() {
    let mut world = World::new();
    assert_names(world.type_named("Speed").unwrap_err(), &[&"Speed", &"register"]);
    world.register::<Speed>().unwrap();
    world.spawn(Parked);
    assert_eq!(world.type_named("Speed").unwrap(), SPEED);
    assert_eq!(world.type_named(SPEED.path()).unwrap(), SPEED);
    assert_eq!(world.type_named("Parked").unwrap(), TypeInfo::of::<Parked>());
}

#[test]
fn a_name_that_two_types_have_is_refused_with_both_paths() {
    mod boats {
        #[derive(mass::Fragment)]
        pub struct Speed;
    }
    let mut world = World::new();
    world.spawn((Speed::default(), boats::Speed));
    assert_names(world.type_named("Speed").unwrap_err(), &[&SPEED.path(), &"boats::Speed"]);
}

#[test]
fn each_form_of_value_downcasts_only_to_its_own_type() {
    let mut speed = Speed { limit: 1 };
    assert_eq!(ValueRef::new(&speed).downcast::<Label>(), None);
    assert_eq!(ValueMut::new(&mut speed).downcast::<Label>(), None);
    ValueMut::new(&mut speed).downcast::<Speed>().unwrap().limit = 2;
    assert_eq!(ValueRef::new(&speed).downcast(), Some(&Speed { limit: 2 }));

    let counted = ArcValue::from(Value::new(speed).downcast::<Label>().unwrap_err());
    assert_eq!(counted.as_ref().downcast::<Label>(), None);
    assert_eq!(counted.try_unwrap().unwrap().downcast::<Speed>().unwrap().limit, 2);
}

#[test]
fn a_counted_value_is_only_written_by_its_last_holder() {
    let mut first = ArcValue::from(Value::new(Speed { limit: 1 }));
    let second = first.clone();
    assert!(first.get_mut().is_none());
    drop(second.try_unwrap().unwrap_err());
    *first.get_mut().unwrap().field_mut::<u32>("limit").unwrap() = 2;
    assert_eq!(first.as_ref().field::<u32>("limit"), Some(&2));
}

#[test]
fn an_erased_value_drops_once_wherever_it_ends() {
    let (mut world, token) = (World::new(), Arc::new(()));
    let value = || Value::new(Owner(Arc::clone(&token)));
    drop(value());
    drop(value().downcast::<Owner>().unwrap().0);
    let none = Composition::new();
    let entity = world.spawn_dynamic(&none, [value()]).unwrap();
    world.insert_dynamic(entity, &none, [value()]).unwrap();
    world.spawn_dynamic(&none, [value(), value()]).unwrap_err();
    world.spawn_dynamic(&Composition::of::<Label>(), [value()]).unwrap_err();
    assert_eq!(Arc::strong_count(&token), 2);
    world.despawn(entity).unwrap();
    world.insert_dynamic(entity, &none, [value()]).unwrap_err();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn an_erased_value_is_aligned() {
    #[derive(Fragment)]
    #[repr(align(256))]
    struct Page;
    let value = Value::new(Page);
    assert_eq!(std::ptr::from_ref(value.as_ref().downcast::<Page>().unwrap()).addr() % 256, 0);
}

#[test]
fn defaults_and_clones_exist_only_where_the_type_has_them() {
    let copy = Value::default_of(SPEED).unwrap().as_ref().try_clone().unwrap();
    assert_eq!(copy.downcast::<Speed>().unwrap(), Speed::default());
    assert_names(Value::default_of(TypeInfo::of::<Label>()).unwrap_err(), &[&"Label", &"Default"]);
    assert_names(
        ValueRef::new(&Label(String::new())).try_clone().unwrap_err(),
        &[&"Label", &"Clone"],
    );
}

#[test]
fn a_generic_fragment_whose_parameter_is_bound_by_default_has_one() {
    #[derive(Fragment, Default, Debug, PartialEq)]
    struct Previous<T: Default + Send + Sync + 'static>(T);
    let value = Value::default_of(TypeInfo::of::<Previous<u8>>()).unwrap();
    assert_eq!(value.downcast::<Previous<u8>>().unwrap(), Previous(0));
}

#[test]
fn the_fields_of_an_enum_are_those_of_its_variant() {
    #[derive(Fragment)]
    enum Order {
        Walk { to: u8 },
        Run { to: u8, pace: u8 },
    }
    let (walk, run) = (Order::Walk { to: 1 }, Order::Run { to: 2, pace: 3 });
    assert_eq!(ValueRef::new(&walk).field::<u8>("pace"), None);
    assert_eq!(ValueRef::new(&run).field::<u8>("to"), Some(&2));
    assert_eq!(ValueRef::new(&run).field::<u32>("to"), None);
}

#[test]
fn entities_are_spawned_and_changed_by_run_time_types() {
    let mut world = World::new();
    let types = Composition::of::<(Speed, Parked, Model)>();
    let car = world.spawn_dynamic(&types, [Value::new(Label("taxi".into()))]).unwrap();
    assert_eq!((world.get(car), world.get(car)), (Some(&Speed::default()), Some(&Model(0))));

    world.remove_dynamic(car, &Composition::of::<(Parked, Speed, Owner)>()).unwrap();
    assert_eq!(world.entity(car).unwrap().composition(), Composition::of::<(Label, Model)>());

    world.insert_dynamic(car, &Composition::of::<Speed>(), [Value::new(Model(4))]).unwrap();
    assert_eq!((world.get(car), world.get(car)), (Some(&Speed::default()), Some(&Model(4))));
    assert_eq!(world.get(car), Some(&Label("taxi".into())));
}

#[test]
fn a_type_without_a_default_is_not_inserted_without_a_value() {
    let mut world = World::new();
    let car = world.spawn(());
    let error = world.insert_dynamic(car, &Composition::of::<(Speed, Label)>(), []).unwrap_err();
    assert!(matches!(error, Error::Unsuitable { .. }) && !world.has::<Speed>(car));
}

#[test]
fn observers_hear_of_run_time_changes() {
    #[derive(Subsystem)]
    struct Calls(u32);
    #[observer(add = Speed, remove = Speed)]
    fn count(_: Entity, calls: &mut Calls) {
        calls.0 += 1;
    }
    let (mut world, speed) = (World::new(), Composition::of::<Speed>());
    world.insert_subsystem(Calls(0));
    world.observe::<count>();
    let car = world.spawn_dynamic(&speed, []).unwrap();
    world.clone_entity(car).unwrap();
    world.remove_dynamic(car, &speed).unwrap();
    world.insert_dynamic(car, &speed, []).unwrap();
    assert_eq!(world.subsystem::<Calls>().unwrap().0, 4);
}

#[test]
fn a_run_time_query_reads_and_writes_its_matches() {
    let mut world = World::new();
    let (moving, parked) =
        (world.spawn(Speed { limit: 1 }), world.spawn((Speed { limit: 1 }, Parked)));
    world.spawn(Model(1));
    let (all, none) = (Composition::of::<Speed>(), Composition::of::<(Parked, Owner)>());
    world.query_dynamic_mut(&all, &none, |mut view| {
        *view.value_mut(SPEED).unwrap().field_mut::<u32>("limit").unwrap() = 5;
    });
    let limit =
        |view: mass::EntityRef| (view.id(), *view.value(SPEED).unwrap().field("limit").unwrap());
    let limits: Vec<(Entity, u32)> =
        world.query_dynamic(&all, &Composition::new()).map(limit).collect();
    assert_eq!(limits, [(moving, 5), (parked, 1)]);
}

#[test]
fn a_const_shared_value_cannot_be_written_by_reflection() {
    let mut world = World::new();
    let car = world.spawn(Model(1));
    assert!(world.entity(car).unwrap().value(TypeInfo::of::<Model>()).is_some());
    assert!(world.entity_mut(car).unwrap().value_mut(TypeInfo::of::<Model>()).is_none());
}

#[test]
fn an_entity_prints_with_all_its_values_even_without_debug() {
    struct Secret;
    #[derive(Fragment)]
    struct Engine {
        power: u32,
        code: Secret,
    }
    let mut world = World::new();
    let car =
        world.spawn((Speed { limit: 3 }, Parked, Model(2), Engine { power: 90, code: Secret }));
    assert_names(
        world.entity(car).unwrap(),
        &[&car, &"Speed { limit: 3 }", &"Parked", &"Model(2)", &"Engine { power: 90, code: .. }"],
    );
}

#[test]
fn a_tag_and_a_chunk_fragment_can_be_given_as_values() {
    #[derive(ChunkFragment, Default)]
    struct Cache(Arc<()>);
    let (mut world, token) = (World::new(), Arc::new(()));
    let values = [Value::new(Parked), Value::new(Cache(Arc::clone(&token)))];
    let car = world.spawn_dynamic(&Composition::new(), values).unwrap();
    let twin = world.clone_entity(car).unwrap();
    assert!(world.has::<Parked>(twin) && world.get::<Cache>(twin).is_some());
    drop(world);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn an_enum_without_debug_prints_its_variant() {
    #[derive(Fragment)]
    enum Gear {
        Neutral,
        Forward(u8),
    }
    assert_eq!(format!("{:?}", Value::new(Gear::Forward(2))), "Gear::Forward(2)");
    assert_eq!(format!("{:?}", Value::new(Gear::Neutral)), "Gear::Neutral");
}
