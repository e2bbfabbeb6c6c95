//! The shapes of type that the derives take.

use std::marker::PhantomData;

use mass::TypeInfo;
use mass::prelude::*;

#[derive(Fragment, Debug, PartialEq)]
struct Row<T, const N: usize = 2>([T; N])
where
    T: Copy;

#[derive(Tag)]
struct Level<T, const N: u8>(PhantomData<T>);

#[derive(Fragment, Debug, PartialEq)]
struct Name<'a>(&'a str);

fn field_names<T: mass::Element>() -> Vec<&'static str> {
    TypeInfo::of::<T>().fields().iter().map(mass::FieldInfo::name).collect()
}

#[test]
fn each_instance_of_a_generic_type_is_its_own() {
    let mut world = World::new();
    let entity = world.spawn((Row([1_u8, 2]), Row([3_u8]), Level::<u8, 1>(PhantomData), Name("a")));
    assert_eq!(world.get::<Row<u8>>(entity), Some(&Row([1, 2])));
    assert_eq!(world.get::<Row<u8, 1>>(entity), Some(&Row([3])));
    assert_eq!(world.get::<Name>(entity), Some(&Name("a")));
    assert!(world.has::<Level<u8, 1>>(entity) && !world.has::<Level<u8, 2>>(entity));
}

#[test]
fn fields_may_be_raw_configured_out_or_in_variants() {
    #[derive(Fragment)]
    struct Item {
        #[cfg(false)]
        gone: Missing,
        #[mass(index)]
        r#type: u8,
    }
    #[derive(Fragment)]
    enum Order {
        Go { to: u8 },
        Wait(u8),
    }

    assert_eq!(field_names::<Item>(), ["type"]);
    assert_eq!(field_names::<Order>(), ["to", "0"]);
    let mut world = World::new();
    let entity = world.spawn((Item { r#type: 3 }, Order::Go { to: 1 }));
    world.spawn((Item { r#type: 4 }, Order::Wait(1)));
    assert_eq!(Item::by_type(&world, &3), [entity]);
}

#[test]
fn an_index_may_be_on_a_generic_or_unnamed_field() {
    #[derive(Fragment)]
    struct Id<K>(#[mass(primary_index)] K);

    let mut world = World::new();
    let entity = world.spawn(Id(String::from("a")));
    assert_eq!(Id::<String>::by_0(&world, "a"), Some(entity));
}

#[test]
fn keys_may_be_generic_packed_or_enums() {
    #[derive(SharedKey, Clone, Copy)]
    enum Side<T> {
        Left(T),
        Right(T),
    }
    #[derive(SharedFragment)]
    #[repr(C, packed)]
    struct Lane<T: Copy>(#[mass(skip)] u8, #[mass(key)] Side<T>);

    let mut world = World::new();
    world.spawn(Lane(1, Side::Left(7_u32)));
    let same = world.spawn(Lane(2, Side::Left(7_u32)));
    let other = world.spawn(Lane(3, Side::Right(7_u32)));
    assert_eq!([same, other].map(|it| world.get::<Lane<u32>>(it).unwrap().0), [1, 3]);
}

#[test]
fn a_macro_may_pass_the_repr() {
    macro_rules! declare {
        ($name:ident, $repr:meta) => {
            #[derive(Fragment)]
            #[repr(C, $repr)]
            struct $name(u8, u32);
        };
    }
    declare!(Tight, packed);

    let mut world = World::new();
    let entity = world.spawn(Tight(1, 2));
    let tight = world.get::<Tight>(entity).unwrap();
    assert_eq!((tight.0, tight.1, TypeInfo::of::<Tight>().size()), (1, 2, 5));
}

#[test]
fn bundles_may_be_generic_and_nested() {
    #[derive(Bundle)]
    struct Named<'a, T>(Name<'a>, T);
    #[derive(Bundle)]
    struct Walker {
        r#ref: Named<'static, Row<u8>>,
        #[cfg(false)]
        gone: Missing,
    }

    let mut world = World::new();
    let entity = world.spawn(Walker { r#ref: Named(Name("a"), Row([1, 2])) });
    assert_eq!(world.query::<(&Name, &Row<u8>)>().get(entity), Some((&Name("a"), &Row([1, 2]))));
}

#[test]
fn subsystems_signals_chunk_fragments_and_groups_may_be_generic() {
    #[derive(Subsystem)]
    struct Total<T>(T);
    #[derive(Signal)]
    struct Gift<T>(T);
    #[derive(ChunkFragment, Default)]
    struct Bonus<T>(T);
    #[derive(ProcessorGroup)]
    struct Stage<const N: u8>;

    #[processor(group = Stage<1>)]
    fn give(entity: Entity, commands: &mut Commands) {
        commands.signal(entity, Gift(5_u8));
    }
    #[processor(on = Gift<u8>, after_flush = Stage<1>)]
    fn take(gifts: Received<Gift<u8>>, bonus: &Bonus<u8>, total: &mut Total<u8>) {
        total.0 += gifts[0].0 + bonus.0;
    }

    let mut sim = Simulation::builder().add::<take>().add::<give>().build().unwrap();
    sim.world_mut().insert_subsystem(Total(1_u8));
    sim.world_mut().spawn(Bonus(0_u8));
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().subsystem::<Total<u8>>().unwrap().0, 6);
}
