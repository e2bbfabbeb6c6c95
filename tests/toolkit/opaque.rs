use std::sync::atomic::AtomicU32;

use mass::prelude::*;
use mass::{TypeInfo, Value};

#[derive(Fragment, Clone, Default)]
struct Ring {
    laps: u32,
    #[mass(opaque, index)]
    head: usize,
}

#[derive(Fragment)]
#[mass(opaque)]
struct Counted(AtomicU32, u8);

#[derive(Fragment)]
enum Door {
    Open { width: u8 },
    Locked(#[mass(opaque)] u32),
}

#[derive(SharedFragment)]
#[mass(key, opaque)]
struct Team(u8);

#[test]
fn an_opaque_field_is_not_lent_and_its_neighbour_is() {
    let mut world = World::new();
    let entity = world.spawn(Ring { laps: 1, head: 7 });
    let (info, mut view) = (TypeInfo::of::<Ring>(), world.entity_mut(entity).unwrap());
    assert!(view.value_mut(info).unwrap().field_mut::<usize>("head").is_none());
    assert!(view.value_mut(info).unwrap().field_at_mut(1).is_none());
    assert!(view.as_ref().value(info).unwrap().field_at(1).is_none());
    *view.value_mut(info).unwrap().field_mut::<u32>("laps").unwrap() += 1;
    assert_eq!(view.as_ref().to_string(), "entity 0v1\n  Ring { laps: 2, head: .. }");
    assert_eq!(Ring::by_head(&world, &7), [entity]);
}

#[test]
fn an_opaque_type_lends_no_field_even_to_read() {
    let mut value = Value::new(Counted(AtomicU32::new(1), 2));
    assert!(value.as_ref().field::<AtomicU32>("0").is_none());
    assert!(value.as_mut().field_mut::<u8>("1").is_none());
    assert_eq!(format!("{value:?}"), "Counted(.., ..)");
    let Counted(first, second) = value.downcast().unwrap();
    assert_eq!((first.into_inner(), second), (1, 2));
    assert!(Value::new(Team(1)).as_mut().field_mut::<u8>("0").is_none());
}

#[test]
fn an_opaque_field_is_printed_only_in_its_own_variant() {
    assert_eq!(format!("{:?}", Value::new(Door::Open { width: 2 })), "Door::Open { width: 2 }");
    assert_eq!(format!("{:?}", Value::new(Door::Locked(1234))), "Door::Locked(..)");
    assert!(matches!(Value::new(Door::Locked(1234)).downcast(), Ok(Door::Locked(1234))));
}

#[test]
fn an_opaque_field_keeps_its_place_in_the_description() {
    let info = TypeInfo::of::<Ring>();
    let fields: Vec<_> = info.fields().iter().map(|it| (it.name(), it.is_opaque())).collect();
    assert_eq!(fields, [("laps", false), ("head", true)]);
    assert_eq!(info.layout_report().padding, size_of::<Ring>() - 4 - size_of::<usize>());
}
