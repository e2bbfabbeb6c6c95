//! Carrying on through a panic in user code.
//!
//! No lock in this crate guards data that a panic leaves half written, so poisoning is ignored.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{
    Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError,
};

/// Holds the first panic of several steps that must all run, to raise it after the last.
#[derive(Default)]
#[must_use]
pub(crate) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    #[inline]
    pub fn catch<R>(&mut self, step: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(step)) {
            Ok(value) => Some(value),
            Err(panic) => {
                self.keep(panic);
                None
            }
        }
    }

    #[inline]
    pub fn merge(&mut self, later: Self) {
        if let Some(panic) = later.0 {
            self.keep(panic);
        }
    }

    /// Drops the values one by one. A collection would abort the process at their second panic.
    #[inline]
    pub fn drop_each<T>(&mut self, values: impl IntoIterator<Item = T>) {
        if std::mem::needs_drop::<T>() {
            values.into_iter().for_each(|value| _ = self.catch(|| drop(value)));
        }
    }

    #[cold]
    fn keep(&mut self, panic: Box<dyn Any + Send>) {
        if self.0.is_none() { self.0 = Some(panic) } else { discard(panic) }
    }

    #[inline]
    pub fn happened(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn resume(self) {
        if let Some(panic) = self.0 {
            resume_unwind(panic);
        }
    }

    /// For `Drop` impls, where a second panic would abort the process.
    pub fn resume_unless_unwinding(self) {
        if std::thread::panicking() { self.0.into_iter().for_each(discard) } else { self.resume() }
    }
}

/// A payload's `Drop` is user code too, and must not cut the remaining steps short.
fn discard(panic: Box<dyn Any + Send>) {
    if let Err(again) = catch_unwind(AssertUnwindSafe(|| drop(panic))) {
        std::mem::forget(again);
    }
}

/// Runs code that calls no user code and cannot be left half done. A panic in it is a fault in Mass,
/// and aborts the process, since unwinding would drop values twice.
#[inline(always)]
pub(crate) fn without_unwinding<R>(step: impl FnOnce() -> R) -> R {
    struct Abort;
    impl Drop for Abort {
        fn drop(&mut self) {
            std::process::abort();
        }
    }
    let guard = Abort;
    let result = step();
    std::mem::forget(guard);
    result
}

#[inline]
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn lock_mut<T: ?Sized>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn read<T: ?Sized>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn write<T: ?Sized>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn write_mut<T: ?Sized>(lock: &mut RwLock<T>) -> &mut T {
    lock.get_mut().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}
