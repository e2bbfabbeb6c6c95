//! Filters: parameters that choose entities and carry no data.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use super::data::{impl_markers, read_as_item};
use super::toggle::bit_of;
use super::{Cursor, Data, Param};
use crate::meta::{Element, TypeInfo, ValueRef, kind};
use crate::requirement::Access;

/// [`With`], [`Without`], [`AnyOf`], [`Changed`], [`Added`], [`Where`], or a tuple of filters that must all hold.
///
/// # Safety
/// Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "a filter is `With<T>`, `Without<T>`, `AnyOf<(A, B)>`, `Changed<T>`, `Added<T>`, `Where<F>` or a tuple of these, where each type has its Mass derive"
)]
pub unsafe trait Filter: Data {
    /// This filter and `G`, spelled as a user would.
    #[doc(hidden)]
    type And<G: Filter>: Filter;
}

/// One derived type, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` lacks its Mass derive",
    label = "not a tag or a fragment",
    note = "a filter names types with `#[derive(Tag)]`, `Fragment`, `SharedFragment` or `ChunkFragment`, without `&`"
)]
pub trait ElementSet {
    #[doc(hidden)]
    const __SET: Set;
}

/// Only this module can make one, so a set never smuggles in other access.
pub struct Set {
    with: Access,
    without: Access,
}

#[diagnostic::do_not_recommend]
impl<T: Element> ElementSet for T {
    const __SET: Set = Set {
        with: Access::With(TypeInfo::of::<T>()),
        without: Access::Without(TypeInfo::of::<T>()),
    };
}

macro_rules! tuple_filter {
    (@filter) => {
        // SAFETY: it fetches nothing.
        #[diagnostic::do_not_recommend]
        unsafe impl Filter for () {
            type And<G: Filter> = G;
        }
    };
    (@filter $($T:ident)*) => {
        // SAFETY: no member fetches anything.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Filter),*> Filter for ($($T,)*) {
            type And<G: Filter> = (Self, G);
        }
    };
    ($($T:ident $index:tt)*) => {
        impl<$($T: ElementSet),*> ElementSet for ($($T,)*) {
            const __SET: Set = Set {
                with: Access::All(&[$($T::__SET.with),*]),
                without: Access::All(&[$($T::__SET.without),*]),
            };
        }
        tuple_filter!(@filter $($T)*);
    };
}

for_tuples!(tuple_filter);

/// A test of a chunk by its shared or chunk fragment, for [`Where`].
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(SharedFragment)]
/// #[mass(const, key)]
/// struct Floor(i32);
///
/// struct Underground;
///
/// impl ChunkFilter for Underground {
///     type Of = Floor;
///     fn accepts(floor: &Floor) -> bool { floor.0 < 0 }
/// }
///
/// fn main() {
///     let mut world = World::new();
///     world.spawn_batch([Floor(-1), Floor(0), Floor(0), Floor(3)]);
///     let ground = world.share(Floor(0));
///
///     assert_eq!(world.query::<Entity>().filtered::<Where<Underground>>().count(), 1);
///     assert_eq!(world.query::<Entity>().filter_chunks(|floor: &Floor| floor.0 >= 0).count(), 3);
///     assert_eq!(world.query::<Entity>().sharing(&ground).count(), 2);
/// }
/// ```
pub trait ChunkFilter {
    /// The type that the test looks at. Chunks without it do not match.
    type Of: Element<Kind: kind::PerChunk>;

    /// Whether to visit a chunk with this value.
    fn accepts(value: &Self::Of) -> bool;
}

fn accepts<F: ChunkFilter>(value: ValueRef<'_>) -> bool {
    value.downcast().is_some_and(F::accepts)
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident<$T:ident: $bound:ident> = $access:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name<$T>(PhantomData<fn() -> $T>);

        impl<$T> Default for $name<$T> {
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        impl<$T> Clone for $name<$T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$T> Copy for $name<$T> {}

        impl<$T> fmt::Debug for $name<$T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }

        // SAFETY: it fetches nothing.
        unsafe impl<$T: $bound> Param for $name<$T> {
            const ACCESS: Access = $access;
            type Item<'a> = Self;
            type Fetch = ();

            #[inline(always)]
            unsafe fn fetch(_: &mut Cursor) {}

            #[inline(always)]
            unsafe fn item<'a>((): (), _: usize, _: usize) -> Self::Item<'a> {
                Self(PhantomData)
            }
        }

        read_as_item!([$T: $bound] $name<$T>);

        // SAFETY: it fetches nothing.
        #[diagnostic::do_not_recommend]
        unsafe impl<$T: $bound> Filter for $name<$T> {
            type And<G: Filter> = (Self, G);
        }
    )*};
}

filters! {
    /// Only entities that have `T`, or every type of a tuple.
    With<T: ElementSet> = T::__SET.with;
    /// Only entities that lack `T`, or every type of a tuple.
    Without<T: ElementSet> = T::__SET.without;
    /// Only entities that have at least one type of the tuple `T`, unless that is empty.
    AnyOf<T: ElementSet> = Access::AnyOf(&T::__SET.with);
    /// Only entities whose `T` may have changed since the processor last ran. Its own writes do not count.
    ///
    /// For a fragment with `#[mass(tracked)]`, those are exactly the entities that gained it or whose
    /// value became different. For any other type, they are the whole chunks in which it was added or
    /// borrowed mutably.
    Changed<T: Element> = Access::Changed(TypeInfo::of::<T>());
    /// Only entities that gained the `#[mass(tracked)]` fragment `T` since the processor last ran.
    Added<T: Element> = Access::Added(TypeInfo::of::<T>());
    /// Only chunks that the [`ChunkFilter`] `F` accepts when the processor starts.
    Where<F: ChunkFilter> = Access::Where(TypeInfo::of::<F::Of>(), accepts::<F>);
}

/// Whether the entity has `T`. It matches every entity, and does not touch the data.
pub struct Has<T>(bool, PhantomData<fn() -> T>);

impl<T> Has<T> {
    /// Whether the entity has `T`.
    #[inline(always)]
    pub fn get(&self) -> bool {
        self.0
    }
}

impl<T> From<bool> for Has<T> {
    #[inline(always)]
    fn from(has: bool) -> Self {
        Self(has, PhantomData)
    }
}

impl<T> Clone for Has<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Has<T> {}

impl<T> fmt::Debug for Has<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: one place, of which only the presence is used, or for a toggle one bit.
unsafe impl<T: Element> Param for Has<T> {
    const ACCESS: Access = Access::Has(TypeInfo::of::<T>());
    type Item<'a> = Self;
    type Fetch = bool;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> bool {
        // SAFETY: the cursor was bound for `ACCESS`, which declares this one place. That of a toggle
        // is the mask of the chunk that has the cursor's row.
        unsafe {
            let place = cursor.place(false);
            let is_toggle = const { TypeInfo::of::<T>().is_toggle() };
            !place.is_null() && (!is_toggle || bit_of::<T>(place, cursor.row as usize).get())
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(has: bool, _: usize, _: usize) -> Self::Item<'a> {
        has.into()
    }
}

read_as_item!([T: Element] Has<T>, T);
