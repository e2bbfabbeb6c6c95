//! What can be done with a value whose type is only known by its [`TypeInfo`].
#![allow(unsafe_code)]

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;

use super::kind::KindOf;
use super::{Element, KeyWriter, TypeInfo, ValueMut, ValueRef};

/// Drops one value in place. The pointer must lead to a live value that is never used again.
pub(crate) type DropFn = unsafe fn(*mut u8);

/// The function that drops a `T` in place, if there is anything to do.
pub(crate) const fn drop_fn<T>() -> Option<DropFn> {
    unsafe fn drop_value<T>(value: *mut u8) {
        // SAFETY: a `DropFn` is only called on a live value of its type, which the caller owns.
        unsafe { value.cast::<T>().drop_in_place() }
    }
    if std::mem::needs_drop::<T>() { Some(drop_value::<T>) } else { None }
}

type Field<'a> = (&'a dyn Any, Option<&'a dyn Debug>);

/// The operations of one type. Each checks that the value which it is given has that type.
pub(crate) trait Erased: Sync {
    fn write_key(&self, value: ValueRef<'_>, key: &mut KeyWriter);
    #[cfg(feature = "serde")]
    fn serialisers(&self) -> super::Serialisers;
    /// Takes the first value of a list of subsystems.
    #[cfg(feature = "serde")]
    fn take_subsystem(&self, values: &mut super::AnyVec) -> Option<Box<dyn Any>>;
    fn has_default(&self) -> bool;
    fn has_clone(&self) -> bool;
    /// Writes `count` clones of the `original`, or without one defaults. After a panic none is left.
    ///
    /// # Safety
    /// `out` is aligned room for that many values of the type.
    unsafe fn write_many(&self, original: Option<ValueRef<'_>>, out: *mut u8, count: usize);
    fn variant(&self, value: ValueRef<'_>) -> Option<&'static str>;
    fn debug<'a>(&self, value: ValueRef<'a>) -> Option<&'a dyn Debug>;
    fn field<'a>(&self, value: ValueRef<'a>, index: usize) -> Option<Field<'a>>;
    fn field_mut<'a>(&self, value: ValueMut<'a>, index: usize) -> Option<&'a mut dyn Any>;
}

pub(super) struct Operations<T>(pub PhantomData<fn() -> T>);

/// Drops the first values of a column that a panic has left unfinished.
struct PartlyWritten<T> {
    start: *mut T,
    count: usize,
}

impl<T> Drop for PartlyWritten<T> {
    fn drop(&mut self) {
        // SAFETY: `write_many` has written that many, and has not handed them to its caller.
        unsafe { std::ptr::slice_from_raw_parts_mut(self.start, self.count).drop_in_place() }
    }
}

impl<T: Element> Erased for Operations<T> {
    fn write_key(&self, value: ValueRef<'_>, key: &mut KeyWriter) {
        if let Some(write) = <T::Kind as KindOf<T>>::WRITE_KEY {
            write(value.downcast().expect("the value has the key's type"), key);
        }
    }

    #[cfg(feature = "serde")]
    fn serialisers(&self) -> super::Serialisers {
        T::__serialisers().erase()
    }

    #[cfg(feature = "serde")]
    fn take_subsystem(&self, values: &mut super::AnyVec) -> Option<Box<dyn Any>> {
        // The condition keeps this code out of the build for every other kind of type.
        if const { matches!(<T::Kind as KindOf<T>>::KIND, super::Kind::Subsystem(_)) } {
            Some(values.pop_boxed::<T>()?)
        } else {
            None
        }
    }

    fn has_default(&self) -> bool {
        <T::Kind as KindOf<T>>::START.is_some() || T::__default().is_some()
    }

    fn has_clone(&self) -> bool {
        T::__clone().is_some()
    }

