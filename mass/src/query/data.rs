//! References, slices and handles as parameters, and the traits that say what a query may do.
//!
//! `Param` and `Data` accept every derived type, a tag too, so that the rules can refuse a misuse
//! with one sentence instead of a trait error at each use.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::{Cursor, Param};
use crate::Entity;
use crate::meta::kind::{self, KindOf};
use crate::meta::{Element, Fragment, Kind, TypeInfo};
use crate::requirement::{Access, Usage};

/// A parameter that needs nothing but a chunk.
///
/// # Safety
/// It takes no globals but subsystems, and `read` makes only shared references: for `'w` to what
/// it declares as read, and for `'s` to what it declares as written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a query",
    note = "a query fetches `&T`, `&mut T`, their slices and `Option`s, `Entity`, `Has<T>` and tuples of these, where `T` has `#[derive(Fragment)]`, `SharedFragment` or `ChunkFragment`"
)]
#[allow(missing_docs)]
pub unsafe trait Data: Param {
    type Read<'w, 's>;
    /// Names the elements whose values it borrows, in their places, without lifetimes.
    type Elements: 'static;

    /// # Safety
    /// As [`Param::item`].
    unsafe fn read<'w, 's>(fetch: Self::Fetch, row: usize, len: usize) -> Self::Read<'w, 's>;
}

/// What a query can fetch: references to fragments, shared and chunk fragments, slices of
/// fragments, their `Option`s, [`Entity`], [`Has`](super::Has), and tuples of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a query",
    note = "a query fetches `&T`, `&mut T`, their slices and `Option`s, `Entity`, `Has<T>` and tuples of these, where `T` has `#[derive(Fragment)]`, `SharedFragment` or `ChunkFragment`",
    note = "a tag goes in `.filtered::<With<T>>()` or `Has<T>`, and a `#[mass(const)]` shared fragment is only read"
)]
pub trait QueryData: Data {}

/// Query data that writes nothing.
///
/// # Safety
/// Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a read-only query",
    label = "writes, or names a type that has no data to read",
    note = "to write, use `query_mut`; to read, fetch `&T` of a type with `#[derive(Fragment)]`, `SharedFragment` or `ChunkFragment`, and put tags in `.filtered::<With<T>>()`"
)]
pub unsafe trait ReadOnlyData: Data {}

/// Query data whose items for different entities can be held at once.
///
/// # Safety
/// Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes a shared or chunk fragment, which several entities have in common; use `for_each` or `get_mut`, which lend it for one call",
    label = "would hand out that `&mut` many times"
)]
pub unsafe trait IterableData: Data {}

/// Query data whose items for different chunks can be held at once.
///
/// # Safety
/// Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes a shared fragment, which several chunks have in common; use `for_each`, or read it as `&T`",
    label = "several threads would write one value"
)]
pub unsafe trait ParallelData: Data {}

/// Data that an entity may lack.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be optional",
    note = "an `Option` holds one reference or slice, as in `Option<&T>`; test for a tag with `Has<T>`"
)]
pub trait Optional: Data<Fetch = *mut u8> {}

const fn data<T: Element>(usage: Usage, slice: bool) -> Access {
    Access::Data { info: TypeInfo::of::<T>(), usage, optional: false, slice }
}

/// # Safety
/// The cursor's next pointer is that of `T`.
#[inline(always)]
unsafe fn pointer<T: Element>(cursor: &mut Cursor, write: bool) -> *mut u8 {
    // SAFETY: the next pointer is that of `T`: a place for what an entity has, and else a global.
    unsafe {
        if const { <T::Kind as KindOf<T>>::KIND.is_on_entity() } {
            cursor.place(write)
        } else {
            cursor.global()
        }
    }
}

/// # Safety
/// `start` is the pointer of `T` in a chunk that has `row`.
#[inline(always)]
unsafe fn at<T: Element>(start: *mut u8, row: usize) -> *mut T {
    if const { matches!(<T::Kind as KindOf<T>>::KIND, Kind::Fragment) } {
        // SAFETY: the column is there, and has that row.
        unsafe { NonNull::new_unchecked(start).cast::<T>().add(row).as_ptr() }
    } else {
        start.cast()
    }
}

