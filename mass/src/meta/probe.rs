//! Lets a derive use `Debug`, `Default` and `Clone` where a type has them, without requiring them.
//!
//! An inherent method wins over a trait's, but only if its bounds hold.
#![allow(missing_docs)]

use std::fmt::Debug;
use std::marker::PhantomData;

pub struct Probe<T>(PhantomData<fn() -> T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn of(_: &T) -> Self {
        Self::NEW
    }
}

impl<T: Debug> Probe<T> {
    pub fn __as_debug(self, value: &T) -> Option<&dyn Debug> {
        Some(value)
    }
}

impl<T: Default> Probe<T> {
    pub fn __default_fn(self) -> Option<fn() -> T> {
        Some(T::default)
    }
}

impl<T: Clone> Probe<T> {
    pub fn __clone_fn(self) -> Option<fn(&T) -> T> {
        Some(T::clone)
    }
}

pub trait Fallback<T>: Sized {
    fn __as_debug(self, _: &T) -> Option<&dyn Debug> {
        None
    }

    fn __default_fn(self) -> Option<fn() -> T> {
        None
    }

    fn __clone_fn(self) -> Option<fn(&T) -> T> {
        None
    }
}

impl<T> Fallback<T> for Probe<T> {}
