//! Bundles on their way into the storage.
//!
//! The storage takes a bundle whole or not at all, and says which in a flag. So the owner can drop
//! exactly what is left, whether a change was applied, skipped, refused or cut short by a panic.

use std::alloc::Layout;
use std::mem::ManuallyDrop;

use super::memory::Block;
use crate::meta::TypeInfo;
use crate::unwind::FirstPanic;

/// A loan of bundles, one for each target of a change.
pub(crate) struct Values<'a> {
    start: *mut u8,
    stride: usize,
    /// Empty when there is nothing to drop.
    taken: &'a mut [bool],
    /// Which bundle belongs to each target, when it is not simply the nth.
    order: Option<&'a [u32]>,
}

impl<'a> Values<'a> {
    /// For a change that brings no values.
    #[inline(always)]
    pub fn none() -> Self {
        Self { start: std::ptr::dangling_mut(), stride: 0, taken: &mut [], order: None }
    }

    /// One bundle at `start`.
    #[inline(always)]
    pub fn one(start: *mut u8, taken: &'a mut bool) -> Self {
        Self { start, stride: 0, taken: std::slice::from_mut(taken), order: None }
    }

    /// A bundle every `stride` bytes from `start`, for each flag.
    pub fn many(start: *mut u8, stride: usize, taken: &'a mut [bool]) -> Self {
        Self { start, stride, taken, order: None }
    }

    pub fn in_order(self, order: Option<&'a [u32]>) -> Self {
        Self { order, ..self }
    }

    #[inline(always)]
    fn place(&self, nth: usize) -> usize {
        self.order.map_or(nth, |order| order[nth] as usize)
    }

    #[inline(always)]
    pub fn peek(&self, nth: usize) -> *mut u8 {
        self.start.wrapping_add(self.place(nth) * self.stride)
    }

    /// As [`peek`](Self::peek), and the owner will not drop it.
    #[inline(always)]
    pub fn take(&mut self, nth: usize) -> *mut u8 {
        if let Some(taken) = self.taken.get_mut(self.place(nth)) {
            *taken = true;
        }
        self.peek(nth)
    }
}

/// Owns one bundle.
pub(crate) struct Single<B> {
    bundle: ManuallyDrop<B>,
    taken: bool,
}

impl<B> Single<B> {
    #[inline(always)]
    pub fn new(bundle: B) -> Self {
        Self { bundle: ManuallyDrop::new(bundle), taken: false }
    }

    #[inline(always)]
    pub fn values(&mut self) -> Values<'_> {
        Values::one((&raw mut self.bundle).cast(), &mut self.taken)
    }
}

impl<B> Drop for Single<B> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.taken {
            // SAFETY: the storage has not taken it.
            unsafe { ManuallyDrop::drop(&mut self.bundle) }
        }
    }
}

/// Owns any number of values of one `Send` type.
pub(crate) struct Payloads {
    block: Block,
    len: usize,
    layout: Layout,
    drop: Option<unsafe fn(*mut u8)>,
    taken: Vec<bool>,
}

impl Payloads {
    pub fn new<B: Send>() -> Self {
        Self::erased(Layout::new::<B>(), TypeInfo::dropper::<B>())
    }

    pub fn erased(layout: Layout, drop: Option<unsafe fn(*mut u8)>) -> Self {
        let empty = Layout::from_size_align(0, layout.align()).expect("the alignment is valid");
        Self { block: Block::new(empty), len: 0, layout, drop, taken: Vec::new() }
    }

    pub fn collect<B: Send>(bundles: impl Iterator<Item = B>) -> Self {
        let mut payloads = Self::new::<B>();
        // SAFETY: made for `B` just above.
        bundles.for_each(|bundle| unsafe { payloads.push(bundle) });
        payloads
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    /// `self` was made for `B`.
    #[inline(always)]
    pub unsafe fn push<B>(&mut self, value: B) {
        if size_of::<B>() != 0 {
            let used = self.len * size_of::<B>();
            self.block.grow_to(used + size_of::<B>(), 1, used);
        }
        // SAFETY: the block is aligned for `B`, and has room for one more.
        unsafe { self.block.start().cast::<B>().add(self.len).write(value) };
        self.len += 1;
    }

    /// Moves the values of `other` to the end.
    ///
    /// # Safety
    /// Both were made for one type, and neither has been lent since it was cleared.
    pub unsafe fn append(&mut self, other: &mut Self) {
        let (used, more) = (self.len * self.layout.size(), other.len * self.layout.size());
        self.block.grow_to(used + more, 1, used);
        // SAFETY: there is room now, and `other` forgets the values below.
        unsafe { self.block.start().add(used).copy_from_nonoverlapping(other.block.start(), more) };
        self.len += std::mem::take(&mut other.len);
    }

    pub fn values(&mut self) -> Values<'_> {
        if self.drop.is_some() {
            self.taken.resize(self.len, false);
        }
        let (start, stride) = (self.block.start(), self.layout.size());
        Values { start, stride, taken: &mut self.taken, order: None }
    }

    /// Takes the values one by one.
    ///
    /// # Safety
    /// `self` was made for `B`, and none has been taken.
    pub unsafe fn drain<B>(&mut self) -> impl ExactSizeIterator<Item = B> {
        let (len, mut values) = (self.len, self.values());
        // SAFETY: each was pushed as a `B`, and is read once.
        (0..len).map(move |nth| unsafe { values.take(nth).cast::<B>().read() })
    }

    /// Drops the values that were not taken.
    pub fn clear(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        let len = std::mem::take(&mut self.len);
        if let Some(drop) = self.drop {
            for nth in (0..len).filter(|&nth| self.taken.get(nth) != Some(&true)) {
                // SAFETY: pushed and not taken; `len` is zero now, so it is not seen again.
                panic.catch(|| unsafe { drop(self.block.start().add(nth * self.layout.size())) });
            }
            self.taken.clear();
        }
        panic
    }
}

#[cfg(feature = "serde")]
impl Payloads {
    /// Copies of values whose type has that layout.
    ///
    /// # Safety
    /// Each run is that many valid values of a type that is `Copy + Send`.
    pub unsafe fn copied(layout: Layout, runs: &[(*const u8, usize)]) -> Self {
        let mut copies = Self::erased(layout, None);
        copies.reserve(runs.iter().map(|run| run.1).sum());
        for &(start, count) in runs {
            // SAFETY: the caller's promise, and there is room.
            unsafe {
                copies
                    .block
                    .start()
                    .add(copies.len * layout.size())
                    .copy_from_nonoverlapping(start, count * layout.size())
            };
            copies.len += count;
        }
        copies
    }

    /// The type is one that an entity can have, and has a default.
    pub fn defaults(info: &TypeInfo, count: usize) -> Self {
        assert!(info.kind.is_on_entity());
        let mut defaults = Self::erased(info.layout, info.drop);
        defaults.reserve(count);
        // SAFETY: room for that many.
        unsafe { info.erased.write_many(None, defaults.block.start(), count) };
        defaults.len = count;
        defaults
    }

    pub fn reserve(&mut self, more: usize) {
        let bytes =
            (self.len + more).checked_mul(self.layout.size()).expect("the values fit in memory");
        self.block.grow_to(bytes, 1, self.len * self.layout.size());
    }

    pub fn start(&self) -> *const u8 {
        self.block.start()
    }

    /// Stops owning the values, which stay where they are until it is dropped.
    pub fn forget(&mut self) -> *const u8 {
        self.len = 0;
        self.start()
    }
}

impl Drop for Payloads {
    fn drop(&mut self) {
        self.clear().resume_unless_unwinding();
    }
}
