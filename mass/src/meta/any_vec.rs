//! A list of values of one type that is only known at run time, and a borrowed slice of such values.
//!
//! Both remember their type, and every typed call checks it.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::TypeId;
use std::marker::PhantomData;

use super::erased::{DropFn, drop_fn};
use super::{TypeInfo, ValueRef};
use crate::copier::{Copier, CopyStep};
use crate::memory::Block;
#[cfg(feature = "serde")]
use crate::memory::{AHEAD, prefetch};
use crate::unwind::FirstPanic;

/// Owns any number of values of one `Send` type.
///
/// It is used in two stages. First values are pushed. Then they are taken out, in any order, and
/// [`clear`](Self::clear) drops those that are left and starts over.
pub(crate) struct AnyVec {
    block: Block,
    len: usize,
    id: TypeId,
    layout: Layout,
    drop: Option<DropFn>,
    /// Whether the type is known to be `Copy`.
    #[cfg(feature = "serde")]
    copy: bool,
    /// Which values have been taken. Empty until the taking starts.
    taken: Vec<bool>,
    /// The values need not be `Sync`.
    not_sync: PhantomData<*const ()>,
}

// SAFETY: every way of putting a value in requires its type to be `Send`.
unsafe impl Send for AnyVec {}

impl AnyVec {
    pub fn new<T: Send + 'static>() -> Self {
        Self::empty(TypeId::of::<T>(), Layout::new::<T>(), drop_fn::<T>())
    }

    fn empty(id: TypeId, layout: Layout, drop: Option<DropFn>) -> Self {
        let nothing = Layout::from_size_align(0, layout.align()).expect("the alignment is valid");
        Self {
            block: Block::new(nothing),
            len: 0,
            id,
            layout,
            drop,
            #[cfg(feature = "serde")]
            copy: false,
            taken: Vec::new(),
            not_sync: PhantomData,
        }
    }

    pub fn collect<T: Send + 'static>(values: impl Iterator<Item = T>) -> Self {
        let mut list = Self::new::<T>();
        values.for_each(|value| list.push(value));
        list
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn item_type(&self) -> TypeId {
        self.id
    }

    /// Whether a value has no size and no drop, so that any number of them can be had from nothing.
    pub fn holds_units(&self) -> bool {
        self.layout.size() == 0 && self.drop.is_none()
    }

    #[inline(always)]
    fn check(&self, id: TypeId) {
        assert!(self.id == id, "the list holds another type");
    }

    fn check_untaken(&self) {
        assert!(self.taken.is_empty(), "values have been taken from the list");
    }

    #[inline(always)]
    pub fn push<T: 'static>(&mut self, value: T) {
        self.check(TypeId::of::<T>());
        if size_of::<T>() != 0 {
            let used = self.len * size_of::<T>();
            self.block.grow_to(used + size_of::<T>(), 1, used);
        }
        // SAFETY: the block was made with the alignment of `T`, and has room for one more.
        unsafe { self.block.start().cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// Moves the values of `other` to the end.
    pub fn append(&mut self, other: &mut Self) {
        self.check(other.id);
        other.check_untaken();
        let count = std::mem::take(&mut other.len);
        // SAFETY: they are live values of this type, and `other` has just forgotten them.
        unsafe { self.extend_raw(other.block.start(), count) };
    }

    /// As [`append`](Self::append), with the copy left to `copier`.
    ///
    /// # Safety
    /// It is called within [`Copier::share`]. Until the copier has finished, neither list's values are
    /// touched, and `other` gets no new ones and is not dropped.
    pub unsafe fn append_later(&mut self, other: &mut Self, copier: &mut Copier) {
        self.check(other.id);
        other.check_untaken();
        let (used, len) = (self.len * self.layout.size(), other.len * self.layout.size());
        if used + len > self.block.size() {
            copier.finish();
            self.reserve(other.len);
        }
        self.len += std::mem::take(&mut other.len);
        let (from, to) = (other.block.start(), self.block.start().wrapping_add(used));
        // SAFETY: there is room, and the list only grows, and so moves, once the copier has finished.
        unsafe { copier.note(CopyStep::Bytes { from, to, len }) };
    }

    pub fn bytes(&self) -> usize {
        self.len * self.layout.size()
    }

    /// # Safety
    /// `start` leads to `count` values of the list's type outside it, which the list may own.
    unsafe fn extend_raw(&mut self, start: *const u8, count: usize) {
        self.reserve(count);
        let size = self.layout.size();
        // SAFETY: `reserve` has made room after the values that are there.
        unsafe {
            self.block.start().add(self.len * size).copy_from_nonoverlapping(start, count * size)
        };
        self.len += count;
    }

    pub fn reserve(&mut self, more: usize) {
        let count = self.len.checked_add(more);
        let bytes = count.and_then(|count| count.checked_mul(self.layout.size()));
        let used = self.len * self.layout.size();
        self.block.grow_to(bytes.expect("the values fit in memory"), 1, used);
    }

    /// Where the values start, the bytes from one to the next, and a flag for each. Whoever moves a
    /// value out must set its flag.
    pub fn raw_parts(&mut self) -> (*mut u8, usize, &mut [bool]) {
        self.taken.resize(self.len, false);
        (self.block.start(), self.layout.size(), &mut self.taken)
    }

    /// Takes the values in order. Those that the iterator does not reach are left to `clear`.
    pub fn drain<T: 'static>(&mut self) -> impl ExactSizeIterator<Item = T> {
        self.check(TypeId::of::<T>());
        self.check_untaken();
        let (start, len) = (self.block.start().cast::<T>(), self.len);
        if std::mem::needs_drop::<T>() {
            self.taken.resize(len, false);
        } else {
            self.len = 0;
        }
        let taken = &mut self.taken[..];
        (0..len).map(move |nth| {
            if std::mem::needs_drop::<T>() {
                taken[nth] = true;
            }
            // SAFETY: the range yields each position once, and the list no longer counts this
            // value as its own. The iterator borrows the list, so the block stays.
            unsafe { start.add(nth).read() }
        })
    }

    /// Gives up all values, which are of the type `info`.
    pub fn take_all(&mut self, info: &'static TypeInfo) -> super::Moved<'_> {
        self.check_untaken();
        assert!(info.kind.is_on_entity() && self.id == info.id);
        // SAFETY: they are live values of that type, and the list forgets them here.
        unsafe { super::Moved::new(info, self.block.start(), std::mem::take(&mut self.len)) }
    }

    /// Drops the values that were not taken.
    pub fn clear(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        let len = std::mem::take(&mut self.len);
        if let Some(drop) = self.drop {
            for nth in (0..len).filter(|&nth| self.taken.get(nth) != Some(&true)) {
                // SAFETY: it was pushed and not taken, and with `len` at zero it is not seen again.
                panic.catch(|| unsafe { drop(self.block.start().add(nth * self.layout.size())) });
            }
        }
        self.taken.clear();
        panic
    }
}

