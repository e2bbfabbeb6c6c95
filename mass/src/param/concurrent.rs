//! A processor's share of a subsystem that several write at once.

use std::fmt;
use std::ops::Deref;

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