    unsafe fn write_many(&self, original: Option<ValueRef<'_>>, out: *mut u8, count: usize) {
        let original: Option<&T> = match original {
            Some(original) => Some(original.downcast().expect("the original has this type")),
            None => None,
        };
        let mut written = PartlyWritten { start: out.cast::<T>(), count: 0 };
        while written.count < count {
            let value = match (original, <T::Kind as KindOf<T>>::START) {
                (Some(original), _) => T::__clone().expect("the type can be cloned")(original),
                (None, Some(make)) => make(),
                (None, None) => T::__default().expect("the type has a default")(),
            };
            // SAFETY: `out` has room for `count` values, and fewer have been written.
            unsafe { written.start.add(written.count).write(value) };
            written.count += 1;
        }
        written.count = 0;
    }

    fn variant(&self, value: ValueRef<'_>) -> Option<&'static str> {
        value.downcast::<T>()?.__variant()
    }

    fn debug<'a>(&self, value: ValueRef<'a>) -> Option<&'a dyn Debug> {
        value.downcast::<T>()?.__debug()
    }

    fn field<'a>(&self, value: ValueRef<'a>, index: usize) -> Option<Field<'a>> {
        value.downcast::<T>()?.__field(index)
    }

    fn field_mut<'a>(&self, value: ValueMut<'a>, index: usize) -> Option<&'a mut dyn Any> {
        value.downcast::<T>()?.__field_mut(index)
    }
}

/// How a new value is made.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// There is no value: it is a tag, or a chunk fragment that keeps the chunk's default.
    Name(&'static TypeInfo),
    Default(&'static TypeInfo),
    Clone(ValueRef<'a>),
}

impl Source<'_> {
    pub fn info(self) -> &'static TypeInfo {
        match self {
            Self::Name(info) | Self::Default(info) => info,
            Self::Clone(original) => original.info(),
        }
    }

    /// Runs the type's `Default` or `Clone`. If that panics, no value is left.
    ///
    /// # Safety
    /// `out` is aligned room for `count` values of the source's type.
    pub unsafe fn write(self, out: *mut u8, count: usize) {
        let original = match self {
            Self::Name(_) => unreachable!("a name has no value"),
            Self::Default(_) => None,
            Self::Clone(original) => Some(original),
        };
        // SAFETY: these are the operations of the type that `out` has room for.
        unsafe { self.info().erased.write_many(original, out, count) }
    }
}

/// Consecutive values whose ownership is passing to whoever holds this. Their memory is only
/// borrowed, and dropping it leaks them.
///
/// Their type is one that an entity can have, so they are `Send + Sync`.
#[must_use]
pub(crate) struct Moved<'a> {
    info: &'static TypeInfo,
    start: *mut u8,
    len: usize,
    memory: PhantomData<&'a mut ()>,
}

impl<'a> Moved<'a> {
    /// # Safety
    /// An entity can have the type. `start` leads to `len` live values of it, which stay in place for
    /// `'a`, and which their old owner neither uses nor drops from now on, unless they are `Copy`.
    #[inline(always)]
    pub unsafe fn new(info: &'static TypeInfo, start: *mut u8, len: usize) -> Self {
        Self { info, start, len, memory: PhantomData }
    }

    /// No values at all.
    #[cfg(feature = "serde")]
    pub fn none(info: &'static TypeInfo) -> Self {
        let start = std::ptr::without_provenance_mut(info.align());
        Self { info, start, len: 0, memory: PhantomData }
    }

    #[inline(always)]
    pub fn info(&self) -> &'static TypeInfo {
        self.info
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Splits off the first `count` values.
    #[cfg(feature = "serde")]
    pub fn take_first(&mut self, count: usize) -> Self {
        self.len = self.len.checked_sub(count).expect("there are that many values");
        let rest = self.start.wrapping_add(count * self.info.size());
        Self { start: std::mem::replace(&mut self.start, rest), len: count, ..*self }
    }

    /// Where the values are. The caller now owns them, and must copy them out.
    #[inline(always)]
    pub fn into_raw(self) -> *const u8 {
        self.start
    }

    /// Drops the values one by one, even if some of them panic.
    pub fn drop_each(self, panic: &mut crate::unwind::FirstPanic) {
        let Some(drop) = self.info.drop else { return };
        for nth in 0..self.len {
            // SAFETY: `self` owns the values and is consumed, so each is dropped once.
            panic.catch(|| unsafe { drop(self.start.add(nth * self.info.size())) });
        }
    }
}
