//! Stands in for `mass/src/workers/sync.rs`, with loom's types.

use std::sync::atomic::Ordering;

pub use loom::sync::atomic::AtomicUsize;
pub use loom::sync::{Condvar, Mutex, MutexGuard};

/// Loom lets a `swap` overwrite a concurrent `store` without reading it, which the memory model
/// forbids. It gets two swaps right, so a store is one here.
pub struct AtomicBool(loom::sync::atomic::AtomicBool);

impl AtomicBool {
    pub fn new(value: bool) -> Self {
        Self(value.into())
    }

    pub fn load(&self, order: Ordering) -> bool {
        self.0.load(order)
    }

    pub fn store(&self, value: bool, order: Ordering) {
        self.0.swap(value, order);
    }

    pub fn swap(&self, value: bool, order: Ordering) -> bool {
        self.0.swap(value, order)
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

/// One look is enough: loom tries it both before and after the change that a spin would wait for.
pub fn spin_until(ready: impl Fn() -> bool) -> bool {
    ready()
}

/// A pool of three threads, the caller among them, which may start a task at any later time.
pub mod rayon {
    pub fn current_num_threads() -> usize {
        3
    }

    pub fn spawn(task: impl FnOnce() + Send + 'static) {
        loom::thread::spawn(task);
    }

    pub struct ThreadPool;

    impl ThreadPool {
        pub fn current_num_threads(&self) -> usize {
            current_num_threads()
        }

        pub fn current_thread_index(&self) -> Option<usize> {
            Some(0)
        }

        pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
            spawn(task);
        }
    }
}
