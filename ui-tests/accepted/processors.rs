//! The shapes of function that the attributes take.

use mass::prelude::*;

#[derive(Fragment)]
struct Count(u32);
#[derive(Fragment)]
struct Step<T>(T);
#[derive(Tag)]
struct Marked;

/// The count of an entity that starts at 1, with steps of 2 and 3, after one run.
fn count_after<P: Processor>() -> u32 {
    let mut world = World::new();
    let entity = world.spawn((Count(1), Step(2_u32), Step(3_u8)));
    world.run::<P>(1.0).unwrap();
    world.get::<Count>(entity).unwrap().0
}

#[test]
fn parameters_may_be_patterns_raw_or_configured_out() {
    #[processor]
    fn r#move(#[cfg(false)] gone: Missing, Count(r#in): &mut Count, &Step(step): &Step<u32>) {
        *r#in += step;
    }
    assert_eq!(count_after::<r#move>(), 3);
}

#[test]
fn one_generic_type_at_two_arguments_is_no_conflict() {
    #[processor]
    fn add(count: &mut Count, wide: &mut Step<u32>, narrow: &Step<u8>) {
        wide.0 += u32::from(narrow.0);
        count.0 += wide.0;
    }
    assert_eq!(count_after::<add>(), 6);
}

#[test]
fn two_types_of_one_name_are_no_conflict() {
    mod other {
        #[derive(mass::Fragment)]
        pub struct Count;
    }
    #[processor]
    fn add(count: &mut Count, other: Option<&other::Count>) {
        count.0 += u32::from(other.is_none());
    }
    assert_eq!(count_after::<add>(), 2);
}

#[test]
fn disjoint_queries_are_no_conflict() {
    #[processor]
    fn add(mut rest: Query<&mut Count, Without<Marked>>, marked: Query<&Count, With<Marked>>) {
        rest.for_each(|count| count.0 += 10 + marked.iter().map(|it| it.0).sum::<u32>());
    }
    assert_eq!(count_after::<add>(), 11);
}

#[test]
fn a_processor_may_have_lifetimes_types_consts_and_a_where_clause() {
    #[processor]
    fn add<'a, T, const N: u32>(count: &'a mut Count, step: &'a Step<T>)
    where
        T: Copy + Into<u32> + Send + Sync + 'static,
    {
        count.0 += N * step.0.into();
    }
    assert_eq!((count_after::<add<u8, 10>>(), count_after::<add<u32, 1>>()), (31, 3));
}

#[test]
fn a_conflict_through_generics_is_an_error_at_run_time() {
    #[processor]
    fn both<A: Fragment, B: Fragment>(_: &mut A, _: &B) {}

    let error = World::new().run::<both<Count, Count>>(1.0).unwrap_err().to_string();
    assert!(error.contains("`both<Count, Count>` writes `Count`"), "{error}");
}

#[test]
fn a_macro_may_declare_a_processor_of_more_than_16_parameters() {
    macro_rules! adding {
        ($name:ident, $ty:ty: $($step:ident)*) => {
            #[processor]
            fn $name(count: &mut Count, $($step: $ty),*) {
                $(count.0 += $step.0;)*
            }
        };
    }
    adding!(add, &Step<u32>: s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15 s16 s17 s18);
    assert_eq!(count_after::<add>(), 37);
}

#[test]
fn parameter_structs_may_be_generic_nested_and_have_several_lifetimes() {
    #[derive(Params)]
    struct Steps<'a, T: Send + Sync>(&'a Step<T>, Query<'a, &'a Step<u32>>);
    #[derive(Params)]
    pub struct Body<'a, 'b> {
        r#mut: &'a mut Count,
        #[cfg(false)]
        gone: Missing,
        steps: Steps<'b, u8>,
    }
    #[processor]
    fn add(Body { r#mut, steps: Steps(own, all) }: Body) {
        r#mut.0 += u32::from(own.0) + all.single().unwrap().0;
    }
    assert_eq!(count_after::<add>(), 6);
}

#[test]
fn an_observer_may_be_generic() {
    #[observer(add = Step<T>)]
    fn notice<T: Send + Sync + 'static>(Count(count): &mut Count) {
        *count += 1;
    }
    let mut world = World::new();
    world.observe::<notice<u8>>();
    let entities = [world.spawn((Count(0), Step(0_u8))), world.spawn((Count(0), Step(0_u32)))];
    assert_eq!(entities.map(|it| world.get::<Count>(it).unwrap().0), [1, 0]);
}

#[test]
fn a_public_processor_may_take_a_private_type() {
    mod secret {
        #[derive(mass::Fragment)]
        struct Hidden;

        // The lint is about the function itself, as it would be without the attribute.
        #[mass::processor]
        #[allow(private_interfaces)]
        pub(super) fn add(count: &mut super::Count, hidden: Option<&Hidden>) {
            count.0 += u32::from(hidden.is_none());
        }
    }
    assert_eq!(count_after::<secret::add>(), 2);
}