/// Proof that a type is `Copy + Send`.
#[cfg(feature = "serde")]
#[derive(Clone, Copy)]
pub(crate) struct CopyType(TypeId, Layout);

#[cfg(feature = "serde")]
impl CopyType {
    pub const fn of<T: Copy + Send + 'static>() -> Self {
        Self(TypeId::of::<T>(), Layout::new::<T>())
    }
}

#[cfg(feature = "serde")]
impl AnyVec {
    /// Copies of all the values of the slices.
    pub fn copied(CopyType(id, layout): CopyType, slices: &[AnySlice<'_>]) -> Self {
        let mut copies = Self::empty(id, layout, None);
        copies.copy = true;
        copies.reserve(AnySlice::total_len(slices));
        for (at, slice) in slices.iter().enumerate() {
            // Short slices lie far apart.
            slices
                .get(at + AHEAD)
                .inspect(|later| prefetch(later.start, later.len * layout.size()));
            copies.check(slice.id);
            // SAFETY: the slice has this type, which is `Copy`, so the list may own copies.
            unsafe { copies.extend_raw(slice.start, slice.len) };
        }
        copies
    }

    /// `count` default values of a type that an entity can have.
    pub fn defaults(info: &'static TypeInfo, count: usize) -> Self {
        assert!(info.kind.is_on_entity());
        let mut defaults = Self::empty(info.id, info.layout, info.drop);
        if count > 0 {
            defaults.reserve(count);
            // SAFETY: the block has the type's alignment, and `reserve` has made the room.
            unsafe { super::Source::Default(info).write(defaults.block.start(), count) };
            defaults.len = count;
        }
        defaults
    }

    pub fn as_slice(&self) -> AnySlice<'_> {
        self.check_untaken();
        AnySlice { id: self.id, start: self.block.start(), len: self.len, values: PhantomData }
    }

