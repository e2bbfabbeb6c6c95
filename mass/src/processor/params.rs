//! The parameters that do not come from a chunk.

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use super::{Run, State};
use crate::meta::{Element, TypeInfo};
use crate::query::{Cursor, Data, Filter, Param, Query, View};
use crate::requirement::{Access, StateSpec, Usage};
use crate::unwind::FirstPanic;
use crate::{Commands, Time, World};

macro_rules! params {
    ($([$($generics:tt)*] $ty:ty => $item:ty: $access:expr, |$cursor:ident| $fetch:expr, |$pointer:ident| $make:expr;)*) => {$(
        // SAFETY: one pointer, which the runner has set for this access.
        unsafe impl<$($generics)*> Param for $ty {
            const ACCESS: Access = $access;
            type Item<'a> = $item;
            type Fetch = *mut u8;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn fetch($cursor: &mut Cursor) -> *mut u8 {
                // SAFETY: the caller's promise.
                unsafe { $fetch }
            }

            #[inline(always)]
            unsafe fn item<'a>($pointer: *mut u8, _: usize, _: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise.
                unsafe { $make }
            }
        }
    )*};
}

params! {
    [] &Time => &'a Time: Access::Time, |cursor| cursor.env.time.cast_mut().cast(), |time| &*time.cast();
    [] &mut Commands => &'a mut Commands: Access::Commands, |cursor| cursor.env.commands.cast(), |it| &mut *it.cast();
    [] &mut World => &'a mut World: Access::World, |cursor| cursor.env.world.cast(), |it| &mut *it.cast();
    [T: Default + Send + 'static] Local<'_, T> => Local<'a, T>:
        Access::State(&StateSpec { name: "`Local`", shareable: false, make: || Box::new(LocalState(ManuallyDrop::new(T::default()))) }),
        |cursor| cursor.global(), |it| Local(&mut *it.cast());
    [T: Element] Concurrent<'_, T> => Concurrent<'a, T>:
        Access::Data { info: TypeInfo::of::<T>(), usage: Usage::Concurrent, optional: false, slice: false },
        |cursor| cursor.global(), |it| Concurrent(&*it.cast());
    [D: Data, F: Filter] Query<'_, D, F> => Query<'a, D, F>:
        Access::Query(&Access::All(&[D::ACCESS, F::ACCESS])),
        |cursor| cursor.global(), |view| Query::new(*view.cast::<View<'a>>());
}

/// A processor's private state, which starts from `Default` and lasts from run to run.
pub struct Local<'a, T>(&'a mut T);

impl<'a, T> Local<'a, T> {
    /// Wraps a value, to call a processor's function by hand.
    pub fn new(value: &'a mut T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Local<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

struct LocalState<T>(ManuallyDrop<T>);

impl<T> Drop for LocalState<T> {
    /// Another value's `Drop` may have panicked already.
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        // SAFETY: it is dropped only here.
        panic.catch(|| unsafe { ManuallyDrop::drop(&mut self.0) });
        panic.resume_unless_unwinding();
    }
}

impl<T: Default + Send + 'static> State for LocalState<T> {
    #[cfg(feature = "serde")]
    fn kept(&mut self) -> Option<crate::processor::Kept> {
        Some(super::Kept::local::<T>(&mut self.0))
    }

    unsafe fn prepare(&mut self, _: &Run<'_>) -> *mut u8 {
        (&raw mut *self.0).cast()
    }
}

/// A `thread_safe_write` subsystem, to write through its atomics or locks.
///
/// Such writers run together, also in `parallel`, and are ordered against readers. The run stays
/// deterministic as long as the order of their writes does not matter.
pub struct Concurrent<'a, T>(&'a T);

impl<'a, T> Concurrent<'a, T> {
    /// Wraps a value, to call a processor's function by hand.
    pub fn new(value: &'a T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Concurrent<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Clone for Concurrent<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Concurrent<'_, T> {}

impl<T: fmt::Debug> fmt::Debug for Concurrent<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
