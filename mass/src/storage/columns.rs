//! New entities that are given column by column.

use super::{Bundle, parts_of};
use crate::meta::{AnySlice, Kind};

/// A tuple of up to 16 slices, whose items are [`Bundle`]s and `Copy`. The nth items of all make one
/// entity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of columns",
    note = "give a tuple of slices, such as `(&positions[..], &speeds[..])`, of types that have their Mass derive and are `Copy`"
)]
#[expect(private_bounds, reason = "sealed")]
pub trait Columns: Slices {}

#[diagnostic::do_not_recommend]
impl<C: Slices> Columns for C {}

pub(crate) trait Slices: Copy {
    type Row: Bundle;

    fn lens(self) -> Vec<usize>;

    fn row(self, nth: usize) -> Self::Row;

    /// The slices of fragments, in order; `None` unless each of the others is one of a tag.
    fn fragments<'a>(self) -> Option<Vec<AnySlice<'a>>>
    where
        Self: 'a;
}

fn add_fragments<'a, B: Bundle + Copy>(slice: &'a [B], list: &mut Vec<AnySlice<'a>>) -> Option<()> {
    let [part] = parts_of::<B>()[..] else { return None };
    match part.info.kind {
        Kind::Fragment if part.info.id == std::any::TypeId::of::<B>() => {
            list.push(AnySlice::new(slice))
        }
        Kind::Tag => {}
        _ => return None,
    }
    Some(())
}

macro_rules! tuple_columns {
    () => {};
    ($($T:ident $index:tt)*) => {
        impl<$($T: Bundle + Copy),*> Slices for ($(&[$T],)*) {
            type Row = ($($T,)*);

            fn lens(self) -> Vec<usize> {
                vec![$(self.$index.len()),*]
            }

            #[inline(always)]
            fn row(self, nth: usize) -> Self::Row {
                ($(self.$index[nth],)*)
            }

            fn fragments<'a>(self) -> Option<Vec<AnySlice<'a>>>
            where
                Self: 'a,
            {
                let mut list = Vec::new();
                $(add_fragments(self.$index, &mut list)?;)*
                Some(list)
            }
        }
    };
}

for_tuples!(tuple_columns);
