//! Values that have left the world and wait to be dropped.
//!
//! `Drop` is user code and may panic, so no structural change runs it. The change moves the value
//! here, and the value is dropped once the storage is whole again.
#![allow(unsafe_code)]

use crate::memory::Block;
use crate::meta::{Moved, TypeInfo};
use crate::unwind::FirstPanic;

#[derive(Default)]
pub(crate) struct DropQueue {
    bytes: Block,
    used: usize,
    /// The type, the offset and the length of each list of values.
    entries: Vec<(&'static TypeInfo, usize, usize)>,
}

impl DropQueue {
    /// Takes over the values.
    #[inline(always)]
    pub fn push(&mut self, values: Moved<'_>) {
        let (info, len) = (values.info(), values.len());
        if info.needs_drop() {
            let (offset, bytes) = (self.used.next_multiple_of(info.align()), len * info.size());
            self.bytes.grow_to(offset + bytes, info.align(), self.used);
            self.used = offset + bytes;
            // SAFETY: the block has just been given room for the values at `offset`.
            unsafe {
                self.bytes.start().add(offset).copy_from_nonoverlapping(values.into_raw(), bytes)
            };
            self.entries.push((info, offset, len));
        }
    }

    /// Drops every value, and then raises the first panic of any of them.
    #[inline(always)]
    pub fn drop_all(&mut self) {
        if !self.entries.is_empty() {
            self.try_drop_all().resume();
        }
    }

    /// Drops every value, and returns the first panic of any of them.
    pub fn try_drop_all(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        self.used = 0;
        for (info, offset, len) in self.entries.drain(..) {
            // SAFETY: `push` has moved these values here, and draining visits each entry once.
            unsafe { Moved::new(info, self.bytes.start().add(offset), len) }.drop_each(&mut panic);
        }
        panic
    }
}
