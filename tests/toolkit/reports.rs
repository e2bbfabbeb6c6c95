use mass::TypeInfo;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Default)]
struct Position([u32; 2]);
#[derive(SharedFragment)]
#[mass(key)]
struct Tint(u32);

#[test]
fn a_layout_report_gives_each_offset_and_the_padding() {
    #[derive(Fragment)]
    #[repr(C)]
    struct Loose {
        flag: bool,
        time: u32,
        kind: u16,
    }
    let report = TypeInfo::of::<Loose>().layout_report();
    let fields = report.fields.iter().map(|it| (it.field.name(), it.offset, it.padding_after));
    assert_eq!(Vec::from_iter(fields), [("flag", 0, 3), ("time", 4, 0), ("kind", 8, 2)]);
    assert_eq!(report.padding, 5);
    assert_names(report, &[&"Loose: 12 bytes", &"time: u32", &"(padding)"]);
}

#[test]
fn a_layout_report_follows_the_order_that_the_compiler_chose() {
    #[derive(Fragment)]
    struct Mixed(u8, u64, (), u8);
    let report = TypeInfo::of::<Mixed>().layout_report();
    assert!(report.fields.is_sorted_by_key(|it| it.offset));
    assert_eq!(report.padding, size_of::<Mixed>() - 10);
}

#[test]
fn an_archetype_report_gives_sizes_fill_and_waste() {
    let mut world = World::new();
    let ants = world.add_archetype("ants", &Composition::of::<Position>(), Some(1024)).unwrap();
    let rows = world.archetype_report(ants).unwrap().entities_per_chunk;
    let colony = world.create::<Entity>(ants, rows * 4, (), drop).unwrap();
    let full = world.archetype_report(ants).unwrap();
    assert_eq!(
        (full.bytes_per_entity, full.entities, full.chunks, full.fill),
        (16, rows * 4, 4, 1.0)
    );
    assert_eq!(full.wasted_bytes, 4 * (1024 - rows * 16));

    world.despawn_batch(&Vec::from_iter(colony.into_iter().step_by(4)));
    let thinned = world.archetype_report(ants).unwrap();
    assert_eq!((thinned.fill, thinned.wasted_bytes), (0.75, full.wasted_bytes + rows * 16));
    assert_names(thinned, &[&"ants", &"Position", &"75% full"]);
}

#[test]
fn occupancy_lists_only_the_archetypes_with_entities() {
    let mut world = World::new();
    let ant = world.spawn(Position::default());
    world.insert(ant, Tint(1)).unwrap();
    let listed = Vec::from_iter(world.occupancy().into_iter().map(|it| it.composition));
    assert_eq!(listed, [Composition::of::<(Position, Tint)>()]);
}

#[test]
fn many_small_shared_variants_raise_a_warning_and_a_few_large_ones_do_not() {
    let warning = |variants: u32| {
        let mut world = World::new();
        world.spawn_batch((0..1000).map(|nth| (Position::default(), Tint(nth % variants))));
        let report = world.occupancy().remove(0);
        assert_eq!(report.variants, variants as usize);
        report.warning
    };
    assert_names(warning(500).unwrap(), &[&"Tint", &500]);
    assert_eq!(warning(4), None);
}