macro_rules! borrows {
    ($($ty:ty: $usage:ident, $slice:literal, |$at:ident, $len:pat_param| $item_ty:ty = $item:expr, $read_ty:ty = $read:expr;)*) => {$(
        // SAFETY: one pointer, borrowed as declared.
        unsafe impl<T: Element> Param for $ty {
            const ACCESS: Access = data::<T>(Usage::$usage, $slice);
            type Item<'a> = $item_ty;
            type Fetch = *mut u8;

            #[inline(always)]
            unsafe fn fetch(cursor: &mut Cursor) -> *mut u8 {
                // SAFETY: the cursor was bound for `ACCESS`, which declares this one pointer.
                unsafe { pointer::<T>(cursor, matches!(Usage::$usage, Usage::Write)) }
            }

            #[inline(always)]
            unsafe fn item<'a>(start: *mut u8, row: usize, $len: usize) -> Self::Item<'a> {
                // SAFETY: the rows exist and nothing conflicts with this borrow. The rules allow
                // slices only of fragments, which have a value for each row.
                unsafe {
                    let $at = at::<T>(start, row);
                    $item
                }
            }
        }

        // SAFETY: what is written is read for `'s` only.
        unsafe impl<T: Element> Data for $ty {
            type Read<'w, 's> = $read_ty;
            type Elements = T;

            #[inline(always)]
            unsafe fn read<'w, 's>(start: *mut u8, row: usize, $len: usize) -> Self::Read<'w, 's> {
                // SAFETY: as in `item`, and the borrow is only shared.
                unsafe {
                    let $at = at::<T>(start, row);
                    $read
                }
            }
        }

        impl<T: Element> Optional for $ty {}
    )*};
}

borrows! {
    &T: Read, false, |at, _| &'a T = &*at, &'w T = &*at;
    &mut T: Write, false, |at, _| &'a mut T = &mut *at, &'s T = &*at;
    &[T]: Read, true, |at, len| &'a [T] = from_raw_parts(at, len), &'w [T] = from_raw_parts(at, len);
    &mut [T]: Write, true, |at, len| &'a mut [T] = from_raw_parts_mut(at, len), &'s [T] = from_raw_parts(at, len);
}

// SAFETY: the inner pointer, which is null where the type is absent.
unsafe impl<D: Optional> Param for Option<D> {
    const ACCESS: Access = D::ACCESS.optional();
    type Item<'a> = Option<D::Item<'a>>;
    type Fetch = *mut u8;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> *mut u8 {
        // SAFETY: an optional access is bound as the inner one is, with null for what is absent.
        unsafe { D::fetch(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(start: *mut u8, row: usize, len: usize) -> Self::Item<'a> {
        // SAFETY: a pointer that is not null leads to the inner data of these rows.
        if start.is_null() { None } else { Some(unsafe { D::item(start, row, len) }) }
    }
}

// SAFETY: it lends only what `D` lends, for the same lifetime, and `D` declares that access.
unsafe impl<D: Optional> Data for Option<D> {
    type Read<'w, 's> = Option<D::Read<'w, 's>>;
    type Elements = D::Elements;

    #[inline(always)]
    unsafe fn read<'w, 's>(start: *mut u8, row: usize, len: usize) -> Self::Read<'w, 's> {
        // SAFETY: a pointer that is not null leads to the inner data of these rows.
        if start.is_null() { None } else { Some(unsafe { D::read(start, row, len) }) }
    }
}

macro_rules! handles {
    ($($ty:ty: $slice:literal, |$at:ident, $len:pat_param| $item_ty:ty = $item:expr;)*) => {$(
        // SAFETY: handles never change while a query runs.
        unsafe impl Param for $ty {
            const ACCESS: Access = Access::Entity { slice: $slice };
            type Item<'w> = $item_ty;
            type Fetch = *const Entity;

            #[inline(always)]
            unsafe fn fetch(cursor: &mut Cursor) -> *const Entity {
                cursor.entities
            }

            #[inline(always)]
            unsafe fn item<'a>(start: *const Entity, row: usize, $len: usize) -> Self::Item<'a> {
                // SAFETY: the rows exist, so the chunk has their handles.
                unsafe {
                    let $at = start.add(row);
                    $item
                }
            }
        }

        read_as_item!([] $ty);
    )*};
}

/// Makes a parameter that writes nothing every kind of query data.
macro_rules! read_as_item {
    ([$($generics:tt)*] $ty:ty) => {
        read_as_item!([$($generics)*] $ty, ());
    };
    ([$($generics:tt)*] $ty:ty, $elements:ty) => {
        // SAFETY: its item borrows nothing mutably.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::query::Data for $ty {
            type Read<'w, 's> = Self::Item<'w>;
            type Elements = $elements;

            #[inline(always)]
            unsafe fn read<'w, 's>(fetch: Self::Fetch, row: usize, len: usize) -> Self::Read<'w, 's> {
                // SAFETY: the item borrows nothing that the query writes, so it may last for `'w`.
                unsafe { Self::item(fetch, row, len) }
            }
        }
        impl_markers!([$($generics)*] $ty: QueryData, ReadOnlyData IterableData ParallelData);
    };
}

/// Implements the marker traits before the comma, and the `unsafe` ones after it.
macro_rules! impl_markers {
    (@safe [$($generics:tt)*] $ty:ty: $marker:ident) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::query::$marker for $ty {}
    };
    (@unsafe [$($generics:tt)*] $ty:ty: $marker:ident) => {
        // SAFETY: the bounds admit only the kinds that the marker describes.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::query::$marker for $ty {}
    };
    ($generics:tt $ty:ty: $($safe:ident)?, $($marker:ident)*) => {
        $(impl_markers!(@safe $generics $ty: $safe);)?
        $(impl_markers!(@unsafe $generics $ty: $marker);)*
    };
}

