//! Bundles whose parts are only known at run time.

use std::alloc::Layout;
use std::sync::Arc;

use super::memory::Block;
use super::{Form, Part, Token, Values};
use crate::meta::TypeInfo;
use crate::unwind::FirstPanic;

/// Where one part of a pack comes from. A part that is only a name ignores it.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Default,
    Clone(*const u8),
    Move(*const u8),
}

/// Owns any number of bundles with one list of parts.
pub(crate) struct Packs {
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
/// The bundle at `start` has this part, which is not used again.
unsafe fn drop_part(part: &Part, start: *mut u8, panic: &mut FirstPanic) {
    let drop = match part.form {
        Form::Value => part.info.drop,
        Form::Handle => TypeInfo::dropper::<Arc<Token>>(),
        Form::Name => None,
    };
    if let Some(drop) = drop {
        // SAFETY: the caller's promise.
        panic.catch(|| unsafe { drop(start.add(part.offset)) });
    }
}

impl Packs {
    /// The types are of kinds that an entity can have, and so `Send + Sync`.
    pub fn new(parts: &[(&'static TypeInfo, Form)]) -> Self {
        let mut layout = Layout::new::<()>();
        let place = |&(info, form): &(&'static TypeInfo, Form)| {
            assert!(info.kind.is_on_entity());
            let (longer, offset) =
                layout.extend(layout_of(info, form)).expect("a bundle fits in memory");
            layout = longer;
            Part { info, offset, form }
        };
        let parts = parts.iter().map(place).collect();
        Self { parts, layout: layout.pad_to_align(), block: Block::default(), taken: Vec::new() }
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn len(&self) -> usize {
        self.taken.len()
    }

    /// Adds a bundle, asking `source` about each part by its position. If a `Default` or a `Clone`
    /// panics, nothing has moved.
    ///
    /// # Safety
    /// Each pointer leads to a valid value of its part, and the caller forgets those that moved.
    pub unsafe fn push(&mut self, source: impl Fn(usize) -> Source) {
        let used = self.len() * self.layout.size();
        self.block.grow_to(used + self.layout.size(), self.layout.align(), used);
        let start = self.block.start().wrapping_add(used);
        let made = |&(nth, part): &(usize, &Part)| {
            part.form == Form::Value && !matches!(source(nth), Source::Move(_))
        };
        for (nth, Part { info, offset, .. }) in self.parts.iter().enumerate().filter(made) {
            let mut panic = FirstPanic::default();
            // SAFETY: aligned room for that type, and the caller's promise.
            panic.catch(|| unsafe {
                match source(nth) {
                    Source::Clone(value) => info.erased.write_clone(value, start.add(*offset)),
                    _ => info.erased.write_default(start.add(*offset)),
                }
            });
            if panic.happened() {
                for (_, part) in self.parts[..nth].iter().enumerate().filter(made) {
                    // SAFETY: written in an earlier turn, and the bundle is abandoned.
                    unsafe { drop_part(part, start, &mut panic) };
                }
            }
            panic.resume();
        }
        for (nth, part) in self.parts.iter().enumerate().filter(|(_, part)| part.form != Form::Name)
        {
            if let Source::Move(value) = source(nth) {
                // SAFETY: room for that part, and the caller's promise.
                unsafe {
                    start
                        .add(part.offset)
                        .copy_from_nonoverlapping(value, layout_of(part.info, part.form).size())
                };
            }
        }
        self.taken.push(false);
    }

    pub fn values(&mut self) -> Values<'_> {
        Values::many(self.block.start(), self.layout.size(), &mut self.taken)
    }
}

impl Drop for Packs {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for nth in (0..self.len()).filter(|&nth| !self.taken[nth]) {
            for part in &self.parts {
                // SAFETY: a whole bundle that the storage has not taken.
                unsafe {
                    drop_part(part, self.block.start().add(nth * self.layout.size()), &mut panic)
                };
            }
        }
        panic.resume_unless_unwinding();
    }
}
