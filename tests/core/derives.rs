//! What the derives accept, and the metadata that they emit.

use std::marker::PhantomData;
use std::mem::offset_of;

use mass::prelude::*;
use mass::{Kind, ThreadSafety, TypeInfo};

use crate::cast::*;

#[test]
fn a_struct_reports_its_name_size_alignment_and_fields() {
    #[derive(Fragment)]
    struct Body {
        awake: bool,
        mass: f64,
        r#type: u16,
    }

    let info = TypeInfo::of::<Body>();
    assert_eq!(info.name(), "Body");
    assert_eq!(info.path(), std::any::type_name::<Body>());
    assert_eq!(info.id(), std::any::TypeId::of::<Body>());
    assert_eq!((info.size(), info.align()), (size_of::<Body>(), align_of::<Body>()));
    let fields = info.fields().iter().map(|it| (it.name(), it.type_name(), it.size(), it.offset()));
    let expected = [
        ("awake", "bool", 1, Some(offset_of!(Body, awake))),
        ("mass", "f64", 8, Some(offset_of!(Body, mass))),
        ("type", "u16", 2, Some(offset_of!(Body, r#type))),
    ];
    assert_eq!(fields.collect::<Vec<_>>(), expected);
}

#[test]
fn metadata_says_whether_a_type_needs_dropping() {
    assert!(TypeInfo::of::<Name>().needs_drop());
    assert!(!TypeInfo::of::<A>().needs_drop());
}

#[test]
fn the_fields_of_a_tuple_struct_are_named_by_position() {
    #[derive(Fragment)]
    struct Pair(u8, u32);

    let fields = TypeInfo::of::<Pair>().fields().iter().map(|it| (it.name(), it.offset()));
    let expected = [("0", Some(offset_of!(Pair, 0))), ("1", Some(offset_of!(Pair, 1)))];
    assert_eq!(fields.collect::<Vec<_>>(), expected);
}

#[test]
fn an_enum_is_a_fragment_whose_fields_have_variants_and_no_offsets() {
    #[derive(Fragment, Debug, PartialEq)]
    enum Goal {
        Idle,
        Walk(f32),
        Greet { who: String },
    }

    let fields = TypeInfo::of::<Goal>().fields().iter();
    let fields: Vec<_> = fields.map(|it| (it.variant(), it.name(), it.offset())).collect();
    assert_eq!(fields, [(Some("Walk"), "0", None), (Some("Greet"), "who", None)]);

    let goals = || [Goal::Idle, Goal::Walk(2.0), Goal::Greet { who: "a guard".into() }];
    let mut world = World::new();
    world.spawn_batch(goals());
    assert!(world.query::<&Goal>().iter().eq(&goals()));
}

#[test]
fn each_derive_reports_its_kind() {
    #[derive(Subsystem)]
    #[mass(thread_safe_read)]
    struct Read;
    #[derive(Subsystem)]
    #[mass(thread_safe_read, thread_safe_write)]
    struct Written;
    #[derive(Subsystem)]
    #[mass(game_thread)]
    struct Tied;

    assert_eq!(TypeInfo::of::<A>().kind(), Kind::Fragment);
    assert_eq!(TypeInfo::of::<Red>().kind(), Kind::Tag);
    assert_eq!(TypeInfo::of::<Team>().kind(), Kind::SharedFragment);
    assert_eq!(TypeInfo::of::<Speed>().kind(), Kind::ConstSharedFragment);
    assert_eq!(TypeInfo::of::<Tally>().kind(), Kind::ChunkFragment);
    assert_eq!(TypeInfo::of::<Log>().kind(), Kind::Subsystem(ThreadSafety::Exclusive));
    assert_eq!(TypeInfo::of::<Read>().kind(), Kind::Subsystem(ThreadSafety::Read));
    assert_eq!(TypeInfo::of::<Written>().kind(), Kind::Subsystem(ThreadSafety::ReadWrite));
    assert_eq!(TypeInfo::of::<Tied>().kind(), Kind::Subsystem(ThreadSafety::GameThread));
}

#[test]
fn shared_fragments_chunk_fragments_and_subsystems_list_their_fields_too() {
    let names = |info: &TypeInfo| info.fields().iter().map(|it| it.name()).collect::<Vec<_>>();
    assert_eq!(names(TypeInfo::of::<Team>()), ["id", "score"]);
    assert_eq!(names(TypeInfo::of::<Tally>()), ["0"]);
    assert_eq!(names(TypeInfo::of::<Log>()), ["0"]);
    assert_eq!((names(TypeInfo::of::<Red>()).len(), TypeInfo::of::<Red>().size()), (0, 0));
}

#[test]
fn each_instance_of_a_generic_fragment_is_a_type_of_its_own() {
    #[derive(Fragment, Debug, PartialEq)]
    struct History<T, const N: usize>([T; N])
    where
        T: Copy;

    let info = TypeInfo::of::<History<A, 3>>();
    assert_eq!((info.name().as_str(), info.fields()[0].size()), ("History<A, 3>", 12));

    let mut world = World::new();
    let entity = world.spawn((History([1_u8; 2]), History([2_u8; 3]), History([3_u64; 2])));
    world.remove::<History<u8, 3>>(entity).unwrap();
    assert_eq!(world.get(entity), Some(&History([1_u8; 2])));
    assert_eq!(world.get::<History<u8, 3>>(entity), None);
    assert_eq!(world.get(entity), Some(&History([3_u64; 2])));
}

#[test]
fn a_tag_may_be_generic_over_types_and_consts() {
    #[derive(Tag)]
    struct Level<const N: u8>;
    #[derive(Tag)]
    struct Wants<T>(PhantomData<T>);

    let mut world = World::new();
    let entity = world.spawn((Level::<1>, Wants::<A>(PhantomData)));
    assert!(world.has::<Level<1>>(entity) && !world.has::<Level<2>>(entity));
    assert!(world.has::<Wants<A>>(entity) && !world.has::<Wants<B>>(entity));
}

#[test]
fn a_field_that_cfg_removes_is_not_in_the_metadata() {
    #[derive(Fragment)]
    struct Partial {
        #[cfg(not(test))]
        gone: u64,
        kept: u8,
    }

    let names: Vec<_> = TypeInfo::of::<Partial>().fields().iter().map(|it| it.name()).collect();
    assert_eq!(names, ["kept"]);
}
