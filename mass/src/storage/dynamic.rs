//! Bundles whose parts are only known at run time.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::sync::Arc;

use super::batch::TakenPart;
use super::{Batch, Bundle, Form, Mode, Part, Storage, Token, parts_of};
use crate::Error;
use crate::memory::Block;
use crate::meta::{Source, TypeInfo, Value};
use crate::unwind::FirstPanic;

/// Owns any number of bundles with one list of parts: first those that were given, then those that
/// are made from [`Source`]s.
pub(crate) struct DynamicBundles {
    parts: Vec<Part>,
    layout: Layout,
    block: Block,
    taken: Vec<bool>,
}

fn layout_of(info: &TypeInfo, form: Form) -> Layout {
    match form {
        Form::Value => info.layout,
        Form::Handle => Layout::new::<Arc<Token>>(),
        Form::Name => Layout::new::<()>(),
    }
}

/// # Safety
/// The bundle at `start` has these parts, and they are not used again.
unsafe fn drop_parts(parts: &[Part], start: *mut u8, panic: &mut FirstPanic) {
    for &part in parts {
        // SAFETY: the bundle has the part, and it comes up once.
        if let TakenPart::Value(value) = unsafe { TakenPart::from_raw(part, start) } {
            value.drop_each(panic);
        }
    }
}

impl DynamicBundles {
    /// No bundles yet, with the parts that `made` describes.
    pub fn described_by(made: &[Source<'_>]) -> Self {
        Self::new([].into_iter(), made)
    }

    /// A bundle for each of `bundles`, completed from `made`.
    pub fn from_bundles<B: Bundle>(bundles: impl Iterator<Item = B>, made: &[Source<'_>]) -> Self {
        let given = parts_of::<B>();
        let mut all = Self::new(given.iter().map(|part| (part.info, part.form)), made);
        for bundle in bundles {
            let start = (&raw const bundle).cast::<u8>();
            // SAFETY: the given parts are those of `B`, which is forgotten once they have moved.
            unsafe { all.push(&|nth| start.wrapping_add(given[nth].offset), made) };
            std::mem::forget(bundle);
        }
        all
    }

    /// One bundle of the values, completed from `made`.
    pub fn from_values(values: Vec<Value>, made: &[Source<'_>]) -> Self {
        let mut one = Self::new(values.iter().map(|value| (value.info(), Form::Value)), made);
        // SAFETY: the given parts are the values, whose memory is then freed without dropping them.
        unsafe { one.push(&|nth| values[nth].as_ref().data(), made) };
        values.into_iter().for_each(Value::forget);
        one
    }

    /// One bundle of the handles to shared values, completed from `made`.
    pub fn from_handles(
        handles: Vec<(&'static TypeInfo, Arc<Token>)>,
        made: &[Source<'_>],
    ) -> Self {
        let mut one = Self::new(handles.iter().map(|(info, _)| (*info, Form::Handle)), made);
        // SAFETY: the given parts are the tokens, which are forgotten once they have moved.
        unsafe { one.push(&|nth| (&raw const handles[nth].1).cast(), made) };
        handles.into_iter().for_each(std::mem::forget);
        one
    }

    fn new(given: impl Iterator<Item = (&'static TypeInfo, Form)>, made: &[Source<'_>]) -> Self {
        let made = made.iter().map(|source| match source {
            Source::Name(info) => (*info, Form::Name),
            _ => (source.info(), Form::Value),
        });
        let mut layout = Layout::new::<()>();
        let place = |(info, form): (&'static TypeInfo, Form)| {
            // Such types are `Send + Sync`, as the bundles must be.
            assert!(info.kind.is_on_entity());
            let (longer, offset) =
                layout.extend(layout_of(info, form)).expect("a bundle fits in memory");
            layout = longer;
            Part { info, offset, form }
        };
        let parts = given.chain(made).map(place).collect();
        Self { parts, layout: layout.pad_to_align(), block: Block::default(), taken: Vec::new() }
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn len(&self) -> usize {
        self.taken.len()
    }

    /// Adds a bundle. If a `Default` or a `Clone` panics, nothing has moved.
    ///
    /// # Safety
    /// `sources` is what `self` was made with. `given` leads to each given part by its position, and
    /// the caller forgets those once this returns.
    unsafe fn push(&mut self, given: &dyn Fn(usize) -> *const u8, sources: &[Source<'_>]) {
        let used = self.len() * self.layout.size();
        self.block.grow_to(used + self.layout.size(), self.layout.align(), used);
        let start = self.block.start().wrapping_add(used);
        let (moved, made) = self.parts.split_at(self.parts.len() - sources.len());
        for (nth, (part, source)) in made.iter().zip(sources).enumerate() {
            let mut panic = FirstPanic::default();
            if part.form == Form::Value {
                // SAFETY: `new` has placed aligned room for the source's type at this offset.
                panic.catch(|| unsafe { source.write(start.add(part.offset), 1) });
            }
            if panic.happened() {
                // SAFETY: earlier turns have written these parts, and the bundle is abandoned.
                unsafe { drop_parts(&made[..nth], start, &mut panic) };
            }
            panic.resume();
        }
        for (nth, part) in moved.iter().enumerate() {
            let bytes = layout_of(part.info, part.form).size();
            // SAFETY: `new` has placed room for this part, and the original lies outside the block.
            unsafe { start.add(part.offset).copy_from_nonoverlapping(given(nth), bytes) };
        }
        self.taken.push(false);
    }

    /// The bundles, with the edit that inserts them.
    ///
    /// # Errors
    /// If they name a type twice.
    pub fn insertion(&mut self, storage: &mut Storage) -> Result<Batch<'_>, Error> {
        let edit = (storage.id, storage.edit_with(Mode::Insert, &self.parts, &[])?);
        let bundles = (self.block.start(), self.layout.size());
        // SAFETY: the edit has just been made from these parts, and `drop` goes by the flags.
        Ok(unsafe { Batch::from_raw(edit, bundles, Some(&mut self.taken)) })
    }
}

impl Drop for DynamicBundles {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for nth in (0..self.len()).filter(|&nth| !self.taken[nth]) {
            let start = self.block.start().wrapping_add(nth * self.layout.size());
            // SAFETY: this is a whole bundle that the storage has not taken.
            unsafe { drop_parts(&self.parts, start, &mut panic) };
        }
        panic.resume_unless_unwinding();
    }
}