    /// Takes the last value, without passing it through the stack.
    pub fn pop_boxed<T: 'static>(&mut self) -> Option<Box<T>> {
        self.check(TypeId::of::<T>());
        self.check_untaken();
        let mut boxed = Box::<T>::new_uninit();
        self.len = self.len.checked_sub(1)?;
        // SAFETY: the last value is a live `T`, and the list has just forgotten it.
        unsafe {
            let last = self.block.start().cast::<T>().add(self.len);
            boxed.as_mut_ptr().copy_from_nonoverlapping(last, 1);
            Some(boxed.assume_init())
        }
    }

    /// Whether it was made by [`copied`](Self::copied), so that its values can be given out again
    /// and again.
    pub fn is_copy(&self) -> bool {
        self.copy
    }

    /// Another list like one that [`is_copy`](Self::is_copy).
    pub fn copied_again(&self) -> Self {
        assert!(self.copy);
        Self::copied(CopyType(self.id, self.layout), &[self.as_slice()])
    }

    /// As [`take_all`](Self::take_all), for a list that [`is_copy`](Self::is_copy), which keeps them.
    pub fn copy_all(&self, info: &'static TypeInfo) -> super::Moved<'_> {
        self.check_untaken();
        assert!(self.copy && info.kind.is_on_entity() && self.id == info.id);
        // SAFETY: they are live values of that type, which is `Copy`.
        unsafe { super::Moved::new(info, self.block.start(), self.len) }
    }
}

impl Drop for AnyVec {
    fn drop(&mut self) {
        self.clear().resume_unless_unwinding();
    }
}

/// A borrowed slice whose type is only known at run time.
#[derive(Clone, Copy)]
pub(crate) struct AnySlice<'a> {
    id: TypeId,
    start: *const u8,
    len: usize,
    values: PhantomData<&'a ()>,
}

impl<'a> AnySlice<'a> {
    pub fn new<T: 'static>(values: &'a [T]) -> Self {
        let (start, len) = (values.as_ptr().cast(), values.len());
        Self { id: TypeId::of::<T>(), start, len, values: PhantomData }
    }

    /// # Safety
    /// `start` leads to `len` live values of the type, which this thread may read for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(info: &TypeInfo, start: *const u8, len: usize) -> Self {
        Self { id: info.id, start, len, values: PhantomData }
    }

    #[cfg(feature = "serde")]
    pub fn len(self) -> usize {
        self.len
    }

    #[cfg(feature = "serde")]
    pub fn total_len(slices: &[Self]) -> usize {
        slices.iter().map(|slice| slice.len).sum()
    }

    /// One of the values, which are of the type `info`, as a slice.
    #[cfg(feature = "serde")]
    pub fn only(self, info: &TypeInfo, nth: usize) -> Self {
        Self { start: self.start_of(info, nth..nth + 1), len: 1, ..self }
    }

    /// Where some of the values start, which are of the type `info`.
    pub fn start_of(self, info: &TypeInfo, part: std::ops::Range<usize>) -> *const u8 {
        assert!(self.id == info.id && part.start <= part.end && part.end <= self.len);
        self.start.wrapping_add(part.start * info.size())
    }

    /// # Panics
    /// If the values are of another type.
    #[inline(always)]
    pub fn typed<T: 'static>(self) -> &'a [T] {
        assert!(self.id == TypeId::of::<T>(), "the slice holds another type");
        // SAFETY: the values are `T`s, and are borrowed for `'a`.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.len) }
    }

    /// One of the values, which are of the type `info`.
    #[inline]
    pub fn get(self, info: &'static TypeInfo, nth: usize) -> ValueRef<'a> {
        assert!(self.id == info.id && info.kind.is_on_entity() && nth < self.len);
        // SAFETY: the assertion covers the type and the position, and the borrow lasts for `'a`.
        unsafe { ValueRef::from_raw(info, self.start.add(nth * info.size())) }
    }
}

/// Slices of a type that entities have, which any thread may read.
#[cfg(feature = "serde")]
pub(crate) struct SyncSlices<'a>(&'a [AnySlice<'a>]);

// SAFETY: `new` has checked that the values are of a kind that is `Sync`, and they are only read.
#[cfg(feature = "serde")]
unsafe impl Send for SyncSlices<'_> {}

#[cfg(feature = "serde")]
impl<'a> SyncSlices<'a> {
    pub fn new(info: &TypeInfo, slices: &'a [AnySlice<'a>]) -> Self {
        assert!(info.kind.is_on_entity() && slices.iter().all(|it| it.id == info.id));
        Self(slices)
    }

    pub fn get(&self) -> &'a [AnySlice<'a>] {
        self.0
    }
}
