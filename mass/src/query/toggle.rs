//! The parameter that flips a toggle in place.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::data::impl_markers;
use super::{Cursor, Data, Has, Param};
use crate::meta::{Element, TypeInfo};
use crate::requirement::Access;

/// Whether the entity has the `#[mass(toggle)]` tag `T`, to read and to change at once. It matches
/// every entity, and counts as a write of `T`.
///
/// Observers and groups learn of a change at the next flush.
///
/// Two flips that cancel out are no change to them. If you flip toggles through a query outside a
/// processor, call `flush` before you next change the `World`. Otherwise observers may see toggles
/// whose changes have not been reported to them.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Health(u32);
/// #[derive(Tag)]
/// #[mass(toggle)]
/// struct Weak;
///
/// #[processor(parallel)]
/// fn weaken(health: &Health, mut weak: Toggle<Weak>) { weak.set(health.0 < 3); }
///
/// let mut world = World::new();
/// let all = world.spawn_batch([Health(9), Health(1)]);
/// world.run::<weaken>(0.1)?;
/// assert!(!world.has::<Weak>(all[0]) && world.has::<Weak>(all[1]));
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Toggle<'a, T> {
    /// Other threads may be flipping its other bits.
    word: &'a AtomicU64,
    bit: u64,
    tag: PhantomData<fn(T) -> T>,
}

impl<T> Toggle<'_, T> {
    /// Whether the entity has `T`.
    #[inline(always)]
    pub fn get(&self) -> bool {
        self.word.load(Relaxed) & self.bit != 0
    }

    /// Gives the entity `T`, or takes it away.
    #[inline(always)]
    pub fn set(&mut self, on: bool) {
        if self.get() != on {
            self.word.fetch_xor(self.bit, Relaxed);
        }
    }
}

impl<T> fmt::Debug for Toggle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// # Safety
/// `mask` is a toggle's mask in a chunk that has `row`, and stays in place for `'a`.
#[inline(always)]
pub(super) unsafe fn bit_of<'a, T>(mask: *mut u8, row: usize) -> Toggle<'a, T> {
    // SAFETY: a mask has a bit for every row, and its words are only used as atomics.
    let word = unsafe { &*mask.cast::<AtomicU64>().add(row / 64) };
    Toggle { word, bit: 1 << (row % 64), tag: PhantomData }
}

// SAFETY: one place, which the rules make the mask of a toggle. Whoever may write has registered it.
unsafe impl<T: Element> Param for Toggle<'_, T> {
    const ACCESS: Access = Access::Toggle(TypeInfo::of::<T>());
    type Item<'a> = Toggle<'a, T>;
    type Fetch = *mut u8;

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor) -> *mut u8 {
        // SAFETY: the cursor was bound for `ACCESS`, which declares this one place.
        unsafe { cursor.place(true) }
    }

    #[inline(always)]
    unsafe fn item<'a>(mask: *mut u8, row: usize, _: usize) -> Self::Item<'a> {
        // SAFETY: the row exists, and masks only move under `&mut` of the storage.
        unsafe { bit_of(mask, row) }
    }
}

// SAFETY: reading borrows nothing.
unsafe impl<T: Element> Data for Toggle<'_, T> {
    type Read<'w, 's> = Has<T>;
    type Elements = T;

    #[inline(always)]
    unsafe fn read<'w, 's>(mask: *mut u8, row: usize, _: usize) -> Self::Read<'w, 's> {
        // SAFETY: the row exists, and the bit is read at once.
        unsafe { bit_of::<T>(mask, row) }.get().into()
    }
}

impl_markers!([T: Element] Toggle<'_, T>: QueryData, IterableData ParallelData);
