//! Bundles: several values that reach an entity together.
//!
//! Storage sees a bundle as bytes and a list of parts at known offsets. That keeps the code for
//! structural changes out of users' builds, and a large fragment off the stack.
#![allow(unsafe_code)]

use std::mem::offset_of;

use super::Shared;
use crate::meta::{Cosmetic, Element, SharedFragment, TypeInfo, kind};

/// How a part of a bundle is given.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// The value itself.
    Value,
    /// An `Arc<Token>` for a shared value that is interned already.
    Handle,
    /// Only the type: a tag, or a chunk fragment that keeps its default.
    Name,
}

/// One element of a bundle.
#[derive(Clone, Copy)]
pub struct Part {
    pub(crate) info: &'static TypeInfo,
    pub(crate) offset: usize,
    pub(crate) form: Form,
}

impl Part {
    pub(crate) const fn cosmetic(part: Option<Self>) -> Option<Cosmetic> {
        match part {
            Some(part) => part.info.declaration.cosmetic,
            None => None,
        }
    }

    /// The one that `Cosmetic::among` would choose.
    pub const fn most_cosmetic(all: &[Option<Self>]) -> Option<Self> {
        let [first, rest @ ..] = all else { return None };
        let later = Self::most_cosmetic(rest);
        if Cosmetic::outranks(Self::cosmetic(later), Self::cosmetic(*first)) {
            later
        } else {
            *first
        }
    }
}

/// One fragment, tag, shared value or chunk fragment, or a tuple of up to 16 bundles.
///
/// `#[derive(Bundle)]` makes a struct of bundles one too.
///
/// # Safety
/// Do not implement it by hand. The parts must own all that the value owns, without overlap.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    label = "cannot be put on an entity",
    note = "a bundle is a type with `#[derive(Fragment)]`, `Tag`, `SharedFragment`, `ChunkFragment` or `Bundle`, or a tuple of up to 16 such"
)]
pub unsafe trait Bundle: Send + Sync + Sized + 'static {
    /// The part that says most about whether the bundle is cosmetic.
    #[doc(hidden)]
    const __COSMETIC: Option<Part> = None;

    /// Reports each part, for a bundle that starts at offset `base`.
    #[doc(hidden)]
    fn __parts(base: usize, visit: &mut impl FnMut(Part));
}

// SAFETY: the one part is the value.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element<Kind: kind::OnEntity> + Send + Sync> Bundle for T {
    const __COSMETIC: Option<Part> =
        Some(Part { info: TypeInfo::of::<T>(), offset: 0, form: Form::Name });

    #[inline(always)]
    fn __parts(offset: usize, visit: &mut impl FnMut(Part)) {
        visit(Part { info: TypeInfo::of::<T>(), offset, form: Form::Value });
    }
}

// SAFETY: the one part is the token, which is all of the handle.
#[diagnostic::do_not_recommend]
unsafe impl<T: SharedFragment> Bundle for Shared<T> {
    fn __parts(offset: usize, visit: &mut impl FnMut(Part)) {
        visit(Part { info: TypeInfo::of::<T>(), offset, form: Form::Handle });
    }
}

macro_rules! tuple_bundle {
    ($($T:ident $index:tt)*) => {
        // SAFETY: a tuple is its fields, each a bundle at its own offset.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            const __COSMETIC: Option<Part> = Part::most_cosmetic(&[$($T::__COSMETIC),*]);

            #[inline(always)]
            fn __parts(_base: usize, _visit: &mut impl FnMut(Part)) {
                $($T::__parts(_base + offset_of!(Self, $index), _visit);)*
            }
        }
    };
}

for_tuples!(tuple_bundle);

pub(crate) fn parts_of<B: Bundle>() -> Vec<Part> {
    let mut parts = Vec::new();
    B::__parts(0, &mut |part| parts.push(part));
    parts
}
