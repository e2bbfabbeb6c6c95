//! Values that have left the world and wait to be dropped.
//!
//! `Drop` is user code and may panic, so no structural change runs it. The change moves the value
//! here, and the value is dropped once the storage is whole again.

use super::memory::Block;
use crate::meta::TypeInfo;
use crate::unwind::FirstPanic;

/// A value's offset, and what drops it.
type Grave = (usize, unsafe fn(*mut u8));

#[derive(Default)]
pub(crate) struct Graveyard {
    bytes: Block,
    used: usize,
    graves: Vec<Grave>,
}

impl Graveyard {
    /// Takes over a value.
    ///
    /// # Safety
    /// `value` is a valid value of `info`'s type, which is `Send`, and is not used again.
    #[inline(always)]
    pub unsafe fn admit(&mut self, info: &TypeInfo, value: *const u8) {
        if let Some(drop) = info.drop {
            let offset = self.used.next_multiple_of(info.align());
            self.bytes.grow_to(offset + info.size(), info.align(), self.used);
            self.used = offset + info.size();
            // SAFETY: the block has just been given room at `offset`.
            unsafe { self.bytes.start().add(offset).copy_from_nonoverlapping(value, info.size()) };
            self.graves.push((offset, drop));
        }
    }

    /// Drops every value, and then raises the first panic of any of them.
    #[inline(always)]
    pub fn bury(&mut self) {
        if !self.graves.is_empty() {
            self.bury_each().resume();
        }
    }

    pub fn bury_each(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        self.used = 0;
        for (offset, drop) in self.graves.drain(..) {
            // SAFETY: `admit` moved a value of this type here, and draining visits it once.
            panic.catch(|| unsafe { drop(self.bytes.start().add(offset)) });
        }
        panic
    }
}
