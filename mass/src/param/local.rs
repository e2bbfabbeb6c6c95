//! A processor's private state.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::{ParamState, RunContext};
use crate::unwind::FirstPanic;

/// A processor's private state, which starts from `Default` and lasts from run to run.
pub struct Local<'a, T>(&'a mut T);

impl<'a, T> Local<'a, T> {
    /// Wraps a value, to call a processor's function by hand.
    pub fn new(value: &'a mut T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Local<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Holds the value, except while it is dropped.
pub(super) struct LocalState<T>(Option<T>);

impl<T> LocalState<T> {
    fn get(&mut self) -> &mut T {
        self.0.as_mut().expect("it is not being dropped")
    }
}

impl<T: Default> Default for LocalState<T> {
    fn default() -> Self {
        Self(Some(T::default()))
    }
}

impl<T> Drop for LocalState<T> {
    /// Another value's `Drop` may have panicked already.
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        panic.catch(|| self.0 = None);
        panic.resume_unless_unwinding();
    }
}

impl<T: Default + Send + 'static> ParamState for LocalState<T> {
    type View<'a> = &'a mut T;

    #[cfg(feature = "serde")]
    fn saved(&mut self) -> Option<super::SavedState<'_>> {
        Some(super::SavedState::Local(self))
    }

    fn prepare<'a>(&'a mut self, _: &RunContext<'a>) -> &'a mut T {
        self.get()
    }
}

#[cfg(feature = "serde")]
impl<T: Default + 'static> super::SavedLocal for LocalState<T> {
    fn bare_serialisers(&self) -> crate::meta::Serialisers {
        crate::meta::SerialisersOf::<T>::NOTHING.erase()
    }

    fn value(&mut self) -> crate::meta::AnySlice<'_> {
        crate::meta::AnySlice::new(self.0.as_slice())
    }

    fn replace(&mut self, values: Option<&mut crate::meta::AnyVec>) {
        *self.get() = values.and_then(|values| values.drain().next()).unwrap_or_default();
    }
}

#[cfg(feature = "serde")]
#[allow(missing_docs)]
impl<T> crate::meta::Probe<Local<'_, T>> {
    pub fn __state(self) -> crate::meta::Probe<T> {
        crate::meta::Probe::NEW
    }
}
