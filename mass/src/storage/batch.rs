//! An edit together with the bundles that it brings.
//!
//! That the bundles have the layout which the edit describes is proved once, where the batch is made.
//! So everything that passes a batch along is safe code.
//!
//! The storage takes a bundle whole or not at all, and says which in a flag. So the owner drops
//! exactly what is left, whether a change was applied, skipped, refused or cut short by a panic.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::edit::{Edit, EditPart, KnownEdit};
use super::{Bundle, EditId, Form, Part, Storage, Token};
use crate::meta::{AnyVec, Moved, ValueRef};

/// One bundle for each target of an edit.
pub(crate) struct Batch<'a> {
    /// The id of the storage that the edit belongs to.
    storage: u64,
    edit: EditId,
    start: *mut u8,
    stride: usize,
    /// By bundle, whether it has been taken. `None` if a bundle has no size and no drop, and then
    /// there are as many as are needed.
    taken: Option<&'a mut [bool]>,
    /// Which bundle belongs to each target, when it is not simply the nth.
    order: Option<&'a [u32]>,
}

impl<'a> Batch<'a> {
    /// # Safety
    /// For `'a`, a bundle that has the edit's parts lies every `stride` bytes from `start`, for each
    /// flag that is not set. Its owner drops it only while its flag is not set. Without flags, the
    /// parts have no size and no drop, and `start` is aligned for them.
    #[inline(always)]
    pub(super) unsafe fn from_raw(
        (storage, edit): (u64, EditId),
        (start, stride): (*mut u8, usize),
        taken: Option<&'a mut [bool]>,
    ) -> Self {
        Self { storage, edit, start, stride, taken, order: None }
    }

    /// For an edit that brings no values.
    #[inline(always)]
    pub fn without_values(edit: KnownEdit) -> Self {
        let edit = edit.checked_for(TypeId::of::<()>());
        // SAFETY: the edit's bundle is `()`, so none of its parts has a value.
        unsafe { Self::from_raw(edit, (std::ptr::dangling_mut(), 0), None) }
    }

    #[inline(always)]
    pub fn one<B: Bundle>(edit: KnownEdit, single: &'a mut Single<B>) -> Self {
        let edit = edit.checked_for(TypeId::of::<B>());
        let (start, taken) = (&raw mut single.bundle, std::slice::from_mut(&mut single.taken));
        // SAFETY: the edit's bundle is `B`, and `Single` drops its `B` unless the flag is set.
        unsafe { Self::from_raw(edit, (start.cast(), 0), Some(taken)) }
    }

    pub fn many(edit: KnownEdit, bundles: &'a mut AnyVec) -> Self {
        let (edit, units) = (edit.checked_for(bundles.item_type()), bundles.holds_units());
        let (start, stride, taken) = bundles.raw_parts();
        // SAFETY: the edit's bundle is the list's type, and the list drops what is not flagged.
        unsafe { Self::from_raw(edit, (start, stride), (!units).then_some(taken)) }
    }

    /// Gives the nth target the bundle at `order[nth]`.
    pub fn in_order(self, order: Option<&'a [u32]>) -> Self {
        Self { order, ..self }
    }

    #[inline(always)]
    pub fn edit(&self) -> EditId {
        self.edit
    }

    /// The batch's edit, which must belong to this storage.
    #[inline(always)]
    pub(super) fn edit_in<'e>(&self, storage: u64, edits: &'e [Edit]) -> &'e Edit {
        assert!(self.storage == storage, "the batch is another world's");
        &edits[self.edit.index()]
    }

    #[inline(always)]
    fn position(&self, nth: usize) -> usize {
        self.order.map_or(nth, |order| order[nth] as usize)
    }

    /// Where the nth bundle is, which has not been taken.
    #[inline(always)]
    pub(super) fn peek(&self, nth: usize) -> *mut u8 {
        let position = self.position(nth);
        assert!(self.taken.as_ref().is_none_or(|it| !it[position]), "the bundle has been taken");
        self.start.wrapping_add(position * self.stride)
    }

    /// Keeps the owner from dropping the nth bundle.
    #[inline(always)]
    pub(super) fn mark_taken(&mut self, nth: usize) {
        let position = self.position(nth);
        if let Some(taken) = &mut self.taken {
            taken[position] = true;
        }
    }

    /// Borrows one part of the nth bundle. `part` is a position among the edit's parts.
    #[inline]
    pub fn part(&self, storage: &Storage, nth: usize, part: usize) -> PartRef<'_> {
        let EditPart { part, .. } = self.edit_in(storage.id, &storage.edits).parts[part];
        let value = self.peek(nth).wrapping_add(part.offset);
        match part.form {
            // SAFETY: the bundle has not been taken, and has this value at that offset.
            Form::Value => PartRef::Value(unsafe { ValueRef::from_raw(part.info, value) }),
            // SAFETY: the bundle has not been taken, and a part of this form is a token.
            Form::Handle => PartRef::Handle(unsafe { &*value.cast() }),
            Form::Name => PartRef::Name,
        }
    }

    /// Takes the nth bundle, part by part in the order of the edit.
    #[inline(always)]
    pub(super) fn take<'s>(
        &'s mut self,
        storage: u64,
        edits: &'s [Edit],
        nth: usize,
    ) -> impl Iterator<Item = TakenPart<'s>> {
        let (edit, bundle) = (self.edit_in(storage, edits), self.peek(nth));
        self.mark_taken(nth);
        // SAFETY: the owner has given up the bundle, and the iterator yields each part once.
        edit.parts.iter().map(move |it| unsafe { TakenPart::from_raw(it.part, bundle) })
    }
}

/// A borrowed part of a bundle, in its [`Form`].
#[derive(Clone, Copy)]
pub(crate) enum PartRef<'a> {
    Value(ValueRef<'a>),
    Handle(&'a Arc<Token>),
    Name,
}

/// A part of a bundle that has been taken, in its [`Form`].
pub(super) enum TakenPart<'a> {
    Value(Moved<'a>),
    Handle(Arc<Token>),
    Name,
}

impl TakenPart<'_> {
    /// # Safety
    /// The bundle at `bundle` has this part. Its owner gives the part up, and leaves the memory alone
    /// while the result lives.
    #[inline(always)]
    pub unsafe fn from_raw(part: Part, bundle: *const u8) -> Self {
        let value = bundle.wrapping_add(part.offset).cast_mut();
        match part.form {
            // SAFETY: a part of this form is a live value of its type.
            Form::Value => Self::Value(unsafe { Moved::new(part.info, value, 1) }),
            // SAFETY: a part of this form is a token.
            Form::Handle => Self::Handle(unsafe { value.cast::<Arc<Token>>().read() }),
            Form::Name => Self::Name,
        }
    }
}

/// Owns one bundle, until a batch takes it.
pub(crate) struct Single<B> {
    bundle: ManuallyDrop<B>,
    taken: bool,
}

impl<B> Single<B> {
    #[inline(always)]
    pub fn new(bundle: B) -> Self {
        Self { bundle: ManuallyDrop::new(bundle), taken: false }
    }
}

impl<B> Drop for Single<B> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.taken {
            // SAFETY: the storage has not taken the bundle, and nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.bundle) }
        }
    }
}