pub(super) use {impl_markers, read_as_item};

handles! {
    Entity: false, |at, _| Entity = *at;
    &[Entity]: true, |at, len| &'w [Entity] = from_raw_parts(at, len);
}

impl_markers!([T: Element<Kind: kind::Readable>] &T: QueryData, ReadOnlyData);
impl_markers!([T: Element] &T: , IterableData ParallelData);
impl_markers!([T: Element<Kind: kind::Writable>] &mut T: QueryData,);
impl_markers!([T: Element<Kind: kind::OwnedByRow>] &mut T: , IterableData);
impl_markers!([T: Element<Kind: kind::OwnedByChunk>] &mut T: , ParallelData);
impl_markers!([T: Fragment] &[T]: QueryData, ReadOnlyData);
impl_markers!([T: Fragment] &mut [T]: QueryData,);
impl_markers!([T: Element] &[T]: , IterableData ParallelData);
impl_markers!([T: Element] &mut [T]: , IterableData ParallelData);
impl_markers!([D: Optional + QueryData] Option<D>: QueryData,);
impl_markers!([D: Optional + ReadOnlyData] Option<D>: , ReadOnlyData);
impl_markers!([D: Optional + IterableData] Option<D>: , IterableData);
impl_markers!([D: Optional + ParallelData] Option<D>: , ParallelData);

macro_rules! tuple_data {
    ($($T:ident $index:tt)*) => {
        // SAFETY: it lends only what its members lend, and declares the access of them all.
        #[allow(clippy::unused_unit, unused_unsafe)]
        unsafe impl<$($T: Data),*> Data for ($($T,)*) {
            type Read<'w, 's> = ($($T::Read<'w, 's>,)*);
            type Elements = ($($T::Elements,)*);

            #[inline(always)]
            unsafe fn read<'w, 's>(_fetch: Self::Fetch, _row: usize, _len: usize) -> Self::Read<'w, 's> {
                // SAFETY: each member gets its own fetch, and the rules keep their borrows apart.
                unsafe { ($($T::read(_fetch.$index, _row, _len),)*) }
            }
        }
        impl_markers!([$($T: QueryData),*] ($($T,)*): QueryData,);
        impl_markers!([$($T: ReadOnlyData),*] ($($T,)*): , ReadOnlyData);
        impl_markers!([$($T: IterableData),*] ($($T,)*): , IterableData);
        impl_markers!([$($T: ParallelData),*] ($($T,)*): , ParallelData);
    };
}

for_tuples!(tuple_data);
